"""The shared loop against plain torch, and the entries of dataeff_training against their formulas."""

import functools
from collections import OrderedDict

import attrs
import numpy as np
import pytest
import torch
from torch import nn
from torch.nn.functional import cross_entropy
from torch.optim import lr_scheduler

from dataeff_core import ContractError, InputError, Recipe, Task, TorchLearner, check, plan
from dataeff_core.catalog.combining import Combined
from dataeff_core.data.toys import toy_samples
from dataeff_core.nn import Effect, Setup, fit_network
from dataeff_hints import Augment, Sed
from dataeff_hints.penalties import sed
from dataeff_training import CropFlip, FixMatch, LabelSmoothing, Mixup, ResNet, SupCon
from dataeff_training.fixmatch import strong, weak

TRAIN = toy_samples("train", 3, 7, (1, 4, 4)).for_learner()
IMAGES, LABELS = torch.tensor(TRAIN.images), torch.tensor(TRAIN.labels)
POOL = toy_samples("pool", 3, 5, (1, 4, 4)).for_learner().images
SETUP = Setup({"h1": 6}, 3, 0, "cpu")


def small_network():
    hidden = nn.Sequential(nn.Flatten(), nn.Linear(16, 6), nn.Tanh())
    return nn.Sequential(OrderedDict(h1=hidden, output=nn.Linear(6, 3)))


@attrs.frozen
class Small(TorchLearner):
    layers = ("h1",)

    def build(self, shape, n_classes):
        return small_network()


@attrs.frozen
class Given:
    """A regularizer from the methods and attributes of its effect."""

    members: dict
    uses_unlabelled: bool = False

    def start(self, setup):
        return type("Given", (Effect,), self.members)()


def trained(regularizer=None, pool=None, learner=Small, **settings):
    task = Task(TRAIN, None, 3, regularizer=regularizer, unlabelled=pool)
    return learner(**{"epochs": 2, "min_steps": 0, "batch_size": 8} | settings).fit(task).network.state_dict()


def plain_batches(epochs):
    order = torch.Generator().manual_seed(0)
    for epoch in range(1, epochs + 1):
        for rows in torch.randperm(len(LABELS), generator=order).split(8):
            yield epoch, IMAGES[rows], LABELS[rows]


def plain_step(optimizer, loss):
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()


@pytest.mark.parametrize("schedule", ["constant", "cosine"])
@pytest.mark.parametrize(
    ("settings", "reference"),
    [
        ({"optimizer": "sgd"}, functools.partial(torch.optim.SGD, momentum=0.9)),
        ({"optimizer": "sgd", "momentum": 0, "nesterov": True}, torch.optim.SGD),
        (
            {"optimizer": "sgd", "momentum": 0.5, "nesterov": True},
            functools.partial(torch.optim.SGD, momentum=0.5, nesterov=True),
        ),
        ({"optimizer": "adamw"}, torch.optim.AdamW),
        ({"optimizer": "adam"}, functools.partial(torch.optim.Adam, eps=1e-7)),
        ({"optimizer": "adadelta"}, functools.partial(torch.optim.Adadelta, rho=0.95, eps=1e-7)),
    ],
)
def test_the_loop_matches_a_plain_torch_loop_step_for_step(settings, reference, schedule):
    ours, theirs = [], []

    class Smoothed(Small):
        def loss(self, logits, targets):
            ours.append(logits.detach())
            return cross_entropy(logits, targets, label_smoothing=0.2)

    shrink = Given({"penalty": lambda _, seen, targets: 0.1 * seen["logits"].square().mean()})
    recipe = {"learning_rate": 0.05, "weight_decay": 0.1, "schedule": schedule, "warmup": 0.25}
    weights = trained(shrink, learner=Smoothed, min_steps=10, **recipe, **settings)  # 4 epochs of 3 batches

    torch.manual_seed(0)
    network = small_network()
    optimizer = reference(network.parameters(), lr=0.05, weight_decay=0.1)
    phases = [
        lr_scheduler.LinearLR(optimizer, 1 / 3, total_iters=2),
        lr_scheduler.CosineAnnealingLR(optimizer, 9, eta_min=0 if schedule == "cosine" else 0.05),
    ]
    scheduler = lr_scheduler.SequentialLR(optimizer, phases, [3])
    for _, images, labels in plain_batches(4):
        theirs.append(logits := network(images))
        plain_step(
            optimizer, cross_entropy(logits, labels, label_smoothing=0.2) + 0.1 * logits.square().mean()
        )
        scheduler.step()
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(weights, network.state_dict())


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("optimizer", "rmsprop"), ("schedule", "linear"), ("warmup", 5), ("momentum", 1), ("epochs", 0)],
        *[("weight_decay", -1), ("learning_rate", float("inf")), ("learning_rate", "0.1"), ("epochs", 2.5)],
        *[("batch_size", 0), ("validate_every", 0), ("min_steps", -1), ("rises", -1), ("keep_best", "no")],
    ],
)
def test_a_wrong_value_in_a_recipe_is_an_error_that_names_it(name, value):
    with pytest.raises(InputError, match=name):
        Recipe(**{"epochs": 1, name: value})


