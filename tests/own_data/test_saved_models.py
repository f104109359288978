"""A saved model is the model and not the data, and it is a scikit-learn estimator."""

import io
import json
import pickle
import shutil
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, shell, write
from PIL import Image
from test_own_loop import blobs
from test_own_trust import write_bars, write_table
from test_rare_classes import rare_rows

import dataeff_core as dataeff
from dataeff_core import InputError, as_data
from dataeff_heads import Consensus, NearestMean

FORMAT_1, FORMAT_2 = (ROOT / f"tests/models/format-{number}.dataeff" for number in (1, 2))
ROWS = [
    {"Day": "25/03/2024", "price": "1.200,5", "shop": "b"},
    {"Day": "01/02/2024", "price": None, "shop": "a"},
]
HEAD = """
import attrs, numpy as np
from dataeff_core import hookimpl

@attrs.frozen
class Means:
    means: np.ndarray

    def predict(self, new):
        return (new @ self.means.T).argmax(1)

    def state(self):
        return {"means": self.means}

@attrs.frozen
class Noisy:
    inputs, revision = ("vectors",), 1
    noise: float = 0.0

    def fit(self, task):
        x, y = task.train.items, task.train.labels
        means = np.array([x[y == c].mean(0) for c in range(task.n_classes)])
        return Means(means + self.noise * np.random.RandomState(task.seed).randn(*means.shape))

@attrs.frozen
class Kept(Noisy):
    @staticmethod
    def restore(state):
        return Means(state["means"])

@hookimpl
def dataeff_learners():
    return {"noisy": Noisy, "kept": Kept}
"""
REVISED_HEAD = HEAD.replace('",), 1', '",), 2').replace("Means(means +", "Means(-means +")


def rare_table(count):
    x, y = rare_rows(count, share=0.15)
    return pd.DataFrame(x, columns=list("uvwz")).assign(label=np.where(np.arange(count) < 80, y, None))


@pytest.mark.slow
@pytest.mark.parametrize(
    "learner",
    [
        "raw(head=graph)",
        "raw(head=tune(probe, kernel))",
        "logistic",
        "nearest-neighbour",
        pytest.param("mlp(epochs=2)", marks=pytest.mark.slow),
    ],
)
def test_a_saved_model_answers_alike_without_the_training_files(learner, monkeypatch):
    write_bars()
    model = dataeff.fit("folder(path=x, size=8)", learner, out="m.dataeff")
    shutil.move("x/unlabelled", "new"), shutil.rmtree("x")
    if learner.startswith("mlp"):
        monkeypatch.setattr("dataeff_core.nn.trainer.Trainer.step", None)  # it must not train again
    dataeff.load_model("m.dataeff").save("again.dataeff")
    loaded, paths = dataeff.load_model("again.dataeff"), sorted(Path("new").iterdir())
    assert loaded.rows("new") == model.rows("new") and loaded.classes_.tolist() == ["flat", "tall"]
    pictures = list(map(Image.open, paths))
    for given in (paths, list(map(str, paths)), pictures, np.array(pictures)):
        assert loaded.predict(given).tolist() == model.predict("new").tolist()


@pytest.mark.slow
def test_the_default_model_does_not_grow_with_the_pool_and_outlives_its_head(monkeypatch, caplog):
    sizes = []
    for count in (200, 900):
        table = rare_table(count)
        model = dataeff.fit(as_data(table, "label"), out="m.dataeff")
        with np.load("m.dataeff") as arrays:
            sizes.append({name: arrays[name].shape for name in arrays if name != "model"})
    assert sizes[0] == sizes[1] and "but no unlabelled item" in caplog.text
    monkeypatch.setattr(Consensus, "revision", 99, raising=False)
    monkeypatch.setattr(Consensus, "fit", lambda self, task: pytest.fail("It was fitted again."))
    assert dataeff.load_model("m.dataeff").rows(table, precision=0.8) == model.rows(table, precision=0.8)


