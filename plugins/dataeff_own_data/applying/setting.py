"""What the commands on a user's data start from: the dataset with all its labels, and the learner."""

from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, TypedDict

import attrs
import numpy as np

from dataeff_core import Array, Data, DataInfo, InputError, Samples
from dataeff_core.base import leaves, notices, stream
from dataeff_core.catalog import Catalog, Choice, Given
from dataeff_core.contract import item_shape
from dataeff_core.data import blankness
from dataeff_core.execution import available_devices
from dataeff_core.fitting import FitRequest, Prior
from dataeff_core.planning import load, method_obstacle
from dataeff_own_data.applying.default_learner import default_learner
from dataeff_own_data.applying.learner_setup import LearnerSetup, choose_one, under_head
from dataeff_own_data.applying.problems import PROBLEMS
from dataeff_own_data.applying.problems.problem import Problem
from dataeff_own_data.applying.recommended import recommended
from dataeff_own_data.reading import ArrayReader, Reader, TextReader, UserData, notation_of

DatasetLike = Given | Data | Path | Choice
LearnerLike = Any
"""An entry as text, a learner's class, a scikit-learn estimator, or None for a default."""
LARGEST_POOL = 20_000
"""A learner gets at most this many items without their labels."""
_LEAST_POOL_OF_ITS_OWN = 500
_SAMPLE_TO_ENCODE = 2000


class FitOptions(TypedDict, total=False):
    """How `fit`, `predict`, `suggest` and `review` train."""

    head: str | None
    regularizer: Given | Choice
    seed: int
    device: str
    plugins: Iterable[str | Path]


