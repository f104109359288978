import copy
import sys

import numpy as np
import pytest
import torch
from conftest import shell
from made_up import write_model
from torch import nn
from torch.nn import functional

from dataeff_core import Bench, ContractError, Recipe, Samples, Task
from dataeff_core.catalog import Catalog
from dataeff_core.contract.dataset import Data
from dataeff_core.data.toys import toy_samples
from dataeff_core.nn import fit_network
from dataeff_core.nn.optimizers import Optimizer
from dataeff_nets import Cnn1, Cnn2, LeNet, Mlp
from dataeff_nets.conv_pool import ConvPool
from dataeff_nets.quick_rises import QuickRises

LEARNERS = sorted(
    name
    for name, entry in Catalog().entries["learner"].items()
    if name != "joined" and "images" in getattr(entry.cls, "inputs", ["images"])
)


def task_of(side=28, **more):
    return Task(toy_samples("train", 10, 2, (1, side, side)).for_learner(), None, 10, **more)


@pytest.mark.parametrize(
    ("learner", "side", "count"),
    [
        (Cnn1, 28, 10_032),
        (Cnn2, 35, 116_214),
        (Cnn2, 28, 82_614),
        (Mlp, 28, 785 * 1200 + 1201 * 1200 + 1201 * 200),
        (LeNet, 28, 26 * 20 + 501 * 50 + 801 * 500),
    ],
)
def test_parameter_counts_without_the_classifier(learner, side, count):
    assert sum(p.numel() for p in learner(epochs=1).fit(task_of(side)).network[:-1].parameters()) == count


@pytest.mark.parametrize(
    ("channels", "filters", "side", "padding", "size"),
    [
        (1, 8, 7, 3, (35, 28)),
        (16, 16, 5, 2, (7, 7)),
        (16, 32, 5, 2, (17, 14)),
        (32, 32, 5, 2, (2, 3)),
        (20, 50, 5, 0, (12, 13)),
        (3, 8, 7, 3, (32, 18)),
        (1, 3, 5, 0, (6, 10)),
    ],
)
@pytest.mark.parametrize("lanes", [True, False])
def test_the_fast_layer_is_a_plain_convolution_and_pooling(
    channels, filters, side, padding, size, lanes, monkeypatch
):
    monkeypatch.setattr("dataeff_nets.conv_pool._HAS_16_LANES", lanes)
    torch.manual_seed(0)
    layer, images = (
        ConvPool(channels, filters, side, padding),
        torch.randn(3, channels, *size, requires_grad=True),
    )
    plain = functional.max_pool2d(functional.conv2d(images, layer.weight, layer.bias, padding=padding), 2)
    fast, upstream, inputs = layer(images), torch.randn_like(plain), [images, *layer.parameters()]
    with torch.no_grad():
        torch.testing.assert_close([fast, layer(images)], [plain, plain], atol=1e-4, rtol=1e-4)
    gradients = [torch.autograd.grad(output, inputs, upstream) for output in (fast, plain)]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("adam", lambda p: torch.optim.Adam(p, 0.01, eps=1e-7)),
        ("adadelta", lambda p: torch.optim.Adadelta(p, 0.01, 0.95, 1e-7)),
    ],
)
def test_the_optimizers_take_torchs_steps(name, reference):
    torch.manual_seed(0)
    ours = nn.Sequential(ConvPool(16, 32, 3), nn.Flatten(), nn.Linear(128, 600))
    start, theirs, images = copy.deepcopy(ours), copy.deepcopy(ours), torch.randn(4, 16, 6, 6)
    optimizer, other = (
        Optimizer(ours.parameters(), Recipe(epochs=1, optimizer=name, learning_rate=0.01)),
        reference(theirs.parameters()),
    )
    for _ in range(5):
        optimizer.step(ours(images).square().sum())
        other.zero_grad()
        theirs(images).square().sum().backward()
        other.step()
    for origin, first, second in zip(start.parameters(), ours.parameters(), theirs.parameters(), strict=True):
        assert (first - second).norm() < 1e-3 * (second - origin).norm()


class Scripted(nn.Module):
    """On the validation set, its confidence in the right class follows a script."""

    def __init__(self, script):
        super().__init__()
        self.script, self.bias = script, nn.Parameter(torch.zeros(2))
        self.register_buffer("steps", torch.tensor(0))

    def forward(self, images):
        self.steps += self.training
        return torch.tensor([[self.script[self.steps - 1], 0.0]]).expand(len(images), 2) + 0 * self.bias


