"""`sentences` against the sentence-transformers library itself."""

import json
import sys
from pathlib import Path

import attrs
import numpy as np
import pytest
from conftest import Spy, shell, write
from hypothesis import given, strategies as st
from made_up import write_text_model

from dataeff_core import InputError, Samples, Task
from dataeff_pretrained import Sentences
from dataeff_pretrained.pieces import split_texts

TEXTS = ["my card is lost", "", "top up", "a" * 32, "b" * 33, "two\nlines 🙂 日本語", "c " * 500, "top up"]


def by_library(folder, texts, **settings):
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(str(folder), model_kwargs={"use_kernels": False}).encode(texts, **settings)


@pytest.mark.parametrize(
    ("saved", "prompt"),
    [
        ({}, None),
        ({"pooling": "cls", "prompts": {"q": "ask "}, "default_prompt_name": "q"}, None),
        ({}, "x "),
    ],
)
def test_pooling_and_prompts_are_the_models_own(saved, prompt):
    write_text_model("tiny", **saved)
    found = Sentences("tiny", prompt=prompt, pieces=1).encode(TEXTS, "cpu")
    assert found == pytest.approx(by_library("tiny", TEXTS, prompt=prompt), abs=1e-5)


@pytest.mark.parametrize("kind", ["dense", "static", "plain"])
def test_other_layouts_of_a_model(kind):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer import modules

    write_text_model("tiny")
    model = SentenceTransformer("tiny", model_kwargs={"use_kernels": False})
    if kind == "static":
        model = SentenceTransformer(modules=[modules.StaticEmbedding(model.tokenizer, embedding_dim=8)])
    elif kind == "dense":
        model.extend([modules.Dense(16, 8), modules.Normalize()])
    model.save(kind, create_model_card=False)
    if kind == "plain":
        Path("plain/modules.json").unlink()
    assert Sentences(kind, pieces=1).encode(TEXTS, "cpu") == pytest.approx(by_library(kind, TEXTS), abs=1e-5)


@pytest.mark.parametrize("path", ["", "0_Transformer"])
def test_a_model_that_lacks_a_weight_is_refused(path):
    from safetensors.numpy import load_file, save_file

    for folder in ("whole", "lacking"):
        write_text_model(folder)
        modules = json.loads(Path(folder, "modules.json").read_text())
        modules[0]["path"] = path
        Path(folder, "modules.json").write_text(json.dumps(modules))
        Path(folder, path).mkdir(exist_ok=True)
        for file in list(Path(folder).glob("*.*")):
            if file.name not in ("modules.json", "config_sentence_transformers.json"):
                file.rename(Path(folder, path, file.name))
    weights = load_file(file := Path("lacking", path, "model.safetensors"))
    del weights["encoder.layer.0.output.dense.weight"]
    save_file(weights, file, {"format": "pt"})
    assert Sentences("whole", pieces=1).encode(TEXTS, "cpu") == pytest.approx(
        by_library("whole", TEXTS), abs=1e-5
    )
    with pytest.raises(InputError, match=r"lacks 1 of its weights, such as encoder\.layer\.0\.output"):
        Sentences("lacking").encode(TEXTS, "cpu")


@pytest.mark.slow
def test_the_default_model_gives_the_librarys_embeddings(monkeypatch):
    try:
        folder = Sentences().folder()
    except InputError as error:
        pytest.skip(str(error))
    expected = by_library(folder, TEXTS)
    assert (Sentences(pieces=1).encode(TEXTS, "cpu") * expected).sum(1).min() > 0.9999
    monkeypatch.setenv("DATAEFF_PRECISION", "float32")
    assert Sentences(pieces=1).encode(TEXTS, "cpu") == pytest.approx(expected, abs=1e-5)
    assert Sentences().encode(["half an emoji \ud83d"], "cpu").shape == (1, 384)


@pytest.mark.slow
def test_cut_texts_are_counted_and_cached_features_need_no_heavy_library(caplog):
    write_text_model("counted")
    Sentences("counted", pieces=1).encode(TEXTS, "cpu")
    notice = "2 of 8 texts were cut to 34 tokens. To read more of them, raise pieces=1."
    assert caplog.messages.count(notice) == 1
    program = f"""
        import sys
        from dataeff_pretrained import Sentences
        Sentences("counted", names=True, pieces=1, head="kernel").encode({TEXTS!a}, "cpu")
        print(sys.modules.keys() & {{"torch", "transformers", "sentence_transformers"}})
    """
    done = shell(sys.executable, write("program.py", program))
    assert done.stdout == "set()\n" and done.stderr == notice + "\n"


