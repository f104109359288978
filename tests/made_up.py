"""Small made-up files in the publishers' formats. Each writer fills `data/`, or the folder given."""

import gzip
import io
import json
import shutil
import string
import tarfile
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image


def write_idx(folder, zipped=True, seed=0):
    random = np.random.RandomState(seed)
    Path(folder).mkdir(parents=True, exist_ok=True)
    arrays = {}
    for split, count in (("train", 120), ("t10k", 20)):
        images = random.randint(256, size=(count, 28, 28)) * (random.rand(count, 28, 28) < 0.3)
        for name, array in (
            (f"{split}-images-idx3", images),
            (f"{split}-labels-idx1", np.arange(count) % 10),
        ):
            header = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes()
            data = header + array.astype("u1").tobytes()
            Path(folder, name + ("-ubyte.gz" if zipped else "-ubyte")).write_bytes(
                gzip.compress(data) if zipped else data
            )
            arrays[name] = array
    return arrays


def write_cifar(pixels=lambda batch: bytes([30 * batch] * 1024 + [3] * 1024 + [0] * 1024)):
    """By default each picture is one colour: the batch's number in red, so its grey tells its origin."""
    Path("data/cifar10").mkdir(parents=True)
    with tarfile.open("data/cifar10/cifar-10-binary.tar.gz", "w:gz") as archive:
        for number, name in enumerate([*(f"data_batch_{n}" for n in range(1, 6)), "test_batch"], 1):
            data = b"".join(bytes([label]) + pixels(number) for label in range(10))
            member = tarfile.TarInfo(f"cifar-10-batches-bin/{name}.bin")
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))


def picture(pixels, format="PNG"):
    Image.fromarray(pixels).save(file := io.BytesIO(), format)
    return file.getvalue()


def write_omniglot():
    random = np.random.RandomState(0)
    Path("data/omniglot").mkdir(parents=True)
    names = {
        f"images_{split}": [f"images_{split}/A/character0{c}/{n:02}.png" for c in (1, 2) for n in range(20)]
        for split in ("background", "evaluation")
    }
    pairs = [(f"run01/test/item{n:02}.png", f"run01/training/class{7 * n % 20:02}.png") for n in range(20)]
    names["all_runs"] = [name for pair in pairs for name in pair]
    for archive_name, members in names.items():
        with zipfile.ZipFile(f"data/omniglot/{archive_name}.zip", "w") as archive:
            for name in members:
                archive.writestr(name, picture(random.rand(105, 105) > 0.2))
            if archive_name == "all_runs":
                archive.writestr("run01/class_labels.txt", "\n".join(map(" ".join, pairs)))


def write_own_files():
    """BMP, since a folder is ordered by its files' bytes, and PNG's depend on the compressor."""
    random = np.random.RandomState(0)
    for number in range(24):
        Path(f"scans/{'ab'[number % 2]}").mkdir(parents=True, exist_ok=True)
        pixels = random.randint(256, size=(40, 50, 3), dtype=np.uint8)
        Path(f"scans/{'ab'[number % 2]}/p{number // 4}_{number}.bmp").write_bytes(picture(pixels, "BMP"))
    np.savez("scans.npz", x_train=random.rand(24, 9, 8, 3), y_train=np.arange(24) % 3)
    rows = (f"{n},p{n // 2},{n * 0.37 if n % 7 else ''},{'xyz'[n % 3]},{'ab'[n % 2]}" for n in range(24))
    Path("plants.csv").write_text("\n".join(["id,plot,height,soil,label", *rows]))


def write_letters(count=20_000):
    Path("data/letter").mkdir(parents=True, exist_ok=True)
    rows = (f"{chr(65 + n % 26)}{f',{n % 16}' * 15},{n // 2000}\n" for n in range(count))
    Path("data/letter/letter-recognition.data").write_text("".join(rows))


def write_tables():
    """Adult, Car and Heart, with 48 rows each. The first cell is the row's number."""
    for name, header, cells, labels in (
        ("adult/adult.data", "", 15, [" <=50K", " >50K"]),
        ("car/car.data", "", 7, ["unacc", "acc", "good", "vgood"]),
        ("heart/heart.csv", ",".join("abcdefghijkl") + "\n", 12, ["0", "1"]),
    ):
        Path("data", name).parent.mkdir(parents=True, exist_ok=True)
        rows = (
            f"{n}{f',{n % 5}' * (cells - 3)},{'xy?'[n % 3]},{labels[n % len(labels)]}\n" for n in range(48)
        )
        Path("data", name).write_text(header + "".join(rows))