def scripted(script, **recipe):
    samples = toy_samples("one class", 1, 4, (1, 4, 4)).for_learner()
    return fit_network(
        lambda: Scripted(script), Task(samples, samples, 2), Recipe(**{"epochs": len(script)} | recipe)
    )


def test_training_stops_at_the_fourth_rise_in_total_but_not_before_min_steps():
    script = [1, 0.5, 2, 1, 3, 2, 4, 3, 5, 6, 7]
    assert scripted(script, rises=4).epochs == 8
    assert scripted(script, rises=4, min_steps=10).epochs == 10
    assert scripted(script, epochs=2, min_steps=5).epochs == 5


def test_the_weights_of_the_best_validation_error_are_kept():
    assert scripted([-1, 1, -1, -1], keep_best=True).network.steps == 2
    assert scripted([-1, 1, 1, -1], keep_best=True, validate_every=3).network.steps == 3


class Tabulated(nn.Module):
    """An image is its own number, and its logits after each step come from a table."""

    def __init__(self, table):
        super().__init__()
        self.table, self.bias, self.scored = table, nn.Parameter(torch.zeros(2)), 0
        self.register_buffer("steps", torch.tensor(0))

    def forward(self, images):
        self.steps += self.training
        self.scored += len(images)
        return self.table[self.steps - 1, images.flatten().long()] + 0 * self.bias


@pytest.mark.parametrize("room", [1, 7, 100])
@pytest.mark.parametrize("seed", range(10))
def test_the_search_keeps_the_first_weights_with_the_fewest_errors_and_skips_work(seed, room, monkeypatch):
    monkeypatch.setattr("dataeff_core.nn.validation._BYTES_OF_CANDIDATES", 16 * room - 1)
    torch.manual_seed(seed)
    table = torch.randn(1, 1050, 2) + torch.tensor([2.0, 0.0]) + 0.05 * torch.randn(15, 1050, 2)
    table = torch.cat([table, table])  # so the best has an equal
    held_out = Samples(np.arange(1050, dtype=np.float32).reshape(-1, 1, 1, 1), np.zeros(1050, int))
    task = Task(held_out.select(slice(2)), held_out, 2)
    network = fit_network(lambda: Tabulated(table), task, Recipe(epochs=30, keep_best=True)).network
    assert network.steps == 1 + table.argmax(2).sum(1).argmin()
    assert network.scored < 30 * 1050 * (1.01 if room == 1 else 0.5)


def stopped(table, **recipe):
    count = table.shape[1]
    held_out = Samples(np.arange(count, dtype=np.float32).reshape(-1, 1, 1, 1), np.zeros(count, int))
    task = Task(held_out.select(slice(2)), held_out, 2)
    return fit_network(lambda: Tabulated(table), task, Recipe(epochs=len(table), **recipe))


@pytest.mark.parametrize("seed", range(10))
def test_quick_rises_stop_where_whole_passes_do_on_fewer_images(seed):
    torch.manual_seed(seed)
    drift = torch.randn(20, 1, 2) * torch.tensor([0.001, 0.3]).repeat(10)[:, None, None]
    table = drift.cumsum(0) + 0.3 * torch.randn(20, 4100, 2)
    table[1::2, :600, 0] += 1  # the first images mislead, as in a set sorted by class
    rises = (functional.softplus(table[..., 1] - table[..., 0]).mean(1).diff() > 0).cumsum(0)
    quick = stopped(table, rises=4, rise_test=QuickRises)
    assert quick.epochs == quick.network.steps == 2 + int((rises < 4).sum())
    assert quick.network.scored < 0.8 * 4100 * quick.epochs


def test_no_pass_is_made_once_training_only_waits_for_min_steps():
    table = torch.arange(12.0)[:, None, None] * torch.tensor([0.0, 1.0]).expand(12, 300, 2)
    model = stopped(table, rises=2, min_steps=10)
    assert model.epochs == 10
    assert model.network.scored // 300 == 3


def test_divergence_is_an_error_and_not_a_score():
    with pytest.raises(ContractError, match="diverged"):
        scripted([1, float("nan"), 1], rises=4)


def test_batch_norm_copes_with_a_last_batch_of_one():
    model = LeNet(epochs=1, batch_norm=True, batch_size=19).fit(task_of())
    assert model.network.h3[2].num_batches_tracked == 1


