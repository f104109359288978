"""The heads that start from the classes' names, each against its paper's formula."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import softmax

from dataeff_core import InputError, Samples, Task
from dataeff_heads import Clap, ProKeR, TipAdapter, ZeroShot

RANDOM = np.random.RandomState(0)
CENTRES = RANDOM.randn(3, 12)
LABELS = np.arange(60) % 3
FEATURES = np.float32((4 + CENTRES[LABELS] + RANDOM.randn(60, 12)) * RANDOM.uniform(1, 5, (60, 1)))
NAMES = np.float32(4 + CENTRES + RANDOM.randn(3, 12))
NEW = FEATURES[48:]
RIVALS = [ZeroShot(), TipAdapter(), ProKeR(), Clap(epochs=20)]


def fit(head, count):
    return head.fit(Task(Samples(FEATURES[:count], LABELS[:count]), None, 3, class_features=NAMES))


def cosines(first, second):
    return 1 - cdist(first, second, "cosine")


@pytest.mark.parametrize("head", RIVALS, ids=repr)
def test_without_labels_each_is_the_zero_shot_classifier(head):
    expected = softmax(100 * cosines(NEW, NAMES), 1)
    np.testing.assert_allclose(fit(head, 0).probabilities(NEW), expected, atol=1e-4)


@pytest.mark.parametrize("head", RIVALS, ids=repr)
def test_without_names_each_says_how_to_get_them(head):
    with pytest.raises(InputError, match="names=True"):
        head.fit(Task(Samples(FEATURES, LABELS), None, 3))


# These classes lie so close that Tip-Adapter's default weight on the labels outweighs the names.
@pytest.mark.parametrize("head", [ZeroShot(), TipAdapter(alpha=2, beta=1), *RIVALS[2:]], ids=repr)
def test_a_class_without_labels_can_still_be_predicted(head):
    assert fit(head, 2).predict(NAMES)[2] == 2


def test_tip_adapter_follows_its_formula():
    cache = np.exp(-5.5 * (1 - cosines(NEW, FEATURES[:7]))) @ np.eye(3)[LABELS[:7]]
    expected = softmax(100 * cosines(NEW, NAMES) + 1.5 * cache, 1)
    np.testing.assert_allclose(fit(TipAdapter(1.5, 5.5), 7).probabilities(NEW), expected, atol=1e-4)


@pytest.mark.parametrize(("count", "beta", "ridge"), [(3, 3, 0.05), (15, 1.5, 0.05), (48, 1.7, 0.1)])
def test_proker_follows_its_formula_with_the_authors_settings(count, beta, ridge):
    labelled = FEATURES[:count]
    gram, across = (np.exp(-beta * (1 - cosines(items, labelled))) for items in (labelled, NEW))
    errors = np.eye(3)[LABELS[:count]] - cosines(labelled, NAMES)
    scores = cosines(NEW, NAMES) + across @ np.linalg.inv(np.eye(count) + gram / ridge) @ errors
    np.testing.assert_allclose(fit(ProKeR(), count).probabilities(NEW), softmax(10 * scores, 1), atol=1e-4)


@pytest.mark.slow
def test_clap_descends_its_loss_as_torch_does():
    import torch
    from torch.nn.functional import cross_entropy, normalize

    names, labelled, new = (normalize(torch.tensor(x).double()) for x in (NAMES, FEATURES[:12], NEW))
    labels = torch.tensor(LABELS[:12])
    zero_shot = (100 * labelled @ names.T).softmax(1)
    penalties = torch.stack([zero_shot[labels == c, c].mean() for c in range(3)])
    weights = names.clone().requires_grad_()
    optimizer = torch.optim.SGD([weights], lr=0.01, momentum=0.9)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 40)
    for _ in range(40):
        optimizer.zero_grad()
        loss = cross_entropy(100 * labelled @ normalize(weights).T, labels)
        (loss + (penalties * (weights - names).square().sum(1)).mean()).backward()
        optimizer.step()
        schedule.step()
    expected = (100 * new @ normalize(weights.detach()).T).softmax(1)
    assert (expected - (100 * new @ names.T).softmax(1)).abs().max() > 0.1
    np.testing.assert_allclose(fit(Clap(40, 0.01), 12).probabilities(NEW), expected, atol=1e-3)
