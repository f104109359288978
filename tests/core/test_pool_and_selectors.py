import json

import attrs
import numpy as np
import pytest
from conftest import Spy, stored, write
from hypothesis import given, strategies as st
from sklearn.semi_supervised import LabelSpreading

import dataeff_core as dataeff
from dataeff_baselines import Logistic
from dataeff_core import Bench, ContractError, Data, Samples, Summary
from dataeff_protocols import BudgetCurve, CvCurve, LearningCurve
from dataeff_selectors import Coreset, Margin, Typical


def numbered(start, count):
    """Sorted by class, in groups of four. An item's one value is its number."""
    numbers = np.arange(start, start + count)
    return Samples(numbers[:, None].astype(np.float32), np.arange(count) * 3 // count, numbers // 4)


DATA = Data("abc", numbered(0, 120), numbered(120, 60), unlabelled=numbered(1000, 12).images)


def spied(protocol, point, **options):
    bench = Bench(Spy(), keep=True, **options)
    protocol.run(DATA, point, bench)
    return bench, [
        None if t.unlabelled is None else t.unlabelled[:, 0].astype(int) for t in bench.learner.tasks
    ]


@pytest.mark.slow
@given(st.integers(0, 9), st.integers(0, 5), st.sampled_from([40, "all"]))
def test_the_pool_leaks_nothing_and_leaves_the_draws_alone(repeat, validation, size):
    point = {"per_class": 2}
    bench, [pool] = spied(LearningCurve(validation=validation, unlabelled=size), point, repeat=repeat)
    plain, [none] = spied(LearningCurve(validation=validation), point, repeat=repeat)
    assert none is None and plain.tally()["draw"] == bench.tally()["draw"]
    held_out = bench.fits[0].validation.groups if validation else []
    allowed = {*np.flatnonzero(~np.isin(DATA.train.groups, held_out)), *range(1000, 1012)}
    assert set(pool) <= allowed and len(set(pool)) == bench.tally()["n_unlabelled"] == (
        (size == 40 and 40) or len(allowed)
    )
    assert abs(np.corrcoef(pool.argsort(), range(len(pool)))[0, 1]) < 0.5
    assert validation or np.array_equal(pool, spied(LearningCurve(unlabelled=size), {"per_class": 5})[1][0])


def test_a_folds_pool_is_the_other_folds():
    bench, pools = spied(CvCurve(unlabelled="all"), {"size": 9})
    for fitted, pool in zip(bench.fits, pools, strict=True):
        assert sorted([*pool, *fitted.tested[0][0].rows]) == [*range(120), *range(1000, 1012)]


@attrs.frozen
class Leaky:
    summary = Summary()
    flaw: str

    def run(self, data, point, bench):
        order = bench.random("order").permutation(len(data.train))
        train, validation = data.train.select(order[:30]), data.train.select(order[-30:])
        pool = {
            "test": data.test.images,
            "order": data.train.images,
            "groups": data.train.images[order[30:-30]],
        }
        return bench.fit(
            train, validation if self.flaw == "groups" else None, unlabelled=pool[self.flaw]
        ).score(data.test)


@pytest.mark.parametrize(
    ("flaw", "message"), [("test", "holds test"), ("groups", "groups"), ("order", "order of the pool")]
)
def test_check_finds_a_leak_through_the_pool(flaw, message):
    with pytest.raises(ContractError, match=f"through the pool: failed.*{message}"):
        dataeff.check({f"leaky(flaw={flaw})": Leaky})


@pytest.mark.slow
def test_a_board_with_a_pool_shows_what_it_buys(cli):
    spreading = {
        "spread": dataeff.sklearn_learner(LabelSpreading("knn", n_neighbors=7, alpha=0.99, max_iter=200))
    }
    curve = {"datasets": "digits", "repeats": 3, "quiet": True, "jobs": 1}
    dataeff.run(
        learners=["raw(head=graph)", "logistic"], protocols="learning-curve(per_class=[1,3,20])", **curve
    )
    pooled = "learning-curve(per_class=[1,3], unlabelled=all)"
    result = dataeff.run(learners=["raw(head=graph)", "logistic", spreading], protocols=pooled, **curve)
    [board] = dataeff.leaderboard(protocols=pooled).boards
    areas = {standing.row.label: standing.score.mean for standing in board.standings}
    assert areas.keys() == {'raw(head="graph")', "spread", "logistic", 'raw(head="graph") [no pool]'}
    assert min(areas["spread"], areas['raw(head="graph")']) > areas["logistic"] + 0.05 and "[no pool]" in str(
        result
    )
    text = cli("compare", "raw", "raw").stdout
    assert (
        'B = raw(head="graph") [no pool]' in text
        and 'raw(head="graph") is better' in text
        and "labels" in text
    )


def test_the_table_across_datasets_has_no_column_of_only_rows_without_the_pool():
    datasets = []
    for seed, name in enumerate("abc"):
        labels = np.arange(60) % 2
        images = np.random.default_rng(seed).normal(labels[:, None], size=(60, 4)).astype(np.float32)
        np.savez(name, x_train=images[:40], y_train=labels[:40], x_test=images[40:], y_test=labels[40:])
        datasets.append(f'npz(path="{name}.npz")')
    plain, pooled = "learning-curve(per_class=[2,4])", "learning-curve(per_class=[2,4], unlabelled=all)"
    for some, learner, protocol in (
        (datasets, "logistic", plain),
        (datasets[:2], "raw(head=graph)", pooled),
        (datasets[2:], "nearest-neighbour", pooled),
    ):
        dataeff.run(datasets=some, learners=learner, protocols=protocol, quiet=True, jobs=1)
    [overview] = dataeff.leaderboard(protocols=pooled).overviews
    assert {score.row.title for score in overview.scores} == {'raw(head="graph")', "logistic [no pool]"}
    assert len(overview.columns) == 2


@attrs.frozen
class Centring:
    transductive = True

    def fit(self, task):
        return self

    def features(self, images):
        return (images - images.mean(0)).reshape(len(images), -1)


def test_a_transductive_learner_passes_check_and_ranks_apart():
    dataeff.check({"centring": Centring})
    learners = [{"centring": Centring}, "logistic"]
    result = dataeff.run(
        datasets="digits", learners=learners, protocols="learning-curve(per_class=2)", jobs=1
    )
    assert ["transductive" in board.track.title for board in result.leaderboard().boards] == [False, True]


def test_a_learner_sees_only_the_classes_that_were_chosen_and_answers_in_the_datasets():
    class Outer:
        def choose(self, query):
            assert not hasattr(query.pool, "labels") and np.array_equal(
                query.labels, query.pool[query.labelled, 0] // 40
            )
            return np.flatnonzero(np.isin(query.pool[:, 0], [[0, 119], [1, 118]][len(query.labelled) // 2]))

    bench, [pool] = spied(BudgetCurve(rounds=2), {"labels": 4}, selector=Outer())
    [task], [(_, predictions)] = bench.learner.tasks, bench.fits[0].tested
    assert (
        task.n_classes == 2
        and set(task.train.labels) == {0, 1}
        and set(predictions) == {2}
        and len(pool) == 132
    )


def chosen(selector, points, labels, count, rounds=1):
    pool = Samples(np.float32(points), labels)
    return (
        Bench(Logistic(), selector=selector)
        .choose(pool, count, n_classes=max(labels) + 1, rounds=rounds)
        .rows
    )


def test_each_selector_follows_its_rule():
    random, clusters = np.random.RandomState(0), np.repeat(range(4), [40, 30, 20, 10])
    points = 10 * np.eye(4)[clusters] + random.randn(100, 4)
    means = [points[clusters == c].mean(0) for c in range(4)]
    assert chosen(Typical(), points, clusters, 4).tolist() == [
        np.square(points - m).sum(1).argmin() for m in means
    ]
    assert set(clusters[chosen(Typical(), points, clusters, 4, rounds=2)]) == {0, 1, 2, 3}
    rows = chosen(Coreset(), points, clusters, 6, rounds=2)
    for n in range(1, 6):
        assert rows[n] == np.linalg.norm(points[:, None] - points[rows[:n]], axis=2).min(1).argmax()
    line = np.linspace(-1, 1, 200)[:, None]
    assert abs(line[chosen(Margin(), line, line[:, 0] > 0, 24, rounds=4)[-6:]]).max() < 0.2


@pytest.mark.parametrize(
    ("answer", "message"), [([0, 0], "twice"), ([0], "Return 2 row"), ([0, 9], "The pool has 4")]
)
def test_a_wrong_choice_is_named(answer, message):
    with pytest.raises(ContractError, match=message):
        chosen(type("Wrong", (), {"choose": lambda *_: answer})(), np.eye(4), [0, 1, 0, 1], 2)


BRIGHTEST = """
import attrs, numpy as np
from dataeff_core import hookimpl

@attrs.frozen
class Brightest:
    def choose(self, query):
        order = np.argsort(-query.pool.mean((1, 2, 3)))
        return order[~np.isin(order, query.labelled)][: query.count]

@hookimpl
def dataeff_selectors():
    return {"brightest": Brightest}
"""


@pytest.mark.slow
def test_a_third_party_selector_is_ranked_beside_ours(cli):
    plugin = ["--plugin", write("mine.py", BRIGHTEST)]
    assert "ok      selector brightest" in cli("check", *plugin).stdout
    suite = 'datasets = "digits"\nlearners = "raw"\nrepeats = 3\n'
    suite += 'protocols = "budget-curve(labels=[10,20,40], pool=500)"\n'
    table = cli(
        "run", write("s.toml", suite + 'selectors = ["random", "typical", "brightest"]'), *plugin, "-j", 1
    ).stdout
    assert (
        table.index("raw @ typical") < table.index("raw  ") < table.index("raw @ brightest")
        and "× labels" in table
    )
    assert sum("selector" in r for r in stored()) == 18 and len(dataeff.load_records(selectors="random")) == 9
    [board] = json.loads(cli("leaderboard", "--format", "json").stdout)
    assert board["rows"][0]["random_needs"]["size"] > 1.3 and "-s typical" in board["rows"][0]["commands"][0]
    assert "raw is better" in cli("compare", "raw@brightest", "raw").stdout
    assert "2 same" in cli("verify", "--rerun", 2, "-s", "brightest", *plugin, "-j", 1).stdout
    assert "asks no selector" in cli("run", "quickstart", "-s", "typical", status=2).stderr
