"""`backbone` and `finetune` against transformers itself, on a tiny random model of each family."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers as tf
from hypothesis import given, strategies as st
from made_up import write_model, write_text_model
from PIL import Image

from dataeff_core import Bench, InputError, Task
from dataeff_core.data import fingerprint, stamped_digest, toy_samples
from dataeff_pretrained import Backbone, Finetune
from dataeff_pretrained.preprocessing import OnDevice, by_library

IMAGES = toy_samples("x", 2, 1, (3, 20, 27)).images
LAYER = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
VIT = LAYER | {"image_size": 32, "patch_size": 8}
TOWERS = {
    "vision_config": VIT,
    "text_config": LAYER | {"vocab_size": 80, "eos_token_id": 3, "max_position_embeddings": 32},
}
STAGES = {"hidden_sizes": [8, 16], "depths": [1, 1]}
SWIN = {"image_size": 32, "embed_dim": 8, "depths": [2, 2], "num_heads": [1, 2], "window_size": 4}
SQUARE = {"size": {"height": 32, "width": 32}}
CROP = {"size": {"shortest_edge": 36}, "crop_size": {"height": 32, "width": 32}}
EDGE = {"size": {"shortest_edge": 32}}


def classifier_input(model, inputs):
    seen = []
    linear = [module for module in model.modules() if isinstance(module, torch.nn.Linear)][-1]
    head = getattr(model, "classifier", linear)
    head.register_forward_pre_hook(lambda _, given: seen.append(given[0]))
    model(**inputs)
    return seen[0]


def image_features(model, inputs):
    return model.get_image_features(**inputs).pooler_output


def unmasked_class_token(model, inputs):
    model.config.mask_ratio = 0.0
    return model.vit(**inputs).last_hidden_state[:, 0]


# The model's class and settings, its processor's, and the makers' embedding.
FAMILIES = {
    "dinov2": ("Dinov2Model", VIT, "Bit", CROP, lambda m, x: m(**x).pooler_output),
    "vit": ("ViTForImageClassification", VIT, "ViT", SQUARE, classifier_input),
    "deit": (
        *("DeiTForImageClassification", VIT, "DeiT"),
        *(CROP | {"size": {"height": 36, "width": 36}}, classifier_input),
    ),
    "resnet": ("ResNetForImageClassification", STAGES, "ConvNext", EDGE, classifier_input),
    "convnext": (
        *("ConvNextForImageClassification", STAGES | {"num_stages": 2}),
        *("ConvNext", EDGE, classifier_input),
    ),
    "beit": ("BeitForImageClassification", VIT, "Beit", SQUARE, classifier_input),
    "swin": ("SwinForImageClassification", SWIN, "ViT", SQUARE, classifier_input),
    "swinv2": ("Swinv2ForImageClassification", SWIN, "ViT", SQUARE, classifier_input),
    "ijepa": ("IJepaForImageClassification", VIT, "ViT", SQUARE, classifier_input),
    "mae": (
        *("ViTMAEForPreTraining", VIT | {"decoder_hidden_size": 16, "decoder_num_hidden_layers": 1}),
        *("ViT", SQUARE, unmasked_class_token),
    ),
    "clip": ("CLIPModel", TOWERS | {"projection_dim": 12}, "CLIP", CROP, image_features),
    "clip-tower": ("CLIPVisionModelWithProjection", VIT, "CLIP", CROP, lambda m, x: m(**x).image_embeds),
    "siglip": ("SiglipModel", TOWERS, "Siglip", SQUARE, image_features),
    "siglip-tower": ("SiglipVisionModel", VIT, "Siglip", SQUARE, lambda m, x: m(**x).pooler_output),
    "siglip2": (
        *("Siglip2Model", TOWERS | {"vision_config": LAYER | {"patch_size": 8, "num_patches": 16}}),
        *("Siglip2", {"patch_size": 8, "max_num_patches": 16}, image_features),
    ),
    "mobilevit": (
        *("MobileViTForImageClassification", {"hidden_sizes": [8] * 3, "neck_hidden_sizes": [8] * 7}),
        *("MobileViT", CROP, classifier_input),
    ),
    "efficientnet": (
        "EfficientNetForImageClassification",
        {"width_coefficient": 0.1, "depth_coefficient": 0.1, "hidden_dim": 128},
        *("EfficientNet", SQUARE | {"rescale_offset": True}, classifier_input),
    ),
    "levit": (
        "LevitForImageClassification",
        {"image_size": 32, "hidden_sizes": [16] * 3, "num_attention_heads": [2] * 3, "depths": [1] * 3},
        *("Levit", CROP | EDGE, classifier_input),
    ),
}


def write_family(name):
    """Every weight is disturbed, so that no norm is the identity. Batch norms see the images once."""
    architecture, settings, processor, processing, _ = FAMILIES[name]
    torch.manual_seed(0)
    model = getattr(tf, architecture)(getattr(tf, architecture).config_class(**settings))
    processor = getattr(tf, f"{processor}ImageProcessorPil")(**processing)
    with torch.no_grad():
        for key, weights in model.named_parameters():
            is_fixed = name == "mae" and "position" in key
            weights.add_(0 if is_fixed else 0.2 * torch.randn_like(weights))
        if norms := [module for module in model.modules() if "BatchNorm" in type(module).__name__]:
            for norm in norms:
                norm.reset_parameters()
                norm.momentum = 1.0
            model(**processor(pictures(toy_samples("y", 4, 4, (3, 20, 27)).images), return_tensors="pt"))
    model.save_pretrained(name)
    processor.save_pretrained(name)
    return model.eval(), processor


def pictures(images):
    return [Image.fromarray(image.transpose(1, 2, 0)) for image in images]


def encode(images=IMAGES, **settings):
    return Backbone(**settings).encode(images.astype(np.float32) / 255, "cpu")


def assert_close(found, expected, share):
    """The error is measured against the distance between two images' features."""
    assert np.linalg.norm(found - expected) < share * np.linalg.norm(expected[0] - expected[1])


