"""A trial that scores several test sets keeps their answers apart."""

import attrs
import numpy as np
import pytest
from sklearn.metrics import f1_score

import dataeff
from dataeff_core.store.blocks import unpack

HITS = dataeff.Metric(by_item=lambda labels, answers, _: labels == answers)


@attrs.frozen
class TwoTestSets:
    headline_first: bool = True
    fits: int = 1
    summary = dataeff.Summary(metrics={"dimmed": HITS})

    def run(self, data, point, bench):
        dimmed = attrs.evolve(data.test, items=data.test.items[:, :, ::-1])
        sets = {"accuracy": data.test, "dimmed": dimmed}
        hits = {name: [] for name in (sets if self.headline_first else reversed(sets))}
        for part in np.array_split(np.arange(len(data.test)), self.fits):
            fitted = bench.fit(data.train.select(slice(200)))
            for name in hits:
                hits[name] += list(fitted.predict(sets[name].select(part)) == data.test.labels[part])
        return {name: np.mean(each) for name, each in hits.items()}


@pytest.mark.parametrize("headline_first", [True, False])
@pytest.mark.parametrize("fits", [1, 3])
def test_further_metrics_are_those_of_the_headlines_test_set(headline_first, fits):
    protocol = TwoTestSets(headline_first, fits)
    [record] = dataeff.run(datasets="digits", learners="nearest-neighbour", protocols=protocol).records
    replay = dataeff.replay(record, protocol=protocol)
    scored = [fitted.tested[not headline_first] for fitted in replay.fits]
    labels = np.concatenate([samples.labels for samples, _ in scored])
    answers = np.concatenate([answers for _, answers in scored])
    metrics, blocks = record["metrics"], record["sampling"]["blocks"]
    assert metrics["dimmed"] < 0.6 < metrics["accuracy"] == np.mean(labels == answers)
    assert metrics["macro_f1"] == pytest.approx(f1_score(labels, answers, average="macro"))
    assert record["sampling"]["items"] <= len(labels)
    assert not np.allclose(unpack(blocks["accuracy"]), unpack(blocks["dimmed"]))
