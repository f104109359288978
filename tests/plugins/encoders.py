"""An encoder that notes how many images it is given."""

import os
import signal
import time

import attrs

from dataeff_core import FrozenLearner, hookimpl


@attrs.frozen
class Counted(FrozenLearner):
    step: int = 2

    def encode(self, images, device):
        if os.path.exists("encoded.log") and os.path.exists("fatal"):
            os.remove("fatal")
            os.kill(os.getpid(), signal.SIGKILL)
        with open("encoded.log", "a") as log:
            print(os.getpid(), len(images), file=log)
        time.sleep(0.002 * len(images))
        return images[:, 0, :: self.step, :: self.step].reshape(len(images), -1)


@hookimpl
def dataeff_learners():
    return {"counted": Counted}