@pytest.mark.parametrize("name", FAMILIES)
def test_each_family_gives_its_makers_embedding_at_its_own_size_and_works_at_another(name):
    model, processor = write_family(name)
    with torch.no_grad():
        expected = FAMILIES[name][-1](model, processor(pictures(IMAGES), return_tensors="pt"))
    found = encode(model=name)
    assert_close(found, expected.flatten(1).numpy(), 0.03 if OnDevice.like(processor) else 1e-3)
    assert np.array_equal(found, encode(model=name))
    if name in ("levit", "siglip2"):
        with pytest.raises(InputError, match="only images of its own size"):
            Backbone(name, 48).weights_digest(False)
    elif name == "efficientnet":
        with pytest.raises(InputError, match="cannot take images of 16 pixels"):
            encode(model=name, size=16)
    else:
        assert all(encode(IMAGES[:, :1], model=name, size=size).shape == found.shape for size in (16, 50))


@pytest.mark.slow
@given(
    family=st.sampled_from(["Bit", "ViT", "ConvNext"]),
    shape=st.tuples(st.sampled_from([1, 3]), st.integers(4, 70), st.integers(4, 70)),
    side=st.sampled_from([16, 33, 56, 384]),
    resample=st.sampled_from([2, 3]),
)
def test_the_fast_path_gives_the_librarys_pixels_to_rounding(family, shape, side, resample):
    sizes = {
        "Bit": {"size": {"shortest_edge": side + 5}, "crop_size": {"height": side, "width": side}},
        "ViT": {"size": {"height": side, "width": side + 3}},
        "ConvNext": {"size": {"shortest_edge": side}},
    }
    processor = getattr(tf, f"{family}ImageProcessorPil")(**sizes[family], resample=resample)
    images = torch.tensor(np.random.RandomState(0).randint(256, size=(1, *shape)) / 255).float()
    fast, slow = OnDevice.like(processor)(images), by_library(processor, images)
    levels = (fast["pixel_values"] - slow["pixel_values"]).abs() * 255 * min(processor.image_std)
    assert levels.max() < 2.01 and levels.mean() < 0.25


