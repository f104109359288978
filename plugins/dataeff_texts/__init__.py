"""Texts: datasets, and a learner that needs no download."""

from dataeff_core import Dataset, Learner, hookimpl
from dataeff_texts.datasets import AgNews, Banking77, Clinc150, Sst2, Trec
from dataeff_texts.tfidf import Tfidf


@hookimpl
def dataeff_datasets() -> dict[str, type[Dataset]]:
    return {"ag-news": AgNews, "banking77": Banking77, "clinc150": Clinc150, "sst2": Sst2, "trec": Trec}


@hookimpl
def dataeff_learners() -> dict[str, type[Learner]]:
    return {"tfidf": Tfidf}
