"""`sentences` against the sentence-transformers library itself."""

import json
import sys
from pathlib import Path

import attrs
import numpy as np
import pytest
from conftest import Spy, shell, write
from made_up import write_text_model

from dataeff_core import InputError, Samples, Task
from dataeff_pretrained import Sentences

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
    found = Sentences("tiny", prompt=prompt).encode(TEXTS, "cpu")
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
    assert Sentences(kind).encode(TEXTS, "cpu") == pytest.approx(by_library(kind, TEXTS), abs=1e-5)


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
    assert Sentences("whole").encode(TEXTS, "cpu") == pytest.approx(by_library("whole", TEXTS), abs=1e-5)
    with pytest.raises(InputError, match=r"lacks 1 of its weights, such as encoder\.layer\.0\.output"):
        Sentences("lacking").encode(TEXTS, "cpu")


@pytest.mark.slow
def test_the_default_model_gives_the_librarys_embeddings():
    try:
        folder = Sentences().folder()
    except InputError as error:
        pytest.skip(str(error))
    assert Sentences().encode(TEXTS, "cpu") == pytest.approx(by_library(folder, TEXTS), abs=1e-5)
    assert Sentences().encode(["half an emoji \ud83d"], "cpu").shape == (1, 384)


def test_cut_texts_are_counted_and_cached_features_need_no_heavy_library(caplog):
    write_text_model("counted")
    Sentences("counted").encode(TEXTS, "cpu")
    notice = "2 of 8 texts were cut at the model's length of 34 tokens."
    assert caplog.messages.count(notice) == 1
    program = f"""
        import sys
        from dataeff_pretrained import Sentences
        Sentences("counted", names=True, head="kernel").encode({TEXTS!a}, "cpu")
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
