import sys

import numpy as np
import pytest
import torch
from conftest import shell
from sklearn.linear_model import Ridge

from dataeff_cifar import Cifar10
from dataeff_core import Bench, Samples, Task, check
from dataeff_core.data import toy_samples
from dataeff_mnist import Digits
from dataeff_patches import Patches
from dataeff_patches.encoder import Encoder
from dataeff_patches.mixing import fit_mixture, gram_matrices
from dataeff_patches.model import fit_patches
from dataeff_patches.regression import fit_parts, leave_one_out, regression_system, targets_of
from dataeff_patches.settings import Settings
from dataeff_patches.symmetry import emphasize

DEVICES = [
    "cpu",
    pytest.param("cuda:0", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")),
]


def fit(images, labels, n_classes=2, device="cpu", **settings):
    task = Task(Samples(images.astype(np.float32), labels), None, n_classes, device=device)
    return fit_patches(task, Settings(**settings))


def noise(count, shape=(1, 24, 24), seed=0):
    return np.random.RandomState(seed).rand(count, *shape).astype(np.float32)


def stripes(periods, upright, seed):
    """Noisy gratings of random phase, whose stripes are upright or level."""
    phases = np.random.RandomState(seed).rand(len(periods), 1, 1, 1)
    waves = np.sin(2 * np.pi * (np.arange(24) / np.reshape(periods, (-1, 1, 1, 1)) + phases)) * np.ones(
        (24, 1)
    )
    waves = np.where(np.reshape(upright, (-1, 1, 1, 1)), waves, waves.swapaxes(2, 3))
    return (0.3 + 0.2 * waves + 0.4 * noise(len(periods), seed=seed)).astype(np.float32)


@pytest.mark.slow
def test_it_keeps_the_contract():
    assert {finding.status for finding in check("patches")} == {"passed"}


def test_scoring_encodes_each_test_image_once(monkeypatch):
    train, test = (toy_samples(name, 3, 4, (1, 8, 8)) for name in ("train", "test"))
    fitted, encode, counts = Bench(Patches()).fit(train), Encoder.__call__, []
    monkeypatch.setattr(Encoder, "__call__", lambda self, x: counts.append(len(x)) or encode(self, x))
    assert "log_loss" in fitted.score(test) and sum(counts) == len(test)


def test_listing_it_loads_no_torch():
    shell(
        sys.executable,
        "-c",
        "import sys, dataeff_patches, dataeff_eurosat; assert 'torch' not in sys.modules",
    )


@pytest.mark.parametrize("shape", [(1, 28, 28), (3, 51, 51)])
def test_the_kernels_are_means_over_really_turned_images(shape):
    images = torch.tensor(noise(6, shape))
    encoder = Encoder(images, Settings(), torch.Generator().manual_seed(0))
    blocks = encoder.blocks(encoder(images))
    grams = gram_matrices(blocks, encoder.orders)
    versions = [each.rot90(k, (2, 3)) for k in range(4) for each in (images, images.flip(3))]
    encoded = [encoder.blocks(encoder(version)) for version in versions]
    weights = torch.tensor([0.5, 2.0, 0.1, 1.0])
    for index, block in enumerate(blocks):
        turned = torch.stack([each[index] for each in encoded])
        products = torch.einsum("aijc,sbijc->sab", block, turned)
        anywhere = torch.einsum("aijc,sbklc->ab", block, turned) / (8 * 16)
        expected = torch.stack([products[0], products[:2].mean(0), products.mean(0), anywhere])
        assert torch.allclose(grams[index], expected, atol=5e-3)
        vectors = emphasize(block, encoder.orders[index], weights).flatten(1)
        assert torch.allclose(vectors @ vectors.T, torch.tensordot(weights, grams[index], 1), atol=1e-4)


def test_the_signs_of_the_eigenvectors_change_nothing(monkeypatch):
    images, eigh = torch.tensor(noise(6)), torch.linalg.eigh

    def encoded():
        return Encoder(images, Settings(), torch.Generator().manual_seed(0))(images)

    def with_other_signs(matrix):
        variances, axes = eigh(matrix)
        return variances, axes * (-1) ** torch.arange(len(axes))

    expected = encoded()
    monkeypatch.setattr(torch.linalg, "eigh", with_other_signs)
    assert torch.allclose(encoded(), expected, atol=1e-6)


def test_the_regression_and_its_leave_one_out_scores_match_refitting():
    features, labels = torch.tensor(noise(12, (30,))), torch.tensor([0] * 6 + [1] * 4 + [2] * 2)
    targets, counts = targets_of(labels, 3), labels.bincount()[labels].numpy()
    with_ones, importance = np.c_[features, np.ones(12)], counts.mean() / counts

    def refitted(rows):
        return Ridge(0.3, fit_intercept=False).fit(with_ones[rows], targets[rows].numpy(), importance[rows])

    weights, intercept = fit_parts([(features, labels)], 3, 0.3)
    assert np.allclose(np.c_[weights.T, intercept], refitted(np.arange(12)).coef_, atol=1e-4)
    expected = [refitted(np.delete(np.arange(12), row)).predict(with_ones[[row]])[0] for row in range(12)]
    scores = leave_one_out(regression_system(features @ features.T, labels, 0.3), targets)
    assert np.allclose(scores, expected, atol=1e-3)


@pytest.mark.parametrize(("block", "invariance"), [(0, 3), (2, 0)])
def test_the_mixture_finds_the_one_kernel_that_knows_the_labels(block, invariance):
    labels = torch.arange(90) % 3
    vectors = torch.randn(3, 4, 90, 40, generator=torch.Generator().manual_seed(0))
    vectors[block, invariance, :, :3] += 3 * torch.eye(3)[labels]
    weights = fit_mixture(vectors @ vectors.mT, labels, [1.0, 0.3, 0.3], Settings()).weights
    assert weights[block, invariance] == weights.max() > weights.sum() / 4  # it starts below 1/10


def test_orientation_can_tell_classes_apart_or_be_beside_the_point():
    labels, either = np.arange(16) % 2, np.arange(16) // 2 % 2
    for periods, upright in (([6] * 16, labels), (5 + 3 * labels, either)):
        model = fit(stripes(periods, upright, seed=0), labels)
        assert np.array_equal(model.predict(stripes(periods, upright, seed=1)), labels)


def test_mirror_images_and_flat_colours_can_be_classes():
    labels = np.arange(12) % 2
    ramps = np.where(labels[:, None, None, None], np.arange(24) % 6, 5 - np.arange(24) % 6) / 10
    assert np.array_equal(
        fit(ramps + noise(12) / 4, labels).predict((ramps + noise(12, seed=1) / 4).astype("f4")), labels
    )
    flat = (np.eye(3)[labels] / 2 + noise(12, (3,)) / 5)[:, :, None, None] * np.ones((16, 16))
    assert np.array_equal(fit(flat[:4], labels[:4]).predict(flat.astype("f4")), labels)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("shape", [(1, 1, 1), (3, 5, 9), (2, 33, 27), (4, 70, 120)])
def test_one_example_per_class_of_any_shape_with_a_class_absent(shape, device):
    images = noise(3, shape)
    model = fit(images, [3, 0, 1], n_classes=5, device=device)
    probabilities = model.probabilities(images)
    assert model.predict(images).tolist() == probabilities.argmax(1).tolist() == [3, 0, 1]
    assert np.allclose(probabilities.sum(1), 1) and 0 < probabilities[:, [2, 4]].max() < 0.001


@pytest.mark.parametrize(("images", "labels"), [(np.zeros((4, 3, 8, 8)), [0, 1, 0, 1]), (noise(1), [1])])
def test_blank_images_and_a_single_image_give_finite_answers(images, labels):
    model, queries = fit(images, labels), noise(3, images.shape[1:], seed=1)
    assert np.isfinite(model.probabilities(queries)).all() and np.isfinite(model.features(queries)).all()
    assert set(model.predict(queries)) <= set(labels)


@pytest.mark.slow
@pytest.mark.parametrize("device", DEVICES)
def test_fitting_in_parts_learns_from_all_and_stays_calibrated(device):
    data = Digits().load()
    train, test = data.train.select(slice(240)).for_learner(), data.test.for_learner()
    whole = fit(train.images, train.labels, 10, device).probabilities(test.images)
    parts = fit(train.images, train.labels, 10, device, mixing_images=100, largest_system=80).predict(
        test.images
    )
    accuracy = np.mean(whole.argmax(1) == test.labels)
    assert accuracy > 0.88 and np.mean(parts == test.labels) > accuracy - 0.03
    assert whole.max(1).mean() == pytest.approx(accuracy, abs=0.08)


def test_features_keep_the_inner_products_of_the_kernel():
    images = noise(8)
    model = fit(images, np.arange(8) % 2)
    exact, short = (
        model.embedding.apply(model.embedding.of_grids, torch.tensor(images)),
        model.features(images),
    )
    assert np.allclose(short @ short.T, exact @ exact.T, atol=0.12 * float(exact.square().sum(1).mean()))


@pytest.mark.slow
def test_it_learns_photographs_from_ten_per_class(real_data):
    if Cifar10(1).sources[0].missing():
        pytest.skip("CIFAR-10 is not in DATAEFF_DATA")
    pool = Cifar10(1).load().train
    rows = np.concatenate([np.flatnonzero(pool.labels == label)[:10] for label in range(10)])
    held_out = pool.select(slice(-600, None)).for_learner()
    model = Patches().fit(Task(pool.select(rows).for_learner(), None, 10))
    # Scattering with a linear classifier has 36% (Gauthier et al., 2022).
    assert np.mean(model.predict(held_out.images) == held_out.labels) > 0.4