def test_a_model_of_texts_holds_none():
    texts = [f"{('invoice', 'parcel')[n % 2]} for customer secret{n}" for n in range(20)]
    model = dataeff.fit(as_data(texts, ["ab"[n % 2] if n < 12 else None for n in range(20)]), "tfidf")
    model.save("m.dataeff")
    with zipfile.ZipFile("m.dataeff") as archive:
        content = b"".join(archive.read(name) for name in archive.namelist())
    assert not any("secret".encode(encoding) in content for encoding in ("utf-8", "utf-32-le"))
    new = ["parcel for customer secret5", "", "???", "ขอบคุณมาก", "zzzz qqq"]
    rows = dataeff.load_model("m.dataeff").rows(new)
    assert rows == model.rows(new) and [row["text"] for row in rows] == new
    assert [row["unfamiliar"] for row in rows] == [False, True, True, True, True]


def test_a_strangers_head_is_fitted_again_and_checked(cli):
    write_table(), write("head.py", HEAD)
    method = ["-d", "t.csv", "-l", "raw(head=noisy(noise=2))", "--plugin", "head.py"]
    assert "is made anew from them" in cli("fit", *method, "--out", "m.dataeff").stderr
    command = ["predict", "--model", "m.dataeff", "--on", "t.csv"]
    assert cli(*command, "--plugin", "head.py").stdout == cli("predict", *method, "--on", "t.csv").stdout
    assert "--plugin" in cli(*command, status=2).stderr
    write("head.py", REVISED_HEAD)
    assert "has been revised" in cli(*command, "--plugin", "head.py", status=2).stderr


def test_a_strangers_head_can_keep_its_state():
    write_table(), write("head.py", HEAD)
    model = dataeff.fit("t.csv", "raw(head=kept)", plugins="head.py", out="m.dataeff")
    write("head.py", REVISED_HEAD)
    assert dataeff.load_model("m.dataeff", plugins="head.py").rows("t.csv") == model.rows("t.csv")


def test_a_revised_encoder_is_refused_only_if_its_features_differ(monkeypatch):
    from dataeff_baselines.raw import Raw

    x, labels = blobs(30, 30)
    model = dataeff.fit(as_data(x, labels), "raw", out="m.dataeff")
    monkeypatch.setattr(Raw, "revision", 2, raising=False)
    assert dataeff.load_model("m.dataeff").rows(x) == model.rows(x)
    monkeypatch.setattr(Raw, "encode", lambda self, items, device: 2 * items)
    with pytest.raises(InputError, match="gives other features"):
        dataeff.load_model("m.dataeff")


def test_an_estimator_is_a_learner_and_is_given_again_on_loading():
    from sklearn.naive_bayes import GaussianNB

    x, labels = blobs(30, 30)
    dataeff.fit(as_data(x, labels), GaussianNB(), out="m.dataeff")
    with pytest.raises(InputError, match="learner="):
        dataeff.load_model("m.dataeff")
    found = dataeff.load_model("m.dataeff", learner=GaussianNB()).predict_proba(x)
    assert np.allclose(found, GaussianNB().fit(x, labels).predict_proba(x), atol=1e-4)


def test_a_model_of_format_1_still_answers_as_it_did_and_says_if_its_learner_is_revised(monkeypatch, caplog):
    """It was fitted by raw(head=nearest-mean) on rows whose label says whether they are recent and dear."""
    model = dataeff.load_model(FORMAT_1)
    assert model.predict(ROWS).tolist() == ["new", "old"] and model.predict(ROWS[0]).tolist() == ["new"]
    assert model.predict_proba(ROWS)[:, 0] == pytest.approx([0.986, 0.122], abs=1e-3) and not caplog.text
    monkeypatch.setattr(NearestMean, "revision", 99, raising=False)
    assert dataeff.load_model(FORMAT_1).rows(ROWS) == model.rows(ROWS)
    assert "fitted again with today's" in caplog.text


def test_a_model_of_format_1_says_so_if_uneven_labels_now_change_its_head(monkeypatch, caplog):
    monkeypatch.setattr(NearestMean, "differs_from_format_1", lambda self, labels: True, raising=False)
    assert dataeff.load_model(FORMAT_1).predict(ROWS).tolist() == ["new", "old"]
    assert "fitted again with today's" in caplog.text
    assert Consensus().differs_from_format_1(np.arange(100) < 10)
    assert not Consensus().differs_from_format_1(np.arange(100) % 2)


def test_a_model_of_format_2_still_answers_as_it_did():
    """It was fitted by the default learner on such rows, of which a fifth were recent and dear."""
    rows = dataeff.load_model(FORMAT_2).rows(ROWS, precision=0.8)
    assert [(row["label"], row["sure"]) for row in rows] == [("new", False), ("old", True)]
    assert [row["confidence"] for row in rows] == pytest.approx([0.9979, 0.9731], abs=1e-3)


