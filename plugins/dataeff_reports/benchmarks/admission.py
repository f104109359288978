"""Finds a named benchmark's trials among the records, decides which count, and sorts them into entrants."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

import attrs

from dataeff_core import Benchmark, BenchmarkTask, Record, Suite
from dataeff_core.analysis import Row, Track, advantages_of, tracks_of
from dataeff_core.base import Spec, parse
from dataeff_core.contract import CLASS
from dataeff_core.store import METHOD_KINDS, Kind, Test, identity_in, method_of, mixes_versions
from dataeff_reports.benchmarks.contest import Contest, Uncounted
from dataeff_reports.benchmarks.entrants import CLEAN, Case, Curve, Entrant, control_of, summed_area
from dataeff_reports.boards.methods import encoder_of, head_method, head_name
from dataeff_reports.boards.notes import Disclosures
from dataeff_reports.boards.ranking import MIXED
from dataeff_reports.records.filters import ExactSpec, matches, with_defaults_marked

Search = Callable[[Test], list[Record]]
"""Gives the records whose dataset and protocol pass a test."""
PRETRAINED = "pre-trained"
FROM_SCRATCH = "no pre-training"


def contests_of(suites: Mapping[str, Suite], samples: Sequence[Record], search: Search) -> list[Contest]:
    """Return a contest for each benchmark that has trials. The `samples` between them have every entry."""
    names: dict[Benchmark, str] = {}
    for name, suite in suites.items():
        if suite.benchmark:  # several suites may run parts of one
            names[suite.benchmark] = min(name, names.get(suite.benchmark, name), key=len)
    contests = []
    for benchmark, name in names.items():
        tracks = _tracks_by_case(benchmark, samples, search)
        if tracks:
            block = suites[name].blocks[0]
            target = next(iter(tracks.values()))[0].target
            baseline = target.probe if benchmark.baseline == CLASS.probe else benchmark.baseline
            admission = _Admission(
                attrs.evolve(benchmark, baseline=baseline), tracks, seed=block.seed, repeats=block.repeats
            )
            contests.append(admission.contest(name, suites[name].summary))
    return contests


def _tracks_by_case(
    benchmark: Benchmark, samples: Sequence[Record], search: Search
) -> dict[Case, list[Track]]:
    """Return the benchmark's tracks. A case has several where its data or its protocol has versions."""

    def exact(kind: Kind, text: str) -> Spec:
        [spec] = parse(text)
        return with_defaults_marked(ExactSpec(spec.name, spec.params), samples, kind)

    datasets = {task.title: exact("dataset", task.dataset) for task in benchmark.tasks}
    protocol_texts = {CLEAN: benchmark.protocol, **benchmark.conditions}
    protocol_texts |= {control_of(condition): text for condition, text in benchmark.controls.items()}
    protocols = {condition: exact("protocol", text) for condition, text in protocol_texts.items()}

    def cases_of(record: Record) -> list[Case]:
        tasks = [task for task, spec in datasets.items() if matches(record, "dataset", spec)]
        conditions = [name for name, spec in protocols.items() if tasks and matches(record, "protocol", spec)]
        return [(task, condition) for task in tasks for condition in conditions]

    found: dict[Case, list[Track]] = {(task, condition): [] for condition in protocols for task in datasets}
    for track in tracks_of(search(lambda record: bool(cases_of(record))), split_pretraining=False):
        for case in cases_of(track.sample):
            found[case].append(track)
    return {case: tracks for case, tracks in found.items() if tracks}


@attrs.frozen(order=True)
class _Name:
    """What the trials of one entrant have in common on every task."""

    label: str
    is_head: bool
    version: str
    remark: str = attrs.field(default="", eq=False, order=False)


