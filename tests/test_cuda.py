"""On a GPU, every network and regularizer repeats itself exactly, and computes what the CPU does."""

import os
import tempfile

import attrs
import made_up
import numpy as np
import pytest
import torch
from conftest import stored

from dataeff_core import Task
from dataeff_core.catalog import Catalog
from dataeff_core.catalog.combining import Combined
from dataeff_core.data.toys import toy_samples
from dataeff_core.nn import exact_float32

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")

GPU = "cuda:0"
CNN, RESNET = "cnn2(epochs=3)", "resnet(epochs=3, min_steps=0, learning_rate=0.003"
FIXMATCH = "fixmatch(threshold=0, ratio=2)"
METHODS = [
    *[(name,) for name in ("higsfa", "higsfa-shrunk", "contour", "patches", RESNET + ")")],
    ('finetune(model="tiny-model", epochs=2, min_steps=0, learning_rate=0.001)',),
    *[(f'backbone(model="tiny-model", head={head})',) for head in ("probe", "kernel", "graph")],
    ("outline(head=graph)",),
    (RESNET + ", optimizer=adamw, warmup=0.3)",),
    ("lenet(epochs=2)", "sed"),
    *[(CNN, name) for name in ("sed", "nmd", "as", "augment")],
    *[(CNN, name) for name in ("crop-flip", "mixup", "label-smoothing", "supcon", FIXMATCH)],
    (RESNET + ")", "crop-flip", "mixup", "label-smoothing", "supcon", "nmd", FIXMATCH),
]


def fitted(method, device, per_class):
    """The features and the answers of a model, for its own training images."""
    os.environ["DATAEFF_CACHE"] = tempfile.mkdtemp(dir=os.getcwd())  # no fit reads another's features
    if "tiny-model" in method[0]:
        made_up.write_model("tiny-model")
    catalog = Catalog()
    learner = catalog.choose("learner", method[0])[0].instance
    parts = [catalog.choose("regularizer", name)[0].instance for name in method[1:]]
    train, pool = (toy_samples(name, 10, per_class, (1, 28, 28)).for_learner() for name in ("train", "pool"))
    task = Task(train, None, 10, device=device, unlabelled=pool.images)
    model = learner.fit(attrs.evolve(task, regularizer=Combined(parts)) if parts else task)
    if method[0].startswith(("cnn", "lenet", "resnet")):
        assert next(model.network.parameters()).device == torch.device(device)
    return model.features(train.images), model.predict(train.images)


@pytest.mark.parametrize("method", METHODS, ids="+".join)
def test_a_gpu_computes_what_the_cpu_does(method):
    (features, answers), (on_gpu, answers_on_gpu) = (fitted(method, device, 2) for device in ("cpu", GPU))
    assert np.linalg.norm(features - on_gpu) < 0.05 * np.linalg.norm(features)
    assert np.mean(answers == answers_on_gpu) >= 0.9


@pytest.mark.parametrize("method", METHODS, ids="+".join)
def test_a_gpu_repeats_itself_to_the_last_bit(method):
    assert np.array_equal(fitted(method, GPU, 20)[0], fitted(method, GPU, 20)[0])


def test_exact_float32_holds_against_a_users_tf32():
    torch.manual_seed(0)
    maps, filters = torch.randn(64, 64, 16, 16, device=GPU), torch.randn(64, 64, 3, 3, device=GPU)

    def products(x, w):
        return torch.conv2d(x, w), x.view(1024, -1) @ x.view(1024, -1).T

    with exact_float32():  # this one undoes the user's settings afterwards
        if hasattr(torch.backends, "fp32_precision"):
            torch.backends.cuda.matmul.fp32_precision = torch.backends.cudnn.conv.fp32_precision = "tf32"
        else:
            torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = True
        with exact_float32():
            found = products(maps, filters)
    for ours, exact in zip(found, products(maps.double(), filters.double()), strict=True):
        assert (ours - exact).norm() < 2e-5 * exact.norm()  # TF32 keeps 10 bits


def test_a_run_on_a_gpu_learns(cli):
    method = ["-l", "resnet(min_steps=300)", "-r", "crop-flip(flip=False)+mixup+supcon+fixmatch"]
    protocol = ["-p", "learning-curve(per_class=10, validation=5, unlabelled=500)", "--repeats", 1]
    cli("run", "-d", "digits", *method, *protocol, "--device", "cuda")
    [record] = stored()
    assert record["metrics"]["accuracy"] > 0.7 and record["n_unlabelled"] == 500