@pytest.mark.parametrize("sample", [FORMAT_1, FORMAT_2], ids=["1", "2"])
def test_a_damaged_or_newer_file_is_refused_and_nothing_is_unpickled(sample):
    content, right = sample.read_bytes(), dataeff.load_model(sample).rows(ROWS)
    directory = zipfile.ZipFile(io.BytesIO(content)).start_dir
    random = np.random.RandomState(0)
    for place in [*random.randint(directory, size=8), *random.randint(directory, len(content), 12)]:
        Path("m").write_bytes(content[:place] + bytes([content[place] ^ 4]) + content[place + 1 :])
        try:
            assert dataeff.load_model("m").rows(ROWS) == right
        except InputError as error:
            assert "damaged" in str(error)
    arrays = dict(np.load(sample))
    newer = json.dumps(json.loads(arrays["model"].tobytes()) | {"format": 3}).encode()
    for change, message in [
        ({"model": np.frombuffer(newer, "u1")}, "format 3"),
        ({"classes": [sys.exit]}, "pickled"),
    ]:
        np.savez("m.npz", **arrays | change)
        with pytest.raises(InputError, match=message):
            dataeff.load_model("m.npz")


def test_only_the_listed_arrays_are_read_and_none_may_be_missing():
    arrays = dict(np.load(FORMAT_2))
    np.savez("m.npz", **arrays, **{"state.more": [sys.exit]})
    assert dataeff.load_model("m.npz").rows(ROWS) == dataeff.load_model(FORMAT_2).rows(ROWS)
    for name in arrays:
        np.savez("m.npz", **{other: array for other, array in arrays.items() if other != name})
        with pytest.raises(InputError, match="damaged"):
            dataeff.load_model("m.npz")


def test_a_failed_request_to_the_hub_does_not_change_the_learner_that_is_saved(monkeypatch, caplog):
    def too_many_requests(*_):
        raise InputError("The hub answered 429.")

    monkeypatch.setattr("dataeff_pretrained.Sentences.weights_digest", too_many_requests)
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    data = as_data(["my card", "a parcel", "your card", "the parcel", "one card"], [0, 1, 0, 1, None])
    with pytest.raises(InputError, match=r"429.* -l 'tfidf'"):
        dataeff.fit(data, out="m.dataeff")
    assert not Path("m.dataeff").exists()
    assert dataeff.predict(data)[0]["label"] == 0 and "The learner is tfidf" in caplog.text


def test_a_model_is_a_scikit_learn_classifier():
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.frozen import FrozenEstimator
    from sklearn.metrics import get_scorer, roc_auc_score
    from sklearn.model_selection import cross_val_score
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer

    x, y = rare_rows(100, share=0.5)
    model = dataeff.fit(as_data(x, y), "raw")
    assert get_scorer("roc_auc")(model, x, y) == roc_auc_score(y == "yes", model.predict_proba(x)[:, 1])
    assert get_scorer("accuracy")(model, x, y) == model.score(x, y) > 0.75
    frozen = make_pipeline(FunctionTransformer(np.negative), FrozenEstimator(model)).fit(x, y)
    assert frozen.predict(-x).tolist() == model.predict(x).tolist()
    assert CalibratedClassifierCV(FrozenEstimator(model)).fit(x, y).score(x, y) > 0.75
    assert cross_val_score(make_pipeline(FunctionTransformer(), model), x, y, cv=2).mean() > 0.7


@pytest.mark.slow
def test_another_process_unpickles_a_model_and_loads_that_of_a_table_without_torch():
    write_table(), write("head.py", HEAD)
    model = dataeff.fit("t.csv", "raw(head=noisy)", plugins="head.py")
    Path("m.pickle").write_bytes(pickle.dumps(model))
    program = f"""
import pickle, sys
import dataeff_core as dataeff
print(dataeff.load_model({str(FORMAT_2)!r}).rows({ROWS})[0]["label"], "torch" in sys.modules)
print(*pickle.load(open("m.pickle", "rb")).predict())
"""
    assert shell(sys.executable, "-c", program).stdout.split() == ["new", "False", *model.predict()]