@pytest.mark.slow
@pytest.mark.parametrize("name", LEARNERS)
def test_every_learner_learns_from_colour_and_other_sizes_or_says_why_not(name):
    settings = {"mlp": "(epochs=30, activation=relu)", "lenet": "(epochs=30)", "higsfa": "(min_steps=200)"}
    write_model("tiny")
    settings |= {"backbone": "(model=tiny)", "finetune": "(model=tiny, min_steps=0)"}
    settings["resnet"] = "(min_steps=60, width=1)"
    [choice] = Catalog().choose("learner", name + settings.get(name, "(epochs=40)" * name.startswith("cnn")))
    for shape, n_classes in (((3, 17, 30), 13), ((1, 5, 6), 2)):
        train, test = (toy_samples(split, n_classes, 4, shape, signal=0.9) for split in ("train", "test"))
        if reason := choice.traits.cannot_take(Data(range(n_classes), train, test).info()):
            assert "5×6" in reason
        else:
            assert Bench(choice.instance).fit(train).score(test)["accuracy"] > 0.75


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_cuda_without_a_gpu_is_a_clear_error(cli):
    assert "needs a GPU" in cli("run", "quickstart", "--device", "cuda", status=2).stderr


@pytest.mark.parametrize("recipe", [{"rises": 9}, {"keep_best": True}, {"rises": 9, "keep_best": True}])
@pytest.mark.parametrize("best_is_last", [True, False])
def test_the_last_validation_pass_is_reused_only_where_it_is_the_same(recipe, best_is_last):
    torch.manual_seed(0)
    table = torch.randn(3, 450, 2)
    table[2 if best_is_last else 1, 100:, 0] += 3
    table[:, :100] = table[0, :100]  # so that the first batch cannot tell the epochs apart
    held_out = Samples(np.arange(450, dtype=np.float32).reshape(-1, 1, 1, 1), np.zeros(450, int))
    task = Task(held_out.select(slice(2)), held_out, 2)
    model = fit_network(lambda: Tabulated(table), task, Recipe(epochs=3, **recipe))
    network, kept = model.network, 2 if best_is_last or "keep_best" not in recipe else 1
    network.scored = 0
    assert np.array_equal(model.probabilities(held_out.images.copy()), table[kept].double().softmax(1))
    assert network.scored == (100 if kept == 2 else 450)
    assert np.allclose(model.probabilities(held_out.images[::-1].copy()), table[kept].flip(0).softmax(1))
    network.table = -table
    assert np.allclose(model.probabilities(held_out.images), (-table[kept]).softmax(1))


SETTINGS_OF_A_USER = """
import torch
from dataeff_core.nn import exact_float32

b = torch.backends
READINGS = ["b.cudnn.allow_tf32", "b.cuda.matmul.allow_tf32", "torch.get_float32_matmul_precision()"]
READINGS += ["b.cudnn.deterministic", "b.cudnn.benchmark"]
EXACT = [False, False, "highest", True, False]
CHANGES = ["pass", "b.cudnn.benchmark = True", "torch.set_float32_matmul_precision('medium')"]
CHANGES += ["b.cuda.matmul.allow_tf32 = False", "b.cudnn.allow_tf32 = False"]
if hasattr(b, "fp32_precision"):
    OPERATIONS = ["cudnn.conv", "cudnn.rnn", "cuda.matmul", "mkldnn.matmul", "mkldnn.conv"]
    READINGS += [f"b.{name}.fp32_precision" for name in OPERATIONS]
    EXACT += ["ieee"] * len(OPERATIONS)
    CHANGES += [
        f"b.{name}fp32_precision = '{value}'"
        for name in ("", "cudnn.", "cudnn.conv.", "cuda.matmul.")
        for value in ("tf32", "ieee")
    ]


def read(name):
    try:
        return eval(name)
    except RuntimeError:
        return "refused"


for change in [*CHANGES, "b.cudnn.allow_tf32 = True", *reversed(CHANGES)]:
    exec(change)
    before = list(map(read, READINGS))
    with exact_float32():
        with exact_float32():
            pass
        assert list(map(read, READINGS)) == EXACT, (change, list(map(read, READINGS)))
    assert list(map(read, READINGS)) == before, (change, before, list(map(read, READINGS)))
"""


@pytest.mark.slow
def test_exact_float32_overrides_and_restores_torchs_old_and_new_settings():
    shell(sys.executable, "-c", SETTINGS_OF_A_USER)