def test_each_classs_name_is_one_more_example_even_of_a_class_without_labels():
    write_text_model("tiny")
    task = Task(Samples(["abc", "def"], [1, 0], ["p", "p"]), None, 3, classes=("top_up", "fee", "lost card"))
    head = attrs.make_class("Head", {}, (Spy,), class_body={"inputs": ("vectors",)}, frozen=True)()
    learner = Sentences("tiny", names=True, head=head)
    learner.fit(task).predict(task.train.items)
    [seen] = head.tasks
    assert seen.train.labels.tolist() == [1, 0, 0, 1, 2] and len(set(seen.train.groups)) == 4
    assert np.array_equal(
        seen.train.items, learner.encode(["abc", "def", "top up", "fee", "lost card"], "cpu")
    )
    assert learner.uses_class_names and not Sentences("tiny").uses_class_names


def test_a_head_that_reads_class_features_gets_the_descriptions_and_no_further_example():
    write_text_model("tiny")
    traits = {"inputs": ("vectors",), "uses_class_features": True}
    head = attrs.make_class("Head", {}, (Spy,), class_body=traits, frozen=True)()
    task = Task(
        Samples(["abc"], [1]), None, 2, classes=("top_up", "fee"), descriptions=("top_up", "a charge")
    )
    learner = Sentences("tiny", names=True, head=head)
    learner.fit(task).predict(task.train.items)
    [seen] = head.tasks
    expected = by_library("tiny", ["top up", "a charge"], normalize_embeddings=True)
    assert seen.class_features == pytest.approx(expected, abs=1e-5) and len(seen.train) == 1
    assert not learner.needs_labels and Sentences("tiny", head=head).needs_labels
    assert learner.cache_key() == Sentences("tiny").cache_key()
    assert attrs.evolve(learner, **learner.format_1_params).revision == 1 != learner.revision


def test_e5_gets_its_makers_prompt_unless_its_model_was_saved_without(monkeypatch):
    write_text_model(name := "intfloat/e5-small-v2")  # a folder of that name stands in for the hub
    learner = Sentences(name)
    as_saved = attrs.evolve(learner, **learner.format_1_params)
    assert learner.encode(TEXTS[:3], "cpu") == pytest.approx(
        by_library(name, TEXTS[:3], prompt="query: "), abs=1e-5
    )
    assert as_saved.encode(TEXTS, "cpu") == pytest.approx(by_library(name, TEXTS), abs=1e-5)
    assert (learner.revision, as_saved.revision, Sentences(name, prompt="query: ").revision) == (2, 1, 1)


def test_a_long_text_is_the_mean_of_its_pieces_and_keeps_its_start_and_its_end(caplog):
    write_text_model("long")
    start, middle, end = (" ".join(letter * 28) for letter in "abc")
    pieces = by_library("long", [start, middle, end])
    for most, read in ((3, pieces), (2, pieces[[0, 2]])):
        [found] = Sentences("long", pieces=most).encode([f"{start} {middle} {end}"], "cpu")
        direction = read.mean(0) / np.linalg.norm(read.mean(0))
        assert found == pytest.approx(direction * np.linalg.norm(read, axis=1).mean(), abs=1e-5)
        assert ("1 of 1 texts were cut to 68 tokens" in caplog.text) == (most == 2)
    huge = Sentences("long").encode(["a b " * 2_000_000 + "c " * 28], "cpu")
    assert not np.allclose(huge, Sentences("long").encode(["a b " * 2_000_000 + "d " * 28], "cpu"))


@pytest.mark.slow
def test_pieces_lose_no_letter_and_each_fits_the_model():
    from transformers import AutoTokenizer

    write_text_model("tiny")
    tokenizer = AutoTokenizer.from_pretrained("tiny")

    @given(st.lists(st.text("abc日,", min_size=1, max_size=40), max_size=12), st.sampled_from(["", "q: "]))
    def check(words, prompt):
        [pieces] = split_texts([" ".join(words)], tokenizer, prompt, limit=34, most_pieces=99)
        assert "".join(pieces.texts).replace(" ", "") == "".join(words) and not pieces.cut_at
        assert all(len(tokenizer(prompt + piece)["input_ids"]) <= 34 for piece in pieces.texts)

    check()
