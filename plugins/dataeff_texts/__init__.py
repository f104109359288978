"""Texts: datasets, their suites, learners that need no download, and MTEB's classifier."""

from dataeff_core import Dataset, Learner, Suite, hookimpl
from dataeff_texts.datasets import AgNews, Banking77, Clinc150, Sst2, Trec
from dataeff_texts.hashed import Ngrams
from dataeff_texts.mteb import MtebLogistic
from dataeff_texts.suites import SUITES
from dataeff_texts.tfidf import Tfidf


@hookimpl
def dataeff_datasets() -> dict[str, type[Dataset]]:
    return {"ag-news": AgNews, "banking77": Banking77, "clinc150": Clinc150, "sst2": Sst2, "trec": Trec}


@hookimpl
def dataeff_learners() -> dict[str, type[Learner]]:
    return {"mteb-logistic": MtebLogistic, "ngrams": Ngrams, "tfidf": Tfidf}


@hookimpl
def dataeff_suites() -> dict[str, Suite]:
    return SUITES