@pytest.mark.parametrize("setting", ["warmup=5", "optimizer=rmsprop", "depth=11", "weight_decay=-1"])
def test_a_wrong_setting_is_refused_before_any_trial(setting):
    with pytest.raises(InputError, match=setting.split("=")[0]):
        plan("quickstart", learners=f"resnet({setting})")


def test_a_loss_for_each_image_is_an_error():
    class Unreduced(Small):
        def loss(self, logits, targets):
            return cross_entropy(logits, targets, reduction="none")

    with pytest.raises(ContractError, match="Take the mean"):
        trained(learner=Unreduced)


def test_logits_can_be_named_on_any_network_but_are_not_among_the_hidden_layers():
    planned = plan(
        datasets="digits", learners="cnn1", regularizers="sed(layers=logits)", protocols="cv-curve"
    )
    assert planned.trials and not planned.skipped
    check("sed(layers=logits)")
    listed = []
    trained(Given({"penalty": lambda _, seen, targets: listed.extend(seen)}))
    assert set(listed) == {"h1"}


def test_each_penalty_of_a_combination_keeps_its_step_its_start_and_its_labels():
    late, added = Sed(order="hint-second", start_epoch=3), Sed(0.1, ("logits",), 1, "sum")
    combined = Combined((Sed(), Combined((LabelSmoothing(0.3), late)), added))
    ours = trained(combined, epochs=3, optimizer="sgd", learning_rate=0.05, weight_decay=0.1)

    torch.manual_seed(0)
    network = small_network()
    main, before, after = (torch.optim.SGD(network.parameters(), 0.05, 0.9, 0, wd) for wd in (0.1, 0, 0))
    for epoch, images, labels in plain_batches(3):
        if epoch >= 2:
            plain_step(before, sed(network.h1(images), labels))
        logits = network(images)
        plain_step(main, cross_entropy(logits, labels, label_smoothing=0.3) + 0.1 * sed(logits, labels))
        if epoch >= 3:
            plain_step(after, sed(network.h1(images), labels))
    torch.testing.assert_close(ours, network.state_dict())


def test_transforms_apply_in_order_and_draw_apart():
    add = Given({"transform": lambda _, images, targets: (images + 1, targets)})
    double = Given({"transform": lambda _, images, targets: (2 * images, targets)})
    assert torch.equal(Combined((add, double)).start(SETUP).transform(IMAGES, LABELS)[0], 2 * (IMAGES + 1))
    first, second = Combined((Augment(), Augment())).start(SETUP).parts
    assert not torch.equal(first.transform(IMAGES, LABELS)[0], second.transform(IMAGES, LABELS)[0])


def test_a_penalty_gets_probabilities_only_if_its_own_transform_made_them():
    got = {}
    soft = {"transform": lambda _, images, targets: (images, targets.flip(0))}
    parts = [
        Given({**members, "penalty": lambda _, seen, targets, name=name: got.update({name: targets.ndim})})
        for name, members in (("plain", {}), ("soft", soft))
    ]
    trained(Combined((Mixup(), *parts)))
    assert got == {"plain": 1, "soft": 2}


def test_only_a_regularizer_that_asks_gets_batches_of_the_pool():
    batches = []
    members = {"unlabelled_ratio": 3, "unlabelled_penalty": lambda _, network, images: batches.append(images)}
    trained(Given(members), POOL)
    trained(Given(members, uses_unlabelled=True))
    assert not batches
    weights = trained(Combined((Given(members), Given(members, uses_unlabelled=True))), POOL)
    assert [len(batch) for batch in batches] == [24, 24, 15] * 2
    assert {image.numpy().tobytes() for image in torch.cat(batches)} == {image.tobytes() for image in POOL}
    torch.testing.assert_close(weights, trained(), atol=0, rtol=0)


def test_check_tries_a_regularizer_on_a_pool():
    @attrs.frozen
    class Unreduced:
        uses_unlabelled = True

        def start(self, setup):
            return Given({"unlabelled_penalty": lambda _, network, images: network(images)}).start(setup)

    with pytest.raises(ContractError, match=r"unlabelled_penalty.*Take the mean"):
        check({"unreduced": Unreduced})