def write_texts():
    """The five sets of texts. A text's last word tells its class, and one test text is in the pool too."""

    def pairs(labels, start, count):
        return [
            (f"Café {n}, of kind {n % len(labels)}", labels[n % len(labels)]) for n in range(start, count)
        ]

    def lines(form, labels, start=0, count=25):
        return "".join(form.format(text, label) + "\n" for text, label in pairs(labels, start, count))

    intents, kinds = ["Card_arrival", "top_up?"], ["HUM:ind", "LOC:city", "NUM:date"]
    requests = {"train": (0, 25), "test": (24, 36), "val": (36, 42)}
    requests = {key: pairs(intents, *span) for key, span in requests.items()}
    files = {
        "banking77/train.csv": "text,category\n" + lines('"{0}",{1}', intents),
        "banking77/test.csv": "text,category\n" + lines('"{0}",{1}', intents, 24, 36),
        "clinc150/data_full.json": json.dumps(requests | {"oos_test": pairs(["oos"], 42, 45)}),
        "trec/train_5500.label": lines("{1} {0}", kinds),
        "trec/TREC_10.label": lines("{1} {0}", kinds, 24, 36),
        "sst2/stsa.binary.train": lines("{1} {0}", "01"),
        "sst2/stsa.binary.test": lines("{1} {0}", "01", 24, 36),
        "ag-news/test.csv": lines('"{1}","It #39;s\\news","{0}"', "1234", 0, 40),
    }
    for name, text in files.items():
        Path("data", name).parent.mkdir(parents=True, exist_ok=True)
        Path("data", name).write_text(text, "latin-1" if "trec" in name else "utf-8")


def write_numbers():
    """The five sets of numbers. A row starts with its number, which is twice its label. Row 0 repeats."""
    for name, separator, header, cells in (
        ("concrete/Concrete_Data.csv", ";", True, 9),
        ("wine-quality/winequality-red.csv", ";", True, 12),
        ("abalone/abalone.data", ",", False, 9),
        ("airfoil/airfoil_self_noise.dat", "\t", True, 6),
    ):
        rows = [list("abcdefghijkl"[:cells])] if header else []
        rows += [[n, *[n % 5] * (cells - 2), n / 2] for n in [*range(30), 0]]
        Path("data", name).parent.mkdir(parents=True, exist_ok=True)
        Path("data", name).write_text("".join(separator.join(map(str, row)) + "\n" for row in rows))
    sentences = [f"{n},{('train', 'test', 'dev')[n % 3]},{n / 2},3,3,Line {n}." for n in range(30)]
    sentences += ["30,train,15,3,3,None", "31,train,0.5,3,3,line 1"]
    Path("data/emobank").mkdir(exist_ok=True)
    Path("data/emobank/emobank.csv").write_text("\n".join(["id,split,V,A,D,text", *sentences, ""]))


def write_tags():
    """The three sets of tags. A text names its tags, and the first training text is also a test text."""
    intents = {name: {"description": f"is the intent to ask about {name}s?"} for name in ("card", "new_pin")}
    for domain in ("banking", "hotels"):
        Path("data/nlupp", domain).mkdir(parents=True, exist_ok=True)
        for fold in range(20):
            requests = [
                {"text": f"card {fold % 19}" + "!" * (fold == 19), "intents": ["card"]},
                {"text": f"card and new pin {fold}", "intents": ["new_pin", "card"]},
                {"text": f"hello {fold}"},
            ]
            Path("data/nlupp", domain, f"fold{fold}.json").write_text(json.dumps(requests))
    Path("data/nlupp/ontology.json").write_text(json.dumps({"intents": intents}))

    Path("data/goemotions").mkdir(exist_ok=True)
    Path("data/goemotions/labels.txt").write_text("joy\nanger")
    for split, first in (("train", 0), ("test", 9)):
        lines = [f'joy {n}\t0\ta\n"anger and joy {n}\t1,0\tb\n' for n in range(first, first + 10)]
        Path("data/goemotions", f"{split}.tsv").write_text("".join(lines))


