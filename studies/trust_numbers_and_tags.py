"""Measures what docs/trust.md reports of numbers and tags, under the default learners.

Usage: python studies/trust_numbers_and_tags.py [--dev] [PART ...]

The parts are expected, wrong_numbers, wrong_tags and sure_tags. Each draws its labels from a task's training
pool, and scores on the rest of that pool. Constants are chosen with --dev, which takes other draws.
"""

import argparse
import functools
import logging

import numpy as np
from sklearn.metrics import f1_score, r2_score
from trust import report

import dataeff_core as dataeff
from dataeff_core.catalog import Catalog
from dataeff_own_data.assessing.expected import ExpectedR2, ExpectedScore

TABLES = ("concrete", "wine", "abalone", "airfoil")
TAGGED = ("nlupp-banking", "nlupp-hotels")
MISTAKES = {
    "a slipped decimal": [10, 0.1],
    "a wrong unit": [2.2, 1 / 2.2],
    "one wild label among slipped decimals": [10_000, 10, 0.1, 10, 0.1],
}
"""The factors by which labels are made wrong, in turn."""


@functools.cache
def loaded(name):
    return Catalog().choose("dataset", name)[0].instance.load()


def draw(name, seed, count):
    """Return `count` samples to label, and up to 500 others."""
    train = loaded(name).train
    rows = np.random.RandomState(seed).permutation(min(len(train), 1000))
    return train.select(rows[:count]), train.select(rows[count : count + 500])


def dataset(name, items, labels):
    data = loaded(name)
    if data.target == "number":
        return dataeff.as_data(items, labels, target="number")
    classes = {tag: data.descriptions.get(tag, "") for tag in data.classes}
    return dataeff.as_data(items, data.target.readable(labels, data.classes), target="tags", classes=classes)


def expected(seeds):
    """The score that `assess` expects from random labels, against that on fresh items."""
    for names, counts in [(TABLES, (20, 60)), (TAGGED, (30, 100))]:
        for name in names:
            for count in counts:
                for seed in seeds(10):
                    labelled, fresh = draw(name, seed, count)
                    model = dataeff.fit(dataset(name, labelled.items, labelled.labels), seed=seed)
                    figures, predictions = {}, model.predict(fresh.items)
                    if name in TABLES:
                        score, real = ExpectedR2.of(model.held_out()), r2_score(fresh.labels, predictions)
                        lows, highs = model.intervals(fresh.items).T
                        figures["in 90% interval"] = np.mean((lows <= fresh.labels) & (fresh.labels <= highs))
                    else:
                        score = ExpectedScore.micro_f1(model.held_out())
                        real = f1_score(fresh.labels, predictions, average="micro")
                    low, high = score.interval()
                    figures |= {"score": real, "bias": score.score - real, "width": high - low}
                    yield f"{count} labels", name, figures | {"covered": low <= real <= high}


def share_found(data, wrong, seed):
    rows = dataeff.review(data, n=len(wrong), seed=seed)
    return np.mean([row["item"] - 1 in wrong for row in rows])


def wrong_numbers(seeds):
    """Five of 50 labels are made wrong, and five suspects are listed."""
    for name in TABLES:
        for mistake, factors in MISTAKES.items():
            for seed in seeds(3):
                labelled, _ = draw(name, seed, 50)
                labels = labelled.labels.copy()
                labels[:5] *= np.resize(factors, 5)
                found = share_found(dataset(name, labelled.items, labels), range(5), seed)
                yield mistake, name, {"suspects that were wrong": found}


def wrong_tags(seeds):
    """Ten of 100 items lose one of their tags, or gain any other; and ten suspects are listed."""
    for name in TAGGED:
        for mistake, state in [("a missing tag", True), ("a wrong tag", False)]:
            for seed in seeds(5):
                labelled, _ = draw(name, seed, 100)
                labels, random = labelled.labels.copy(), np.random.RandomState(seed)
                wrong = np.flatnonzero(labels.any(1))[:10]
                for row in wrong:
                    labels[row, random.choice(np.flatnonzero(labels[row] == state))] = not state
                found = share_found(dataset(name, labelled.items, labels), wrong, seed)
                yield mistake, name, {"suspects that were wrong": found}


def sure_tags(seeds):
    """The confidence in whole sets of tags, and the sure ones at a precision of 0.8, from 400 labels."""
    for name in TAGGED:
        for seed in seeds(5):
            labelled, fresh = draw(name, seed, 400)
            model = dataeff.fit(dataset(name, labelled.items, labelled.labels), seed=seed)
            rows = model.rows(fresh.items, precision=0.8).to_frame()
            is_right = np.all(model.predict(fresh.items) == fresh.labels, axis=1)
            figures = {"confidence": rows["confidence"].mean(), "right": is_right.mean()}
            if rows["sure"].any():
                figures["sure and right"] = is_right[rows["sure"]].mean()
            yield "", name, figures | {"sure": rows["sure"].mean(), "any sure": rows["sure"].any()}


if __name__ == "__main__":
    parts = {part.__name__: part for part in (expected, wrong_numbers, wrong_tags, sure_tags)}
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--dev", action="store_true")
    arguments = parser.parse_args()
    logging.getLogger("dataeff").setLevel(logging.ERROR)
    first_seed = 1000 if arguments.dev else 0
    for part in arguments.parts or parts:
        print(f"\n== {parts[part].__doc__}")
        report(parts[part](lambda count: range(first_seed, first_seed + count)))