@pytest.mark.slow
@pytest.mark.parametrize(
    "model", ["facebook/dinov2-small", "microsoft/resnet-50", "google/vit-base-patch16-224"]
)
def test_a_real_models_features_are_the_librarys_and_its_digest_is_that_of_its_three_files(
    model, monkeypatch
):
    monkeypatch.setenv("DATAEFF_PRECISION", "float32")
    try:
        folder = Backbone(model).folder()
    except InputError as error:
        pytest.skip(str(error))
    inputs = tf.AutoImageProcessor.from_pretrained(folder)(pictures(IMAGES), return_tensors="pt")
    with torch.no_grad():
        output = tf.AutoModel.from_pretrained(folder, use_kernels=False)(**inputs)
    expected = output.last_hidden_state[:, 0] if "vit" in model else output.pooler_output
    assert_close(encode(model=model), expected.flatten(1).numpy(), 0.03)
    files = [folder / name for name in ("config.json", "preprocessor_config.json", "model.safetensors")]
    assert Backbone(model).weights_digest(False) == fingerprint(*map(stamped_digest, files))


def test_a_size_is_rounded_up_to_whole_patches_and_what_was_read_wrongly_is_run_again():
    write_model("tiny")
    assert np.array_equal(encode(model="tiny", size=27), encode(model="tiny", size=28))
    own, whole, rounded = (Backbone("tiny", size).weights_digest(False) for size in (None, 28, 27))
    assert own == whole != rounded
    write_family("beit")
    files = [Path("beit", name) for name in ("config.json", "preprocessor_config.json", "model.safetensors")]
    assert Backbone("beit").weights_digest(False) != fingerprint(*map(stamped_digest, files))


def test_the_processors_settings_may_be_nested_in_processor_config():
    write_family("clip")
    expected, plain = encode(model="clip"), Path("clip/preprocessor_config.json")
    Path("clip/processor_config.json").write_text(
        json.dumps({"image_processor": json.loads(plain.read_text())})
    )
    plain.unlink()
    assert np.array_equal(encode(model="clip"), expected)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "n_classes"), [("dinov2", 2), ("clip", 3)])
def test_finetune_starts_as_the_probe_and_improves_on_it(name, n_classes):
    write_family(name)
    train, test = (toy_samples(split, n_classes, 8, (1, 28, 28), signal=0.1) for split in ("train", "test"))
    learners = Backbone(name), Finetune(name, None, 1, 0, 16, 1e-12), Finetune(name, None, 1, 20, 24, 1e-3)
    probe, unmoved, trained = (Bench(learner).fit(train) for learner in learners)
    assert unmoved.classify(test.images)[1] == pytest.approx(probe.classify(test.images)[1], abs=1e-3)
    assert trained.score(train)["log_loss"] < probe.score(train)["log_loss"] / 2


@pytest.mark.parametrize("name", ["clip", "siglip"])
def test_zero_shot_scores_are_the_librarys_logits_and_names_share_the_images_cache(name):
    model, processor = write_family(name)
    write_text_model("letters")
    for file in Path("letters").glob("tokenizer*"):
        shutil.copy(file, name)
    train = toy_samples("x", 2, 1, (3, 20, 27)).for_learner()
    task = Task(train, None, 2, classes=("sea_lion", "x"), descriptions=("sea_lion", "A barn"))
    seen = Backbone(name, names=True).fit(task).task

    tokenizer = tf.AutoTokenizer.from_pretrained(name)
    tokens = tokenizer(
        ["a photo of a sea lion.", "a barn"], padding="max_length", max_length=32, return_tensors="pt"
    )
    with torch.no_grad():
        output = model(tokens["input_ids"], **processor(pictures(IMAGES), return_tensors="pt"))
    cosines = (
        seen.train.items @ seen.class_features.T / np.linalg.norm(seen.train.items, axis=1, keepdims=True)
    )
    assert cosines == pytest.approx((output.image_embeds @ output.text_embeds.T).numpy(), abs=1e-4)
    assert Backbone(name, names=True).cache_key() == Backbone(name).cache_key()
    assert Backbone(name).fit(task).task.class_features is None
    assert not Backbone(name, head="consensus").uses_class_names


def test_names_are_refused_for_a_model_without_a_text_tower():
    write_model("tiny")
    with pytest.raises(InputError, match="cannot embed the classes' names"):
        Backbone("tiny", names=True).weights_digest(False)


@pytest.mark.parametrize(
    ("name", "size", "side"),
    [("dinov2", None, 36), ("dinov2", 64, 72), ("vit", 50, 56), ("resnet", None, 36)],
)
def test_a_model_asks_for_images_of_the_side_that_it_crops_from(name, size, side):
    write_family(name)
    assert Backbone(name, size).image_side() == side
