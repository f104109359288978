"""One tiny trial for each bundled entry, whose numbers golden.json pins under the entry's revision.

`python tests/golden.py` adds the numbers of new entries and revisions. It never changes pinned ones.
"""

import json
import os
import tempfile
from pathlib import Path

import attrs
import made_up
import numpy as np

from dataeff_baselines import Raw
from dataeff_core import Bench, Samples, Task
from dataeff_core.base.digests import fingerprint
from dataeff_core.catalog import Catalog
from dataeff_core.contract.items import as_vectors
from dataeff_core.data.toys import toy_data, toy_samples
from dataeff_core.execution.engines.local import one_thread
from dataeff_omniglot.miniature import toy_alphabets

PINNED = Path(__file__).with_name("golden.json")
SHAPE = (1, 28, 28)
# Short trainings: rounding, which differs between CPUs, grows with every step.
SETTINGS = {
    "cnn1": "(epochs=3, batch_size=8)",
    "cnn2": "(epochs=2, batch_size=8)",
    "mlp": "(epochs=3, batch_size=10)",
    "lenet": "(epochs=2, batch_size=10)",
    "resnet": "(epochs=2, min_steps=0, batch_size=10, width=1, learning_rate=0.003)",
    "clap": "(epochs=5, learning_rate=0.01)",
    "fixmatch": "(threshold=0, ratio=2)",
    "contour": "(copies=200)",
    "backbone": '(model="tiny-model", size=28)',
    "finetune": '(model="tiny-model", epochs=2, min_steps=0, learning_rate=0.001)',
    "sentences": '(model="tiny-model")',
    "joined": "(encoders=[raw, outline], head=kernel)",
    "episodes": "(ways=2, queries=3, episodes=10, imbalance=2)",
    "raw": "(head=graph)",
    "outline": "(head=kernel)",
    "budget-curve": "(rounds=2)",
    "folder": '(path="scans", groups="^(p[0-9]+)_")',
    "medmnist": "(name=blood)",
    "npz": '(path="scans.npz")',
    "table": '(path="plants.csv", groups="plot")',
    "learning-curve": "(validation=2)",
    "one-shot": "(episodes=10)",
    "invariance": "(classes=[0, 2])",
}
POINTS = {
    "learning-curve": {"per_class": 3},
    "fixed-subset": {"size": 10},
    "budget-curve": {"labels": 8},
    "active-curve": {"per_class": 3},
    "standard-curve": {"per_class": 2},
    "standard-active-curve": {"per_class": 2},
    "standard-labels-curve": {"labels": 12},
    "episodes": {"shots": 2},
    "cv-curve": {"size": 12},
    "one-shot": {"alphabets": 4, "characters": 5, "samples": 3},
}


def bundled():
    entries = (entry for of_kind in Catalog().entries.values() for entry in of_kind.values())
    packages = {path.name for path in (Path(__file__).parents[1] / "plugins").iterdir()}
    return {f"{entry.kind} {entry.name}": entry for entry in entries if entry.origin.module in packages}


def write_files():
    for name in ("mnist", "fashion-mnist", "kmnist"):
        made_up.write_idx(f"data/{name}")
    random = np.random.RandomState(0)
    made_up.write_cifar(lambda _: random.bytes(3072))
    made_up.write_omniglot()
    made_up.write_own_files()
    made_up.write_letters()
    made_up.write_tables_and_texts()
    made_up.write_eurosat("EuroSAT_RGB.zip", "EuroSAT_RGB")
    made_up.write_medmnist("blood", (28, 28, 3), 8)


def choose(kind, name):
    return Catalog().choose(kind, name + SETTINGS.get(name, ""))[0]


def of_dataset(dataset):
    data, found = dataset.load(), {}
    for name, split in data.splits().items():
        pixels = as_vectors(split.items).ravel()
        weights = np.random.RandomState(0).randn(3, len(pixels))
        groups = [] if split.groups is None else [str(split.groups.tolist())]
        found[f"{name} labels"] = fingerprint(str(split.images.shape), split.labels, *groups)
        found[f"{name} pixels"] = (weights @ pixels / np.sqrt(len(pixels))).tolist()
    return found | {"classes": ", ".join(data.classes)}


