"""CPU time and peak memory of reading a table and a folder, at growing sizes."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import attrs
import numpy as np
import pandas as pd
from PIL import Image

from dataeff_core import FrozenLearner, fit
from dataeff_own_data import Folder, Table

SIZES = {"table": (25_000, 50_000, 100_000), "folder": (5000, 10_000, 20_000), "photos": (5000, 20_000)}


def grow_table(root: Path, _: int, count: int) -> None:
    """An identifier, 16 measurements with gaps, two text columns, and labels for half of the rows."""
    random = np.random.RandomState(0)
    numbers = np.where(random.rand(count, 16) < 0.01, np.nan, random.randn(count, 16).round(4))
    frame = pd.DataFrame(numbers).add_prefix("x")
    for name, values in {"soil": list("abcde"), "site": list("pqr"), "label": ["u", "v", "", ""]}.items():
        frame[name] = random.choice(values, count)
    frame.to_csv(root / "table.csv", index_label="id")


def grow_folder(root: Path, start: int, count: int) -> None:
    """Colour JPEGs of 64×64, half of them in a file of labels."""
    random = np.random.RandomState(start)
    for number in range(start, count):
        Image.fromarray(random.randint(256, size=(64, 64, 3), dtype=np.uint8)).save(root / f"{number}.jpg")
    rows = (f"{number},{'uv'[number % 2]}\n" for number in range(count // 2))
    (root / "labels.csv").write_text("file,label\n" + "".join(rows))


def grow_photos(root: Path, start: int, count: int) -> None:
    """Colour JPEGs of 320×240, of which the first 100 are in class folders."""
    random = np.random.RandomState(start)
    for number in range(start, count):
        folder = root / ("uv"[number % 2] if number < 100 else "unlabelled")
        folder.mkdir(exist_ok=True)
        blocks = Image.fromarray(random.randint(256, size=(6, 8, 3), dtype=np.uint8))
        blocks.resize((320, 240), Image.Resampling.NEAREST).save(folder / f"{number}.jpg")


@attrs.frozen
class Glance(FrozenLearner):
    """It wants images of 256 pixels, as a backbone does, and costs nothing itself."""

    def image_side(self) -> int:
        return 256

    def encode(self, images: np.ndarray, device: str) -> np.ndarray:
        return images[:, 0, ::64, ::64].reshape(len(images), -1)


def measure(kind: str, root: Path) -> None:
    """In a process of its own. The second load finds the cache. ru_maxrss is in kB on Linux."""
    dataset = Table(root / "table.csv") if kind == "table" else Folder(root, labels=(root / "labels.csv",))
    before, seconds = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, []
    for _ in range(2):
        started = time.process_time()
        if kind == "photos":
            fit(root, Glance).predict()
        else:
            dataset.load().info()
        seconds.append(time.process_time() - started)
    grown = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024
    print(f"{seconds[0]:.1f} | {seconds[1]:.1f} | {grown:.0f} |")


if __name__ == "__main__":
    if len(sys.argv) == 3:
        sys.exit(measure(sys.argv[1], Path(sys.argv[2])))
    if len(sys.argv) == 5:
        grow = {"table": grow_table, "folder": grow_folder, "photos": grow_photos}[sys.argv[1]]
        sys.exit(grow(Path(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4])))
    print("| input | items | first load, CPU s | cached, CPU s | added memory, MB |\n" + "| --- " * 5 + "|")
    for kind, sizes in SIZES.items():
        with tempfile.TemporaryDirectory() as root, tempfile.TemporaryDirectory() as cache:
            command = [sys.executable, __file__, kind, root]
            for start, count in zip((0, *sizes), sizes, strict=False):
                subprocess.run([*command, str(start), str(count)], check=True)  # a child inherits the peak
                print(f"| {kind} | {count:,} | ", end="", flush=True)
                environment = os.environ | {"DATAEFF_CACHE": cache}
                subprocess.run(command, env=environment, stderr=subprocess.DEVNULL, check=True)
