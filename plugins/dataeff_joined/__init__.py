"""An encoder that is made of other encoders."""

from dataeff_core import Learner, hookimpl
from dataeff_joined.joined import Joined

__all__ = ["Joined"]


@hookimpl
def dataeff_learners() -> dict[str, type[Learner]]:
    return {"joined": Joined}