def write_tables_and_texts():
    write_tables()
    write_numbers()
    write_tags()
    write_texts()


def jpeg(red, green, side=64):
    stream = io.BytesIO()
    Image.new("RGB", (side, side), (red, green, 0)).save(stream, "JPEG", quality=95)
    return stream.getvalue()


def write_eurosat(name, top, count=400, changes=()):
    """Red tells a tile's class, and green whether its number is above 250."""
    tiles = {}
    for label, kind in enumerate(EUROSAT_CLASSES):
        early, late = jpeg(20 * label, 0), jpeg(20 * label, 200)
        tiles |= {f"{kind}/{kind}_{n}.jpg": early if n <= 250 else late for n in range(count, 0, -1)}
    shutil.rmtree("data/eurosat", ignore_errors=True)
    Path("data/eurosat").mkdir(parents=True)
    with zipfile.ZipFile(f"data/eurosat/{name}", "w") as archive:
        for tile, data in (tiles | dict(changes)).items():
            archive.writestr(f"{top}/{tile}", data)
    return Path("data/eurosat", name)


EUROSAT_CLASSES = [
    *("AnnualCrop", "Forest", "HerbaceousVegetation", "Highway", "Industrial"),
    *("Pasture", "PermanentCrop", "Residential", "River", "SeaLake"),
]


def write_medmnist(name, shape, n_classes, **changes):
    random, arrays = np.random.RandomState(0), {}
    for split, count in (("train", 20), ("val", 6), ("test", 10)):
        arrays[f"{split}_images"] = random.randint(256, size=(count, *shape), dtype=np.uint8)
        arrays[f"{split}_labels"] = np.arange(count)[:, None] % n_classes
    Path("data/medmnist").mkdir(parents=True, exist_ok=True)
    np.savez(
        f"data/medmnist/{name}mnist.npz", **{k: v for k, v in (arrays | changes).items() if v is not None}
    )
    return arrays


def write_model(folder, seed=0):
    """A tiny DINOv2 with random weights, as the hub stores one."""
    import torch
    from transformers import Dinov2Config, Dinov2Model

    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "image_size": 28}
    model, random = Dinov2Model(Dinov2Config(**sizes)), np.random.RandomState(seed)
    with torch.no_grad():
        for name, weights in model.named_parameters():
            weights.copy_(
                torch.tensor(0.1 * random.randn(*weights.shape) + ("norm" in name and "weight" in name))
            )
    model.save_pretrained(folder)
    settings = {"size": {"height": 28, "width": 28}, "image_mean": [0.4] * 3, "image_std": [0.3] * 3}
    Path(folder, "preprocessor_config.json").write_text(json.dumps(settings))


def write_text_model(folder, seed=0, pooling="mean", **settings):
    """A tiny BERT with random weights that reads 32 letters, as sentence-transformers stores one."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    letters = string.ascii_lowercase + string.digits
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{letter}" for letter in letters)]
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    model, random = BertModel(BertConfig(vocab_size=len(words), **sizes)), np.random.RandomState(seed)
    with torch.no_grad():
        for name, weights in model.named_parameters():
            scale = 1 if "word_embeddings" in name else 0.1
            weights.copy_(torch.tensor(scale * random.randn(*weights.shape) + ("Norm.weight" in name)))
    model.save_pretrained(folder)
    BertTokenizer({word: number for number, word in enumerate(words)}).save_pretrained(folder)
    modules = [("", "Transformer"), ("1_Pooling", "Pooling")]
    files = {
        "modules.json": [
            {"idx": n, "name": str(n), "path": path, "type": f"sentence_transformers.models.{kind}"}
            for n, (path, kind) in enumerate(modules)
        ],
        "sentence_bert_config.json": {"max_seq_length": 34},
        "config_sentence_transformers.json": settings,
        "1_Pooling/config.json": {"embedding_dimension": 16, "pooling_mode": pooling},
    }
    for name, content in files.items():
        Path(folder, name).parent.mkdir(exist_ok=True)
        Path(folder, name).write_text(json.dumps(content))
