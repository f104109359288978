"""The record of one trial: a plain dict, so that it is its own JSON. Every read checks it against this."""

from typing import Any, Literal, NotRequired, TypedDict

Kind = Literal["dataset", "learner", "regularizer", "protocol", "selector"]
KINDS: tuple[Kind, ...] = ("dataset", "learner", "regularizer", "protocol")
"""The entries that every record has. It has a selector only where that is not the default."""
ALL_KINDS: tuple[Kind, ...] = (*KINDS, "selector")
DEFAULTS: dict[Kind, str] = {"regularizer": "none", "selector": "random"}
DEV = "dev"
"""The parameter of any protocol that makes it score on a part of the training set."""
METHOD_KINDS: tuple[Kind, ...] = ("learner", "regularizer", "selector")
"""The entries that make a row."""


class StoredEntry(TypedDict):
    """An entry with all its parameters. `paths` lists those that name files."""

    name: str
    params: dict[str, Any]
    paths: NotRequired[list[str]]


class EntryIdentity(TypedDict):
    """`params` are those that were set. `source` tells apart the plugin files that share a name."""

    name: str
    params: dict[str, Any]
    package: str
    revision: int | float | str
    source: NotRequired[str]


class Place(TypedDict):
    point: dict[str, Any]
    seed: int
    repeat: int


class Identity(Place):
    dataset: EntryIdentity
    learner: EntryIdentity
    regularizer: EntryIdentity
    protocol: EntryIdentity
    selector: NotRequired[EntryIdentity]
    fingerprint: str


class StoredMetric(TypedDict):
    higher_is_better: bool
    unit: str


class StoredSummary(TypedDict):
    """The protocol's `Summary`, and the key in a point of each parameter that lists points."""

    metric: str
    higher_is_better: bool
    axis: str | None
    trim: int
    shared_test: bool
    also: list[str]
    points: dict[str, str]
    axis_unit: NotRequired[str]
    metrics: NotRequired[dict[str, StoredMetric]]
    pool: NotRequired[str]
    conditions: NotRequired[dict[str, float]]
    episodic: NotRequired[bool]
    target: NotRequired[str]
    """The kind of the labels, where they are not classes."""


class Sampling(TypedDict):
    """What it takes to judge the luck of the data.

    `items` counts the test items, as if independent and weighted alike. `share` is the training set's share
    of the items that it was drawn from; `crossed` says that the test items are among those, and
    `folds` how many training sets then make one trial.
    """

    items: int
    classes: int
    share: float
    crossed: NotRequired[bool]
    folds: NotRequired[int]
    episodes: NotRequired[int]
    blocks: dict[str, str]


class Failure(TypedDict):
    kind: str
    message: str
    traceback: str


class Provenance(TypedDict):
    """It also holds the versions of the libraries, the device and the date.

    `install_from` has a URL or a requirement for each of the `packages` that is a third party's.
    """

    packages: dict[str, Any]
    sources: dict[str, str]
    install_from: NotRequired[dict[str, str]]
    third_party: NotRequired[list[str]]
    """The kinds of entries whose code is in an installed package that is not bundled."""


class Rerun(TypedDict):
    """What `verify --rerun` last found."""

    status: Literal["same", "differs"]
    date: str


class Record(Place):
    """One trial's entries, results and provenance, as a plain dict."""

    id: str
    status: Literal["ok", "failed"]
    dataset: StoredEntry
    learner: StoredEntry
    regularizer: StoredEntry
    protocol: StoredEntry
    selector: NotRequired[StoredEntry]
    draw: str | None
    n_train: int
    n_validation: int
    n_test: int
    metrics: dict[str, float]
    traces: dict[str, list[float]]
    seconds: float
    error: Failure | None
    pretrained: bool | str
    summary: StoredSummary
    identity: Identity
    provenance: Provenance
    sampling: NotRequired[Sampling]
    tuned: NotRequired[dict[str, Any]]
    shared_seconds: NotRequired[float]
    """The part of `seconds` for cached work that other trials use too, at its recorded cost."""
    encoding_seconds: NotRequired[float]
    """The part of `shared_seconds` that encoded items."""
    cpu_seconds: NotRequired[float]
    """The CPU time of fitting and predicting, without the shared work. A trial on a GPU has none."""
    waited_seconds: NotRequired[float]
    """The time that the trial really spent on shared work: on doing it, waiting for it or reading it."""
    n_unlabelled: NotRequired[int]
    uses_unlabelled: NotRequired[bool]
    transductive: NotRequired[bool]
    uses_class_names: NotRequired[bool]
    # Only a registry's keeper sets these two: `merge` takes neither from the files that it reads.
    contributor: NotRequired[str]
    rerun: NotRequired[Rerun]


def kinds_in(record: Record) -> tuple[Kind, ...]:
    return ALL_KINDS if "selector" in record else KINDS


def entry_in(record: Record, kind: Kind) -> StoredEntry:
    return record[kind] if kind in record else StoredEntry(name=DEFAULTS[kind], params={})


def identity_in(record: Record, kind: Kind) -> EntryIdentity:
    if kind in record:
        return record["identity"][kind]
    return EntryIdentity(name=DEFAULTS[kind], params={}, package="dataeff_core", revision=1)


def is_dev(record: Record) -> bool:
    """Return whether the trial was scored on a held-out part of the training set."""
    return record["identity"]["protocol"]["params"].get(DEV) is True
