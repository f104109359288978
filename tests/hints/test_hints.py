import itertools
from collections import OrderedDict

import numpy as np
import pytest
import torch
from conftest import PLUGINS, stored
from hypothesis import given, strategies as st
from torch import nn
from torch.nn.functional import cross_entropy

from dataeff_core import Recipe, Task, check
from dataeff_core.catalog import Catalog
from dataeff_core.data.toys import toy_samples
from dataeff_core.nn import Setup, fit_network
from dataeff_hints import AngularSimilarity, Augment, Nmd, Sed

PAIRWISE = {
    Sed: lambda a, b: ((a - b) ** 2).sum(),
    Nmd: lambda a, b: (a - b).abs().mean(),
    AngularSimilarity: lambda a, b: torch.arccos(a @ b / a.norm() / b.norm()),
}
SETUP = Setup({"h1": 5, "h2": 5}, 3, 0, "cpu")


def over_pairs(distance, values, labels):
    pairs = [(i, j) for i, j in itertools.combinations(range(len(labels)), 2) if labels[i] == labels[j]]
    return sum(distance(values[i], values[j]) for i, j in pairs) / len(pairs)


@pytest.mark.parametrize("hint", PAIRWISE)
@given(labels=st.lists(st.integers(0, 2), min_size=4, max_size=12), seed=st.integers(0, 99))
def test_value_and_gradient_match_a_loop_over_pairs(hint, labels, seed):
    values = torch.tensor(np.random.RandomState(seed).randn(len(labels), 5), requires_grad=True)
    ours = hint(weight=2.0).start(SETUP).penalty({"h2": values}, torch.tensor(labels))
    theirs = 2 * over_pairs(PAIRWISE[hint], values, labels)
    torch.testing.assert_close(*([loss, *torch.autograd.grad(loss, values)] for loss in (ours, theirs)))


@pytest.mark.parametrize("hint", PAIRWISE)
@pytest.mark.parametrize("rows", [[[1, 2], [1, 2]], [[0, 0], [0, 0]], [[0, 0], [1, 2]], [[1, 2], [-1, -2]]])
def test_edge_cases_have_finite_gradients(hint, rows):
    values, effect = torch.tensor(rows, dtype=torch.float32, requires_grad=True), hint().start(SETUP)
    penalty = effect.penalty({"h2": values}, torch.tensor([1, 1]))
    assert torch.autograd.grad(penalty, values)[0].isfinite().all() and (penalty == 0) == (rows[0] == rows[1])
    assert effect.penalty({"h2": values}, torch.tensor([0, 1])) is None


def small_network():
    layers = {
        "h1": nn.Sequential(nn.Flatten(), nn.Linear(16, 6), nn.Tanh()),
        "h2": nn.Sequential(nn.Linear(6, 5), nn.Tanh()),
    }
    return nn.Sequential(OrderedDict(**layers, output=nn.Linear(5, 3)))


TRAIN = toy_samples("train", 3, 4, (1, 4, 4)).for_learner()


@pytest.mark.parametrize("order", ["hint-first", "hint-second", "sum"])
def test_training_follows_algorithm_1(order):
    task = Task(TRAIN, None, 3, regularizer=Sed(order=order, layers=("h1", "h2")))
    ours = fit_network(
        small_network, task, Recipe(epochs=4, optimizer="adadelta", learning_rate=1), ("h1", "h2")
    )
    torch.manual_seed(0)
    network, images, labels = small_network(), torch.tensor(TRAIN.images), torch.tensor(TRAIN.labels)
    first, second = (torch.optim.Adadelta(network.parameters(), rho=0.95, eps=1e-7) for _ in range(2))

    def supervised():
        return cross_entropy(network(images), labels)

    def hint():
        return sum(over_pairs(PAIRWISE[Sed], network[:depth](images), labels) for depth in (1, 2))

    steps = {
        "hint-first": [(second, hint), (first, supervised)],
        "hint-second": [(first, supervised), (second, hint)],
        "sum": [(first, lambda: supervised() + hint())],
    }
    for optimizer, loss in [(first, supervised), *steps[order] * 3]:
        network.zero_grad()
        loss().backward()
        optimizer.step()
    torch.testing.assert_close(ours.network.state_dict(), network.state_dict(), atol=1e-5, rtol=1e-4)


def test_augment_moves_a_dot_by_no_more_than_its_shift():
    images = torch.zeros(200, 1, 21, 21)
    images[:, :, 10, 10] = 1
    moved, _ = Augment(0, 0, 0, shift=0.1).start(SETUP).transform(images, torch.zeros(200))
    offsets = (moved.sum((1, 2)) * (torch.arange(21) - 10)).sum(1)
    assert 1.9 < offsets.abs().max() <= 2.1 and offsets.mean().abs() < 0.3


def test_a_third_party_centre_loss_trains_its_own_parameters():
    plugin = PLUGINS / "centre_loss.py"
    check("centre-loss", plugins=[plugin])
    effect = Catalog([plugin]).choose("regularizer", "centre-loss")[0].instance.start(SETUP)
    regularizer = type("Started", (), {"start": lambda self, setup: effect})()
    fit_network(small_network, Task(TRAIN, None, 3, regularizer=regularizer), Recipe(epochs=3), ("h1", "h2"))
    assert effect.centres.abs().min() > 0


@pytest.mark.slow
def test_every_regularizer_works_on_a_cnn_and_the_trace_is_thinned(cli):
    regularizers = [word for name in ("none", "sed", "nmd", "as", "augment") for word in ("-r", name)]
    cli("run", "-d", "digits", "-l", "cnn1(epochs=2, batch_size=2)", *regularizers, "-p", "invariance")
    traces = [record["traces"] for record in stored()]
    assert all(
        list(trace) == ["h1", "h2", "h3", "output"] and 0 < len(trace["h1"]) <= 200 for trace in traces
    )
    assert len({tuple(trace["h3"]) for trace in traces}) == 5
    cli("plot", "--out", "trace.svg")