@attrs.frozen(eq=False, kw_only=True, slots=False)
class Setting:
    """A loaded dataset, and the learner to use on it."""

    catalog: Catalog
    plugins: tuple[Path, ...]
    dataset: Choice
    data: Data
    setup: LearnerSetup
    seed: int

    @classmethod
    def of(
        cls,
        dataset: DatasetLike,
        learner: LearnerLike,
        options: FitOptions,
        *,
        to_keep: bool = False,
        defaults: Callable[[DataInfo, str | None], list[str]] = recommended,
    ) -> "Setting":
        """Load the dataset and choose the learner.

        `defaults` gives the learners to try if none is named, and `to_keep` says that the model may be saved.
        """
        unknown_options = options.keys() - FitOptions.__optional_keys__
        if unknown_options:
            raise TypeError(f"Unexpected argument {min(unknown_options)!r}.")
        plugins = plugin_paths(options.get("plugins", ()))
        catalog = Catalog(plugins)
        source = choose_one(catalog, "dataset", dataset)
        regularizer = choose_one(catalog, "regularizer", options.get("regularizer") or "none")
        if learner is not None:
            choose_one(catalog, "learner", learner)  # a slip in its name shows before the wait for the data

        data = load(source)
        info = data.info()
        head = options.get("head")
        if learner is None:
            choice = default_learner(catalog, regularizer, info, defaults(info, head), to_keep=to_keep)
        else:
            choice = choose_one(catalog, "learner", learner, info.target)
            if head:
                choice = under_head(catalog, choice, head)
        obstacle = method_obstacle(choice, regularizer, info)
        if obstacle:
            raise InputError(f"{choice} cannot be used on {source}: {obstacle}.")
        flaw = blankness(data)
        if flaw:
            notices.warning("%s in %s.", flaw, source)
        data = data.for_learner(choice.traits)

        device = available_devices(options.get("device", "cpu"))[0]
        setup = LearnerSetup(learner=choice, regularizer=regularizer, device=device, inputs=str(data.inputs))
        seed = options.get("seed", 0)
        return cls(catalog=catalog, plugins=plugins, dataset=source, data=data, setup=setup, seed=seed)

    @property
    def files(self) -> list[Path]:
        """The plugin files, and those that the dataset's parameters name, also within a folder they name."""
        values = leaves(attrs.astuple(self.dataset.instance, recurse=False))
        paths = [value for value in values if isinstance(value, Path)]
        within_folders = [folder / path for folder in paths if folder.is_dir() for path in paths]
        return [*paths, *within_folders, *self.plugins]

    @property
    def reader(self) -> Reader:
        """The reader that makes new inputs into items like the dataset's."""
        if isinstance(self.data, UserData):
            return self.data.reader
        if self.data.inputs in ("images", "vectors"):
            return ArrayReader(item_shape(self.data.train.items))
        return TextReader() if self.data.inputs == "texts" else Reader()

    def seed_for(self, *key: int | str) -> int:
        return int(stream(self.seed, 0, *key).randint(2**31 - 1))

    @cached_property
    def labelled(self) -> Samples:
        """All labelled items: the training set, then the validation and test sets."""
        data = self.data
        splits = [data.train]
        if data.validation and not data.validation_in_pool:
            splits.append(data.validation)
        if data.test:
            splits.append(data.test)
        groups = [split.groups for split in splits if split.groups is not None]
        return Samples(
            items=np.concatenate([split.items for split in splits]),
            labels=np.concatenate([split.labels for split in splits]),
            groups=np.concatenate(groups) if len(groups) == len(splits) else None,
        )

    @property
    def is_random(self) -> Array:
        """Which of the labelled items no selector chose."""
        if isinstance(self.data, UserData):
            return ~self.data.chosen
        return np.ones(len(self.labelled), bool)

    @cached_property
    def problem(self) -> Problem:
        """What is to be predicted."""
        return PROBLEMS[self.data.target](
            classes=self.data.classes,
            label_values=np.array(self._label_values),
            notation=notation_of(self.data),
        )

    @property
    def _label_values(self) -> list[Any]:
        """Each class as the labels gave it: as an integer, a bool or a string."""
        label_type = self.data.label_type if isinstance(self.data, UserData) else "str"
        if label_type == "int":
            return [int(name) for name in self.data.classes]
        if label_type == "bool":
            return [name == "1" for name in self.data.classes]
        return list(self.data.classes)

    @cached_property
    def request(self) -> FitRequest:
        """The request for a fit on every label."""
        return FitRequest(
            train=self.labelled,
            classes=self.data.classes,
            seed=self.seed_for("learner", 0),
            unlabelled=self._pool() if self.setup.uses_unlabelled else None,
            renumber=not self.learns_from_guesses,
            prior=Prior.of(self.data),
        )

    @property
    def unlabelled_sample(self) -> Array:
        """A random sample of the unlabelled items. It is small where it would have to be encoded."""
        if self.data.unlabelled is None:
            return self.labelled.items[:0]
        is_cheap = self.setup.uses_unlabelled or self.data.inputs == "vectors"
        size = LARGEST_POOL if is_cheap else _SAMPLE_TO_ENCODE
        return np.asarray(self.data.unlabelled[self._shuffled_unlabelled()[:size]])

    def _shuffled_unlabelled(self) -> Array:
        count = 0 if self.data.unlabelled is None else len(self.data.unlabelled)
        return stream(self.seed, "fixed", "unlabelled").permutation(count)

    def _pool(self) -> Array:
        """Return the learner's pool, in random order.

        The labelled items join it only if the others are few. Else every fold of a cross-validation has the
        same pool, which holds no tested item, and a head prepares it once.
        """
        rows = self._shuffled_unlabelled()
        if self.data.guesses is not None:  # the limit must cost no guess
            rows = rows[np.argsort(self.data.guesses[rows] < 0, kind="stable")]
        parts = [] if self.data.unlabelled is None else [self.data.unlabelled[rows[:LARGEST_POOL]]]
        if len(rows) < max(_LEAST_POOL_OF_ITS_OWN, min(len(self.labelled), LARGEST_POOL)):
            parts.append(self.labelled.items)
        return stream(self.seed, "fixed", "pool").permutation(np.concatenate(parts))[:LARGEST_POOL]

    @property
    def learns_from_guesses(self) -> bool:
        """Whether there are guesses, and a head that can take them in place of labels."""
        learner = self.setup.learner
        head = learner.parts[-1] if learner.parts else learner
        has_guesses = self.data.guesses is not None and bool(np.any(self.data.guesses >= 0))
        return has_guesses and getattr(head.instance, "uses_guesses", False)

    def require_fittable(self) -> None:
        obstacle = self.problem.obstacle_to_fitting(self)
        if obstacle:
            raise InputError(obstacle)


def plugin_paths(plugins: Iterable[str | Path]) -> tuple[Path, ...]:
    """Return one plugin file or several as absolute paths."""
    files = [plugins] if isinstance(plugins, str | Path) else plugins
    return tuple(Path(file).expanduser().resolve() for file in files)