@attrs.define
class _Admission:
    """Applies a benchmark's rules to the tracks of its tasks."""

    benchmark: Benchmark
    tracks: Mapping[Case, Sequence[Track]]
    seed: int
    repeats: int
    _uncounted: list[Uncounted] = attrs.field(init=False, factory=list)

    def contest(self, suite: str, summary: str) -> Contest:
        all_tracks = list(dict.fromkeys(track for tracks in self.tracks.values() for track in tracks))
        headline = all_tracks[0].summary["metric"]
        metric = all_tracks[0].accuracy_metric(headline) or headline
        curves: dict[_Name, dict[Case, Curve]] = defaultdict(dict)
        for case in self.tracks:
            for name, curve in self._curves(case, metric):
                curves[name][case] = curve
        entrants = _entrants(curves)
        title = f"The {self.benchmark.name} benchmark, version {self.benchmark.version}"
        return Contest(
            benchmark=self.benchmark,
            title=f"{title} · dev split" if self.benchmark.is_dev else title,
            metric=metric,
            entrants=list(entrants.values()),
            tracks=all_tracks,
            disclosures=Disclosures([self.benchmark]),
            suite=suite,
            summary=summary,
            remark=self.benchmark.draws,
            repeats=self.repeats,
            baseline=next((entrant for name, entrant in entrants.items() if self._is_baseline(name)), None),
            uncounted=self._uncounted,
        )

    def _is_baseline(self, name: _Name) -> bool:
        return name.is_head and name.label == self.benchmark.baseline

    def _curves(self, case: Case, metric: str) -> Iterator[tuple[_Name, Curve]]:
        """Yield each entrant's curve on one case, and note the trials that do not count."""
        task = next(task for task in self.benchmark.tasks if task.title == case[0])
        counted = self._track_that_counts(task, self.tracks[case])
        for track in self.tracks[case]:
            for name, row in self._named_rows(task, track):
                if track is not counted:
                    self._refuse(case, name, _other_version(task, track, counted), row.records)
                    continue
                records = self._draws_that_count(case, name, row.records)
                curve = self._curve(case, name, track, records, metric)
                if curve:
                    yield name, curve

    def _track_that_counts(self, task: BenchmarkTask, tracks: Sequence[Track]) -> Track | None:
        """Of those on the task's data, that is the fullest that has the baseline, or else the fullest."""

        def weight(track: Track) -> tuple[bool, int]:
            return any(self._ran_baseline(row) for row in track.rows), len(track.rows)

        on_its_data = [t for t in tracks if task.fingerprint in (None, t.sample["identity"]["fingerprint"])]
        return max(on_its_data, key=weight, default=None)

    def _ran_baseline(self, row: Row) -> bool:
        return head_method(row.records[0]) == self.benchmark.baseline

    def _named_rows(self, task: BenchmarkTask, track: Track) -> Iterator[tuple[_Name, Row]]:
        """Yield each row with its entrant's name. A head counts as one only under the task's own encoder."""
        [encoder] = parse(task.encoder)
        versions = {row: _encoder_version(row.records[0]) for row in track.rows if _is_under(row, encoder)}
        votes = Counter(versions.values())
        pinned = task.encoder_revision
        allowed = [
            row for row, (_, revision) in versions.items() if pinned is None or revision == str(pinned)
        ]
        model_row = max(allowed, key=lambda row: (votes[versions[row]], versions[row]), default=None)
        if len(votes) > 1:
            model_row = next(filter(self._ran_baseline, allowed), model_row)
        for row in track.rows:
            trial = row.records[0]
            if row not in versions:
                yield _Name(method_of(trial), is_head=False, version=_version(trial)), row
            elif model_row and versions[row] == versions[model_row]:
                yield _Name(head_method(trial), is_head=True, version=_version(trial, is_head=True)), row
            else:
                package, revision = versions[row]
                remark = f"its {encoder.name} is revision {revision} of {package}, not the benchmark's own"
                yield _Name(method_of(trial), is_head=False, version=_version(trial), remark=remark), row

    def _draws_that_count(self, case: Case, name: _Name, records: Sequence[Record]) -> list[Record]:
        counted = []
        for record in records:
            if record["seed"] != self.seed:
                self._refuse(case, name, f"the seed is {record['seed']}, not {self.seed}", [record])
            elif record["repeat"] >= self.repeats:
                self._refuse(case, name, f"only the first {self.repeats} repeats do", [record])
            else:
                counted.append(record)
        return counted

    def _refuse(self, case: Case, name: _Name, reason: str, records: Sequence[Record]) -> None:
        # Beside conditions, clean data is only a reference, and belongs to another benchmark.
        if not (self.benchmark.conditions and case[1] == CLEAN):
            self._uncounted.append(Uncounted(name.label, reason, records))

    def _curve(
        self, case: Case, name: _Name, track: Track, records: Sequence[Record], metric: str
    ) -> Curve | None:
        """Return the curve on the benchmark's sizes. Without conditions, the baseline's may run on."""
        axis = track.summary["axis"] or ""
        sizes = self.benchmark.sizes if self.benchmark.conditions else (0, *self.benchmark.sizes)
        if self.benchmark.conditions or not self._is_baseline(name):
            records = [record for record in records if record["point"].get(axis) in sizes]
        if not records:
            return None
        row = Row(name.label, list(records))
        points: dict[float, bytes] = {}
        for point in row.finished:
            size = track.points[point].get(axis)
            if isinstance(size, int) and size >= 0 and len(row.column(point, metric)) == self.repeats:
                points[size] = point
        area = []
        if points.keys() >= set(self.benchmark.sizes):
            scored: dict[float, bytes] = {size: points[size] for size in sorted(self.benchmark.sizes)}
            area = [summed_area(row, scored, metric, condition=case[1])]
        return Curve(row=row, metric=metric, points=dict(sorted(points.items())), area=area)


def _other_version(task: BenchmarkTask, track: Track, counted: Track | None) -> str:
    found = track.sample["identity"]["fingerprint"]
    due = counted.sample["identity"]["fingerprint"] if counted else task.fingerprint
    if found != due:
        return f"the data of {task.title} has the fingerprint {found}, not {due}"
    return f"the dataset or the protocol of {task.title} has another revision than for the other rows"


