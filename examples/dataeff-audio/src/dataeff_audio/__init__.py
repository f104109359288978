"""A new kind of item for dataeff: spoken digits, and an encoder for sounds."""

import io
import wave
import zipfile
from pathlib import Path
from typing import ClassVar

import attrs
import numpy as np

from dataeff_core import Array, Data, FrozenLearner, InputError, Samples, hookimpl
from dataeff_core.data import data_folder

RATE = 8000
_WINDOW, _HOP = 256, 80
_DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def _read(content: bytes) -> Array:
    with wave.open(io.BytesIO(content)) as file:
        return np.frombuffer(file.readframes(file.getnframes()), "<i2") / np.float32(2**15)


@attrs.frozen
class SpokenDigits:
    """The Free Spoken Digit Dataset (Jackson et al.; CC BY-SA 4.0). Takes 0 to 4 are the test set."""

    def load(self) -> Data:
        if not (path := data_folder() / "fsdd" / "recordings.zip").is_file():
            raise InputError(f"Zip the recordings of Jakobovski/free-spoken-digit-dataset as {path}.")
        with zipfile.ZipFile(path) as archive:
            names = sorted(name for name in archive.namelist() if Path(name).match("?_*_*.wav"))
            sounds = [_read(archive.read(name)) for name in names]
        digits, _, takes = zip(*(Path(name).stem.split("_") for name in names), strict=True)
        samples, is_test = Samples(sounds, np.array(digits, int)), np.array(takes, int) < 5
        return Data(_DIGITS, samples.select(~is_test), samples.select(is_test), inputs="sounds")

    def miniature(self) -> Data:
        """Tones of three pitches under noise, on which `check` tries learners for sounds."""
        random, labels = np.random.RandomState(0), np.arange(48) % 3
        times = [np.arange(random.randint(2000, 4000)) / RATE for _ in labels]
        tones = [
            np.sin(2000 * (1 + c) * t) + random.randn(len(t)) for c, t in zip(labels, times, strict=True)
        ]
        train, test = Samples(tones[:24], labels[:24]), Samples(tones[24:], labels[24:])
        return Data(("low", "middle", "high"), train, test, inputs="sounds")


@attrs.frozen
class LogMel(FrozenLearner):
    """A sound's log energies in mel `bands`, averaged over `parts` in time."""

    inputs: ClassVar[tuple[str, ...]] = ("sounds",)

    bands: int = 24
    parts: int = 6

    def encode(self, items: Array, device: str) -> Array:
        mels = np.log1p(np.fft.rfftfreq(_WINDOW, 1 / RATE) / 700)
        places = mels / mels[-1] * (self.bands + 1)
        triangles = np.maximum(0, 1 - abs(places[:, None] - np.arange(1, self.bands + 1)))
        return np.stack([self._summary(sound, triangles) for sound in items])

    def _summary(self, sound: Array, triangles: Array) -> Array:
        frames = np.lib.stride_tricks.sliding_window_view(np.pad(sound, _WINDOW), _WINDOW)[::_HOP]
        energies = abs(np.fft.rfft(frames * np.hanning(_WINDOW))) ** 2 @ triangles + 1e-12
        logs = np.log(energies + 1e-5 * energies.max())
        # Time runs by loudness, so that silence and the pace of speech count little.
        loudness = energies.sum(1) ** 0.3
        time = (loudness.cumsum() - loudness / 2) / loudness.sum() * self.parts - 0.5
        weights = np.exp(-2 * (time - np.arange(self.parts)[:, None]) ** 2) * loudness
        summary = weights @ logs / weights.sum(1, keepdims=True)
        return (summary - summary.mean(0) / 2 - summary.mean() / 2).ravel()


@hookimpl
def dataeff_datasets() -> dict[str, type]:
    return {"spoken-digits": SpokenDigits}


@hookimpl
def dataeff_learners() -> dict[str, type]:
    return {"log-mel": LogMel}
