"""`--dev` scores on a held-out part of the training set, and touches no test item."""

import attrs
import numpy as np
import pytest
from conftest import stored

import dataeff

PROTOCOLS = [
    "learning-curve(per_class=2, unlabelled='all')",
    "standard-curve(per_class=2)",
    "budget-curve(labels=6)",
    "fixed-subset(sizes=12)",
    "cv-curve(sizes=6, folds=2)",
    "episodes(ways=2, shots=1, queries=2, episodes=3)",
]
FIRST_TEST_ITEM = 1000


def numbered_data(groups=None):
    """Each item holds its own number. The test items count from 1,000."""

    def samples(numbers, groups=None):
        return dataeff.Samples(np.c_[numbers, numbers % 3].astype(float), numbers % 3, groups)

    test = samples(FIRST_TEST_ITEM + np.arange(30), None if groups is None else 100 + np.arange(30))
    return dataeff.Data("abc", samples(np.arange(90), groups), test, carved_test=True)


def seen_by_a_learner(data, protocol, **options):
    """The numbers of the items that a fit was given, and of those that its model was asked."""
    given, asked = [], []

    @attrs.frozen
    class Witness:
        inputs = ("vectors",)
        uses_unlabelled = True

        def fit(self, task):
            parts = [task.train.items, *([] if task.unlabelled is None else [task.unlabelled])]
            given.append(set(np.concatenate(parts)[:, 0].astype(int)))
            asked.append(set())
            return self

        def predict(self, items):
            asked[-1].update(items[:, 0].astype(int))
            return np.zeros(len(items), int)

    result = dataeff.run(datasets={"numbered": data}, learners=Witness(), protocols=protocol, **options)
    assert not result.failed
    return given, asked


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_no_test_item_is_trained_on_or_scored(protocol):
    given, asked = seen_by_a_learner(numbered_data(), protocol, dev=True)
    assert max(set.union(*given, *asked)) < FIRST_TEST_ITEM
    assert all(questions and not questions & items for items, questions in zip(given, asked, strict=True))
    assert stored()[0]["identity"]["protocol"]["params"]["dev"] is True


def test_the_held_out_third_keeps_groups_whole_and_is_the_same_for_every_seed():
    data = numbered_data(groups=np.arange(90) // 6)
    [given], [asked] = seen_by_a_learner(data, PROTOCOLS[0], dev=True)
    assert len(asked) == 30 and not {item // 6 for item in given} & {item // 6 for item in asked}
    assert seen_by_a_learner(data, PROTOCOLS[0], dev=True, seed=5)[1] == [asked]
    assert not any("crossed" in record["sampling"] for record in stored())


def test_dev_trials_have_ids_of_their_own_and_can_be_verified(cli):
    run = ["run", "-d", "digits", "-l", "nearest-neighbour", "-p"]
    cli(*run, "learning-curve(per_class=2)")
    assert "1 trained" in cli(*run, "learning-curve(per_class=2)", "--dev").stderr
    assert "0 trained" in cli(*run, "learning-curve(per_class=2, dev=True)").stderr
    assert "0 trained" in cli(*run, "learning-curve(per_class=2, dev=False)").stderr
    assert len(dataeff.load_records(dev=True)) == 1
    assert "2 same" in cli("verify", "--rerun", 2).stdout
    assert "has 8" in cli(*run, "learning-curve(per_class=100)", "--dev", status=2).stderr


@pytest.mark.parametrize(("dataset", "pool"), [("heart", 613), ("car", None), ("adult", None)])
def test_cross_validation_leaves_the_benchmarks_test_items_alone(dataset, pool, real_data):
    work = {"datasets": dataset, "learners": "nearest-neighbour", "protocols": "cv-curve(sizes=8, folds=2)"}
    [record] = dataeff.run(**work).records
    data = dataeff.plan(**work).trials[0].combination.dataset.instance.load()
    assert record["n_test"] == len(data.train) == (pool or len(data.train))