def _is_under(row: Row, encoder: Spec) -> bool:
    """Return whether the row is a head on this encoder, with no further parameter of the encoder set."""
    trial = row.records[0]
    if not head_name(trial) or not matches(trial, "learner", encoder):
        return False
    return encoder_of(trial).params.keys() <= encoder.params.keys()


def _encoder_version(record: Record) -> tuple[str, str]:
    """Return the package and the revision of the trial's encoder. Those of a head follow a plus sign."""
    learner = record["identity"]["learner"]
    return learner["package"].partition("+")[0], str(learner["revision"]).partition("+")[0]


def _version(record: Record, *, is_head: bool = False) -> str:
    """Return what tells apart the versions of a method. That of a head's encoder is left out."""
    entries = [identity_in(record, kind) for kind in METHOD_KINDS]
    packages = "+".join(entry["package"] for entry in entries).split("+")
    revisions = "+".join(str(entry["revision"]) for entry in entries).split("+")
    pairs = list(zip(packages, revisions, strict=False))
    if is_head:
        del pairs[0]
    words = [f"{package} r{revision}" for package, revision in pairs if package != "dataeff_core"]
    words += [entry["source"][:8] for entry in entries if "source" in entry]
    return " ".join(words)


def _entrants(curves: Mapping[_Name, dict[Case, Curve]]) -> dict[_Name, Entrant]:
    head_labels = {name.label for name in curves if name.is_head}
    n_versions = Counter((name.label, name.is_head) for name in curves)
    encoders = _encoders_pretraining({name: each for name, each in curves.items() if name.is_head})
    entrants = {}
    for name in sorted(curves):
        label = name.label
        if not name.is_head and name.label in head_labels:
            label += " [no encoder]"
        if name.version and (name.remark or n_versions[name.label, name.is_head] > 1):
            label += f" [{name.version}]"
        records = [record for curve in curves[name].values() for record in curve.row.records]
        entrants[name] = Entrant(
            row=Row(label, records, _league(name, curves[name], encoders)),
            curves=curves[name],
            is_head=name.is_head,
            version=name.version,
            mixture=_mixture(name, curves[name]),
            remark=name.remark,
        )
    return entrants


def _encoders_pretraining(heads: Mapping[_Name, Mapping[Case, Curve]]) -> dict[str, bool | str]:
    """Return the pre-training of each task's own encoder, which is the least that any head has there."""
    found = defaultdict(list)
    for curves in heads.values():
        for (task, _), curve in curves.items():
            found[task].append(curve.row.records[0]["pretrained"])
    return {task: min(values, key=lambda value: len(str(value or ""))) for task, values in found.items()}


def _league(name: _Name, curves: Mapping[Case, Curve], encoders: Mapping[str, bool | str]) -> str:
    """Name what sets an entrant apart from plain heads, whose encoders' pre-training goes without saying."""
    trials = {task: curve.row.records[0] for (task, _), curve in curves.items()}
    advantages = list(dict.fromkeys(each for trial in trials.values() for each in advantages_of(trial)))
    if name.is_head and all(trial["pretrained"] == encoders[task] for task, trial in trials.items()):
        advantages = [advantage for advantage in advantages if advantage != PRETRAINED]
    are_heads_pretrained = not encoders or any(encoders.values())
    if not name.is_head and PRETRAINED not in advantages and are_heads_pretrained:
        advantages.insert(0, FROM_SCRATCH)
    return ", ".join(advantages)


def _mixture(name: _Name, curves: Mapping[Case, Curve]) -> str:
    """Say where an entrant's trials ran different versions of its code, if they did."""
    by_task: dict[str, list[Record]] = defaultdict(list)
    for (task, _), curve in curves.items():
        by_task[task] += curve.row.records
    mixed = [task for task, records in by_task.items() if mixes_versions(records)]
    if mixed:
        return f"{MIXED}, within {', '.join(mixed)}"
    # The digest of a head also covers its encoder, unless that is bundled.
    comparable: dict[str, dict[str, Record]] = defaultdict(dict)
    for task, records in by_task.items():
        trial = next((record for record in records if record["status"] == "ok"), None)
        if trial:
            has_outside_encoder = name.is_head and not _has_bundled_encoder(trial)
            comparable[trial["learner"]["name"] if has_outside_encoder else ""][task] = trial
    for trials in comparable.values():
        if mixes_versions(trials.values(), across_tasks=True):
            return f"{MIXED}: {', '.join(_odd_ones(trials))} ran other code than the other tasks"
    return ""


def _has_bundled_encoder(record: Record) -> bool:
    package, _ = _encoder_version(record)
    provenance = record["provenance"]
    return provenance["packages"].get(package) is not None and package not in provenance.get(
        "install_from", {}
    )


def _odd_ones(trials: Mapping[str, Record]) -> list[str]:
    """Return the tasks that did not run the most common version of the code."""

    def unlike(model: Record) -> list[str]:
        return [task for task, trial in trials.items() if mixes_versions([model, trial], across_tasks=True)]

    return min(map(unlike, trials.values()), key=len)