@pytest.mark.parametrize("flip", [True, False])
def test_crop_flip_gives_every_window_of_the_reflected_image_and_nothing_else(flip):
    image = torch.rand(2, 5, 7, generator=torch.Generator().manual_seed(0))
    padded = nn.functional.pad(image, (2, 2, 2, 2), "reflect")
    windows = [padded[:, row : row + 5, column : column + 7] for row in range(5) for column in range(5)]
    windows += [window.flip(2) for window in windows if flip]
    crops, _ = CropFlip(2, flip).start(SETUP).transform(image.expand(800, -1, -1, -1), torch.zeros(800))
    assert {crop.numpy().tobytes() for crop in crops} == {window.numpy().tobytes() for window in windows}


def test_mixup_blends_images_and_labels_alike_in_beta_shares():
    labels, effect = torch.arange(40), Mixup(0.4).start(attrs.evolve(SETUP, n_classes=40))
    shares = []
    for _ in range(500):
        images, targets = effect.transform(torch.eye(40).view(40, 1, 5, 8), labels)
        assert torch.equal(images.flatten(1), targets) and torch.equal(targets.argmax(1), labels)
        shares.append(float(targets.diagonal().min()))
    variance_of_beta = 1 / (4 * (2 * 0.4 + 1))
    assert np.mean((np.array(shares) - 0.5) ** 2) == pytest.approx(variance_of_beta, rel=0.1)


def test_supcon_matches_a_loop_over_anchors():
    labels = torch.tensor([0, 1, 0, 2, 1, 0, 3])
    values = torch.tensor(np.random.RandomState(0).randn(7, 6), requires_grad=True)
    unit, terms = values / values.norm(dim=1, keepdim=True), []
    for i in range(7):
        weights = {j: (unit[i] @ unit[j] / 0.3).exp() for j in range(7) if j != i}
        if partners := [j for j in weights if labels[j] == labels[i]]:
            terms.append(-sum((weights[j] / sum(weights.values())).log() for j in partners) / len(partners))
    effect = SupCon(2.0, 0.3).start(SETUP)
    losses = effect.penalty({"h1": values}, labels), 2 * sum(terms) / len(terms)
    torch.testing.assert_close(*([loss, *torch.autograd.grad(loss, values)] for loss in losses))
    assert effect.penalty({"h1": values}, torch.arange(7)) is None


def test_fixmatch_trains_the_strong_view_on_the_confident_answers_for_the_weak_one():
    answers = torch.tensor([[0.97, 0.02, 0.01], [0.5, 0.4, 0.1], [0.01, 0.03, 0.96]])
    on_strong = torch.tensor([[0.5, 0.3, 0.2], [0.1, 0.1, 0.8], [0.6, 0.3, 0.1]])
    outputs = iter([answers.log(), on_strong.log()])
    penalty = FixMatch(weight=2.0).start(SETUP).unlabelled_penalty(lambda _: next(outputs), IMAGES[:3])
    assert float(penalty) == pytest.approx(-2 * (np.log(0.5) + np.log(0.1)) / 3)
    with_pool, without = (trained(FixMatch(threshold=0), pool)["output.bias"] for pool in (POOL, None))
    assert not torch.equal(with_pool, without)


@pytest.mark.parametrize("distort", [weak, strong])
def test_fixmatch_never_mirrors(distort):
    images = torch.zeros(300, 3, 20, 24)
    images[..., :12] = 1
    moved = distort(images, torch.Generator().manual_seed(0))
    assert (moved[..., :12].mean((1, 2, 3)) > moved[..., 12:].mean((1, 2, 3))).all()
    assert moved.min() >= 0 and moved.max() <= 1.0001 and len(moved.unique(dim=0)) > 290


@pytest.mark.parametrize(("depth", "width", "millions"), [(16, 8, 11.0), (28, 10, 36.5), (40, 2, 2.2)])
def test_resnet_grows_to_the_published_sizes(depth, width, millions):
    with torch.device("meta"):
        network = ResNet(depth=depth, width=width).build((3, 32, 32), 10)
    assert round(sum(p.numel() for p in network.parameters()) / 1e6, 1) == millions


def test_a_network_that_enlarges_its_images_predicts_in_smaller_batches():
    def build():
        return nn.Sequential(nn.Upsample(1024), nn.AvgPool2d(256), nn.Flatten(), nn.Linear(16, 3))

    model, sizes = fit_network(build, Task(TRAIN.select(slice(2)), None, 3), Recipe(epochs=1)), []
    model.network.register_forward_pre_hook(lambda _, given: sizes.append(len(given[0])))
    assert len(model.predict(TRAIN.images)) == len(model.features(TRAIN.images)) == 21
    assert sizes == [16, 5] * 2