def with_noise(images):
    return (0.8 * images + 50 * np.random.RandomState(0).rand(*images.shape)).astype(np.uint8)


def of_learner(learner, regularizer=None, *, noisy_test=False):
    """Test images of several classes blended, so that many lie near a border and small changes show."""
    if getattr(learner, "needs_class_features", False):
        return of_head_with_names(learner)
    if getattr(learner, "targets", None) == ("number",):
        return of_number_head(learner)
    if getattr(learner, "targets", None) == ("tags",):
        return of_tag_head(learner)
    if "images" not in (inputs := getattr(learner, "inputs", ["images"])):
        return of_learner(Raw(head=learner)) if "vectors" in inputs else of_text_learner(learner)
    digits = choose("dataset", "digits").instance.load()
    # On a blank background, rounding would decide which of equal values a pooling or a ReLU passes.
    labelled = Samples(with_noise(digits.train.images[:60]), digits.train.labels[:60])
    train, validation = labelled.select(slice(30)), labelled.select(slice(30, None))
    blends = digits.test.images[:480].reshape(3, 160, *SHAPE).mean(0).astype(np.uint8)
    test = Samples(with_noise(blends) if noisy_test else blends, digits.test.labels[:160])
    pool = digits.train.images[60:260]
    fitted = Bench(learner, regularizer).fit(train, validation, n_classes=10, unlabelled=pool)
    found = {"predictions": "".join(map(str, fitted.predict(test)))}
    if "log_loss" in (metrics := fitted.score(test)):
        found["log loss"] = [metrics["log_loss"]]
    if hasattr(fitted.model, "features"):  # distances, since the sign of an eigenvector is arbitrary
        features = fitted.features(test.select(slice(7)))
        found["distances"] = np.linalg.norm(features[1:] - features[0], axis=1).tolist()
    return found


def of_head_with_names(head):
    """The mean of a few other digits stands for each class's encoded name."""
    digits = choose("dataset", "digits").instance.load().train
    vectors, labels = np.float32(digits.images[:400].reshape(400, -1) / 255), digits.labels[:400]
    names = np.array([vectors[30:60][labels[30:60] == digit].sum(0) for digit in range(10)]) + 1
    task = Task(
        Samples(vectors[:30], labels[:30]), None, 10, unlabelled=vectors[60:240], class_features=names
    )
    probabilities = head.fit(task).probabilities(vectors[240:])
    return {
        "predictions": "".join(map(str, probabilities.argmax(1))),
        "log loss": [-np.log(probabilities[range(160), labels[240:]]).mean()],
    }


def skewed_numbers():
    """Vectors and labels that are both skewed."""
    random = np.random.RandomState(0)
    normal = random.randn(200, 4)
    labels = np.exp(normal[:, 0] + normal[:, 1] ** 2 / 4 + random.randn(200) / 4)
    return Samples(np.float32(np.c_[np.exp(normal[:, 0]), normal[:, 1:]]), labels)


def of_number_head(head):
    samples = skewed_numbers()
    model = head.fit(Task(samples.select(slice(30)), None, 1, unlabelled=samples.items))
    new = samples.items[-6:]
    return {"numbers": model.predict(new).tolist(), "intervals": model.intervals(new, 0.9).ravel().tolist()}


def of_tag_head(head):
    """An item is the sum of its tags' directions, with noise. Each direction stands for its tag's name."""
    random = np.random.RandomState(0)
    directions, tags = random.randn(4, 12), random.rand(200, 4) < 0.3
    vectors = np.float32(tags @ directions + random.randn(200, 12))
    task = Task(Samples(vectors[:30], tags[:30]), None, 4, unlabelled=vectors, class_features=directions)
    return {"probabilities": head.fit(task).probabilities(vectors[-6:]).ravel().tolist()}


