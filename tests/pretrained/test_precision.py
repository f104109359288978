"""The rebuilt models against the libraries' own, in both precisions, and how a precision is recorded."""

import numpy as np
import pytest
import torch
import transformers as tf
from conftest import stored
from made_up import write_model, write_text_model

from dataeff_core import InputError
from dataeff_pretrained import Backbone, precision
from dataeff_pretrained.fast_images import speed_up_image_model
from dataeff_pretrained.fast_texts import speed_up_text_model

LAYERS = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 3, "num_attention_heads": 4}
VIT = LAYERS | {"image_size": 32, "patch_size": 8}
STAGES = {"embedding_size": 16, "hidden_sizes": [16, 32], "depths": [2, 2]}
HAS_BFLOAT16 = precision.precision_for(torch.nn.Linear(1000, 1000), "cpu", exact=False) == torch.bfloat16
needs_bfloat16 = pytest.mark.skipif(not HAS_BFLOAT16, reason="the processor has no bfloat16")
both_precisions = pytest.mark.parametrize(
    ("dtype", "error"), [(torch.float32, 1e-5), pytest.param(torch.bfloat16, 0.03, marks=needs_bfloat16)]
)


def disturbed(architecture, settings):
    """A model in which no bias is 0, and no scale 1."""
    torch.manual_seed(0)
    model = architecture(architecture.config_class(**settings)).eval().requires_grad_(False)
    for values in model.state_dict().values():
        if values.is_floating_point():
            values.add_(0.1 * torch.randn_like(values))
    return model


def relative_error(found, expected):
    return float((found - expected).norm() / expected.norm())


@both_precisions
@pytest.mark.parametrize(
    ("architecture", "settings"),
    [
        (tf.Dinov2Model, VIT | {"image_size": 64}),
        (tf.Dinov2Model, VIT | {"qkv_bias": False}),
        (tf.Dinov2Model, VIT | {"use_swiglu_ffn": True}),
        (tf.SiglipVisionModel, VIT),
        (tf.ResNetModel, STAGES),
        (tf.ResNetModel, STAGES | {"layer_type": "basic"}),
        (tf.ViTModel, VIT),
    ],
)
def test_a_rebuilt_image_model_computes_the_same(architecture, settings, dtype, error):
    model = disturbed(architecture, settings)
    pixels = torch.randn(3, 3, 32, 32)
    expected = model(pixels).pooler_output
    speed_up_image_model(model, dtype)
    for count in (1, 3):
        assert relative_error(model(pixels[:count]).pooler_output, expected[:count]) < error


@both_precisions
@pytest.mark.parametrize("family", ["Bert", "Roberta", "XLMRoberta", "MPNet", "Electra"])
def test_a_rebuilt_text_model_computes_the_same_whatever_the_padding(family, dtype, error):
    from sentence_transformers import SentenceTransformer

    write_text_model("tiny")
    disturbed(getattr(tf, f"{family}Model"), LAYERS | {"vocab_size": 80}).save_pretrained("tiny")
    model = SentenceTransformer("tiny", model_kwargs={"use_kernels": False}).requires_grad_(False)
    texts = ["", "my card is lost", "a" * 14, "b c" * 20, "top up"]
    expected = model.encode(texts, convert_to_tensor=True)
    speed_up_text_model(model, dtype)
    for batch_size in (1, 5):
        assert (
            relative_error(model.encode(texts, batch_size=batch_size, convert_to_tensor=True), expected)
            < error
        )


@needs_bfloat16
def test_the_precision_is_recorded_also_from_the_cache_and_float32_is_never_served_less(cli, monkeypatch):
    monkeypatch.setattr(precision, "_FEWEST_WEIGHTS", 0)
    write_model("halved", seed=7)
    records = []
    for number, asked in enumerate(["", "float32", ""]):
        monkeypatch.setenv("DATAEFF_PRECISION", asked)
        trial = ["-d", "digits", "-l", "backbone(model=halved)", "-p", "learning-curve(per_class=2)"]
        cli("run", *trial, "--registry", f"{number}.json")
        records += stored(f"{number}.json")
    assert [record["provenance"]["precision"] for record in records] == ["bfloat16", "float32", "bfloat16"]
    assert len({record["id"] for record in records}) == 1
    assert records[0]["metrics"] == records[2]["metrics"] != records[1]["metrics"]


def test_an_unknown_precision_is_refused(monkeypatch):
    write_model("tiny")
    monkeypatch.setenv("DATAEFF_PRECISION", "int8")
    with pytest.raises(InputError, match="Set it to float32"):
        Backbone("tiny").encode(np.zeros((1, 3, 28, 28), np.float32), "cpu")
