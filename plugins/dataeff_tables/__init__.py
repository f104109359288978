"""Tables: datasets, and learners that suit a few dozen rows."""

from dataeff_core import Dataset, hookimpl
from dataeff_tables.datasets import Adult, Car, Heart


@hookimpl
def dataeff_datasets() -> dict[str, type[Dataset]]:
    return {"adult": Adult, "car": Car, "heart": Heart}