def of_text_learner(learner):
    data = toy_data(3, 6, ())
    fitted = Bench(learner).fit(data.train, unlabelled=toy_samples("pool", 3, 20, ()).items)
    return {
        "predictions": "".join(map(str, fitted.predict(data.test))),
        "log loss": [fitted.score(data.test)["log_loss"]],
    }


def of_regularizer(regularizer):
    return of_learner(choose("learner", "cnn1").instance, regularizer)


def of_selector(selector):
    if getattr(selector, "targets", None) == ("number",):
        bench = Bench(Raw(head="ridge"), selector=selector)
        return {"rows": str(bench.choose(skewed_numbers(), 8, n_classes=1, rounds=2).rows.tolist())}
    pool = choose("dataset", "digits").instance.load().train.select(slice(200))
    bench = Bench(choose("learner", "logistic").instance, selector=selector)
    return {"rows": str(bench.choose(pool, 8, n_classes=10, rounds=2).rows.tolist())}


def of_protocol(protocol, name):
    hard = toy_samples("hard", 3, 20, (1, 8, 8), signal=0.15)
    data = attrs.evolve(toy_data(3, 1, (1, 8, 8)), train=attrs.evolve(hard, groups=np.arange(60) // 4))
    if protocol.cannot_take(data.info()):
        data = toy_alphabets((1, 8, 8))
        noisy = toy_samples("noisy", 20, 20, (1, 8, 8), signal=0.2)
        data = attrs.evolve(data, extras={**data.extras, "evaluation": noisy})
    learner = "cnn1" if getattr(protocol, "needs", None) == "layers" else "nearest-neighbour"
    bench = Bench(choose("learner", learner).instance, seed=3, repeat=1)
    metrics = protocol.run(data, POINTS.get(name, {}), bench)
    return {"draw": bench.tally()["draw"], **{metric: [value] for metric, value in metrics.items()}}


def measure(entry):
    """The key under which the entry is pinned, and its numbers. The files must have been written."""
    if entry.origin.package == "dataeff_pretrained":
        (made_up.write_text_model if entry.name == "sentences" else made_up.write_model)("tiny-model")
    choice = choose(entry.kind, entry.name)
    how = {
        "dataset": of_dataset,
        # `patches` gives one class to all images that lack the training images' noise.
        "learner": lambda learner: of_learner(learner, noisy_test=entry.name == "patches"),
        "regularizer": of_regularizer,
        "selector": of_selector,
        "protocol": lambda protocol: of_protocol(protocol, entry.name),
    }
    defaults = {
        f"default of {field.name}": json.dumps(field.default, default=str)
        for field in attrs.fields(entry.cls)
        if field.default is not attrs.NOTHING and not field.metadata and field.init
    }
    key = f"{entry.kind} {entry.name} r{choice.identity['revision']}"
    return key, defaults | how[entry.kind](choice.instance)


def departures(found, pinned):
    """What differs by more than another CPU's rounding explains. Further numbers are no change."""

    def agrees(name, ours, theirs):
        if name == "predictions":
            return sum(a != b for a, b in zip(ours, theirs, strict=True)) <= 2
        if isinstance(theirs, str) or ours is None:
            return ours == theirs
        return np.allclose(ours, theirs, rtol=0, atol=2e-3 * np.abs(theirs).max())

    return [name for name, value in pinned.items() if not agrees(name, found.get(name), value)]


if __name__ == "__main__":
    pinned = json.loads(PINNED.read_text()) if PINNED.exists() else {}
    with tempfile.TemporaryDirectory() as scratch, one_thread():
        os.chdir(scratch)
        os.environ |= {"DATAEFF_DATA": "data", "DATAEFF_CACHE": "cache"}
        write_files()
        for key, found in map(measure, bundled().values()):
            rounded = {
                k: v if isinstance(v, str) else [float(f"{x:.6g}") for x in v] for k, v in found.items()
            }
            pinned[key] = rounded | pinned.get(key, {})
    lines = (f"{json.dumps(key)}: {json.dumps(pinned[key])}" for key in sorted(pinned))
    PINNED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
