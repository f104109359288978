import copy
import itertools
import json
import lzma
import pickle
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import DATAEFF, ROOT, TOYS, fits, shell, stored, wait_for
from filelock import FileLock
from hypothesis import given, settings, strategies as st
from made_up import write_own_files
from synthetic import curve, record, save
from tinydb import TinyDB, where

from dataeff_core import Block, Suite, load_records
from dataeff_core.base.errors import InputError
from dataeff_core.store import Registry
from dataeff_core.store.read_only import editable
from dataeff_core.store.reading import metric_of
from dataeff_core.store.schema import malformed
from dataeff_core.store.snapshot import Snapshot
from dataeff_reports.records.selection import Selection

RUN = ["run", *TOYS, "-d", "blobs", "-l", "logged", "-p", "learning-curve(per_class=2)"]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:-40], "not valid UTF-8 JSON"),
        (lambda text: "[1, 2]", "not a dataeff registry"),
        (lambda text: "[" * 100_000, "not valid"),
        (lambda text: text.replace('"format":2', '"format":3'), "newer format 3"),
        (lambda text: text[:-2], "not valid"),
        (lambda text: text.replace('"method":', '"method":1'), "'methods' lacks its document"),
        (lambda text: text.replace('"n_test":1000,', ""), "n_test is missing"),
        (lambda text: text.replace('"methods": {\n', '"methods": {\n"1": [],\n'), "must hold objects"),
        (
            lambda text: re.sub(r'("\d+": \{"packages".*)', r"\1,\n\1", text).replace("cpu", "", 1),
            "two different",
        ),
        (lambda text: text.replace("[0.5]", '["high"]'), "record 1 (id"),
        (lambda text: text.replace("[0.5]", "[NaN]"), "not valid"),
        (lambda text: text.replace('"n_test":1000', '"n_test":null'), "n_test must be int"),
        (lambda text: text.replace('"trim":0,', ""), "summary.trim is missing"),
    ],
)
def test_a_damaged_registry_is_refused_and_untouched(cli, spoil, message):
    path = Path(save([record("a", 1, 0, 0.5)]))
    path.write_text(text := spoil(path.read_text()))
    for command in (RUN, ["leaderboard"], ["verify"], ["merge", path, "--registry", "other.json"]):
        assert message in cli(*command, status=2).stderr
    assert path.read_text() == text


def test_the_file_has_one_record_to_a_line_and_survives_an_editor():
    path = Path(save(records := curve("a", {1: 0.5})))
    assert sum('"id"' in line for line in path.read_text().splitlines()) == 5
    path.write_bytes(
        json.dumps(json.loads(path.read_text()), indent=4).replace("\n", "\r\n").encode("utf-8-sig")
    )
    assert list(Registry().read().values()) == records


@pytest.mark.parametrize("file", sorted(ROOT.glob("tests/registries/*.json")), ids=lambda file: file.stem)
def test_a_registry_of_each_released_format_opens_whole(cli, file):
    cli("merge", file)
    assert {r["id"]: r for r in stored()} == {r["id"]: r for r in stored(file)}
    assert "+ sed" in cli("leaderboard", "--registry", file).stdout


@pytest.mark.slow
def test_format_1_is_upgraded_at_its_first_write_and_exports_the_same_text(cli):
    Path("results.json").write_bytes(
        lzma.decompress((ROOT / "tests/registries/9831e26-registry.json.xz").read_bytes())
    )
    before, records, text = Path("results.json").read_bytes(), stored(), cli("export").stdout
    assert list(map(json.loads, text.splitlines())) == records
    assert Path("results.json").read_bytes() == before
    with Registry().writer() as store:
        store(records[0])
    assert json.loads(Path("results.json").read_bytes())["meta"] == {"1": {"format": 2}}
    assert stored() == records and cli("export").stdout == text
    assert Path("results.json").stat().st_size < 700 * len(records)


def test_records_are_small_and_plain_tinydb_can_query_them(cli):
    Path("rows.csv").write_text(
        "x,label\n" + "".join(f"{i * 7 % 11 + i % 3},{i % 3 > 0}\n" for i in range(170))
    )
    work = ["-d", "table(path='rows.csv')", "-p", "learning-curve(per_class=[1,2,4,8,16])", "--repeats", 5]
    cli("run", *work, "-l", "logistic", "-l", "raw")
    rows = stored()
    assert len(rows[0]["sampling"]["blocks"]) >= 5 and Path("results.json").stat().st_size < 700 * len(rows)
    with TinyDB("results.json", access_mode="r") as plain:
        method = plain.table("methods").get(where("learner").name == "raw")
        trials = plain.table("trials").search(where("method") == method.doc_id)
    assert [t["id"] for t in trials] == [r["id"] for r in rows if r["learner"]["name"] == "raw"] != []


def test_an_old_record_of_an_error_ranks_the_lowest_first():
    summary = record("a", 1, 0, 0.5)["summary"]
    assert not metric_of(summary | {"metric": "error"}, "error").higher_is_better
    assert not metric_of(summary | {"metric": "cost", "higher_is_better": False}, "cost").higher_is_better


JSON = st.recursive(
    st.none() | st.booleans() | st.sampled_from([0, 1, 1.0, -1, -1.0, 1e200, "", "ok", 'é": {\n']),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["id", "1"]), inner),
    max_leaves=3,
)
FIELDS = ["setting", "method", "blocks", "more", "note", "tuned", "contributor", "rerun", "n_unlabelled"]


@settings(max_examples=100)
@given(st.data())
def test_any_well_formed_record_comes_back_as_it_was(data):
    records = curve("a", {1: 0.5}, 2)
    part = data.draw(st.sampled_from([records[1], *(records[1][k] for k in ("identity", "sampling"))]))
    part[data.draw(st.sampled_from([*part, *FIELDS]))] = data.draw(JSON)
    if not malformed(records[1]):
        Path("results.json").unlink(missing_ok=True)
        save(records)
        texts = {
            json.dumps(each, sort_keys=True) for each in (records, stored(), [*Registry().read().values()])
        }
        assert len(texts) == 1


def test_no_change_to_a_field_lets_a_malformed_record_through():
    text, refused = Path(save(curve("a", {1: 0.5}, 2))).read_text(), 0

    def parts(tables):
        trial = list(tables["trials"].values())[1]  # the first has had the full check of what they share
        shared = [each for table in list(tables.values())[1:5] for each in table.values()]
        return [trial, *shared]

    for place, part in enumerate(parts(json.loads(text))):
        keys = [*part, "shared_seconds", "contributor", "identity", "more", "traces", "status"]
        for key, value in itertools.product(
            keys, [..., None, True, -1, -1.0, 1e200, "x", [], [1], ["x"], [1e200], [[]], {"id": 1}]
        ):
            changed = parts(tables := json.loads(text))[place]
            changed[key] = value
            if value is ...:
                del changed[key]
            try:
                records = list(Snapshot(Path("results.json"), tables).values())
            except InputError:
                refused += 1
            else:
                assert not any(malformed(editable(each)) for each in records), (key, value)
    assert refused > 200


def test_a_query_gives_what_a_scan_gives_and_asks_once_for_each_shared_part():
    records = [r for name in "ab" for data in "xyz" for r in curve(name, {1: 0.5}, dataset=data)]
    save(records[:-7])
    Path("results.json.journal").write_text("".join(json.dumps(r) + "\n" for r in records[-7:]))
    snapshot, asked = Registry().snapshot(), []
    found = snapshot.search(
        setting=lambda part: asked.append(part) or part["dataset"]["name"] != "x",
        method=lambda part: part["identity"]["learner"]["name"] == "b",
    )
    assert list(found.values()) == records[-10:] and len(asked) == 3
    assert list(snapshot.search().values()) == records and snapshot.get("absent") is None
    assert snapshot[records[3]["id"]] == records[3] and len(snapshot.samples) == 4


def test_commands_select_what_a_scan_of_all_records_does():
    records = [
        each
        for name, params in (("a", {}), ("a", {"head": "x"}), ("b", {"head": "y"}))
        for data in ("mnist", "toy")
        for validation in (0, 3)
        for each in curve(name, {1: 0.5, 7: 0.6}, 2, params=params, dataset=data, validation=validation)
    ]
    save(records)
    scopes = [
        {"datasets": "toy", "learners": "a"},
        {"heads": "y", "protocols": "learning-curve(per_class=7, validation=3)"},
        {"suite": Suite("", [Block(datasets="mnist", protocols="learning-curve(per_class=[1, 2])")])},
    ]
    for scope, count in zip(scopes, (16, 4, 6), strict=True):
        assert (
            load_records(**scope) == Selection(**scope).narrow(records)
            and len(load_records(**scope)) == count
        )


def test_damage_to_a_record_that_a_run_does_not_use_is_found_before_it_trains(cli):
    path = Path(save([record("a", 1, repeat, accuracy) for repeat, accuracy in enumerate((0.25, 0.5))]))
    path.write_text(path.read_text().replace("[0.25]", '["high"]'))
    assert "record 1 (id" in cli(*RUN, status=2).stderr and not fits()


def test_an_edit_of_one_record_changes_no_other():
    save(records := curve("a", {1: 0.5}, 2))
    for first, second in (load_records(), Registry().read().values()):
        first["learner"]["params"]["x"] = first["identity"]["point"]["x"] = first["provenance"]["x"] = 1
        first["summary"]["also"].append("x")
        assert second == records[1] and first["point"] == records[0]["point"]
    first, second = Registry().snapshot().values()
    with pytest.raises(TypeError, match="share"):
        first["learner"]["params"]["x"] = 1
    with pytest.raises(TypeError, match="share"):
        first["summary"]["also"].append("x")
    for own in (copy.deepcopy(first), pickle.loads(pickle.dumps(first))):
        own["summary"]["also"].append("x")
    assert [first, second] == records


def test_a_new_trial_only_adds_lines_and_a_removed_one_leaves_nothing(cli):
    before = Path(save(curve("a", {1: 0.5}))).read_text()
    with Registry().writer() as store:
        store(record("secret", 1, 0, 0.5))
    lines = [
        [line.rstrip(",") for line in text.splitlines()]
        for text in (before, Path("results.json").read_text())
    ]
    assert [line for line in lines[1] if line in lines[0]] == lines[0] and len(lines[1]) == len(lines[0]) + 2
    cli("remove", "-l", "secret", "--yes")
    assert Path("results.json").read_text() == before


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a limit on memory")
def test_running_out_of_memory_is_not_called_damage():
    lines = Path(save(curve("a", {1: 0.5}))).read_text().splitlines()
    Path("results.json").write_text("\n".join([*lines[:-3], *[lines[-4]] * 30_000, *lines[-3:]]))
    program = """if True:
        import resource, psutil
        from dataeff_core.base.errors import InputError
        from dataeff_core.store import Registry
        for megabytes in (2, 10, 20, 300):
            limit = psutil.Process().memory_info().vms + megabytes * 2**20
            resource.setrlimit(resource.RLIMIT_AS, (limit, -1))
            try:
                print(len(Registry().read()))
            except InputError as error:
                print(error)"""
    *refusals, enough = shell(sys.executable, "-c", program).stdout.splitlines()
    assert all("not enough memory" in line for line in refusals) and enough == "5"


def test_a_torn_journal_line_is_dropped():
    first, second = curve("a", {1: 0.5}, 2)
    Path("results.json.journal").write_text(json.dumps(first) + "\n" + json.dumps(second)[:50])
    assert list(Registry().read()) == [first["id"]]
    with Registry().writer() as store:
        store(second)
    assert stored() == [first, second] and not Path("results.json.journal").exists()


def test_a_failure_does_not_erase_a_result():
    with Registry(save([record("a", 1, 0, 0.5)])).writer() as store:
        store(record("a", 1, 0, None))
    assert stored()[0]["status"] == "ok"


def test_merge_gives_the_same_bytes_in_any_order(cli):
    files = [
        save([record("a", 1, 0, 0.5), record("a", 1, 1, None)], "x.json"),
        save([record("a", 1, 0, 0.505), record("b", 1, 0, 0.7)], "y.json"),
        save([record("a", 1, 1, 0.6)], "z.json"),
    ]
    results = set()
    for number, order in enumerate(itertools.permutations(files)):
        cli("merge", order[0], "--registry", f"{number}.json")
        cli("merge", *order[1:], "--registry", f"{number}.json")
        results.add(Path(f"{number}.json").read_bytes())
    assert len(results) == 1 and [r["status"] for r in stored("0.json")] == ["ok"] * 3


@pytest.mark.parametrize(
    ("precision", "accuracy", "status"), [("bfloat16", 0.54, 0), ("bfloat16", 0.56, 1), ("float32", 0.54, 1)]
)
def test_merge_allows_for_another_precision(cli, precision, accuracy, status):
    save([record("a", 1, 0, 0.5)])
    other = record("a", 1, 0, accuracy)
    other["provenance"]["precision"] = precision
    done = cli("merge", save([other], "other.json"), status=status)
    assert ("conflict" in done.stderr) == bool(status)


def test_merge_reports_a_conflict_and_changes_nothing(cli):
    before = Path(save([record("a", 1, 0, 0.5)])).read_bytes()
    other = save([record("a", 1, 0, 0.6), record("b", 1, 0, 0.6)], "other.json")
    assert "accuracy is 0.6000 against 0.5000" in cli("merge", other, status=1).stderr
    assert Path("results.json").read_bytes() == before
    assert "Added 1" in cli("merge", other, "--tolerance", "0.2").stdout
    assert "no registry" in cli("merge", "absent.json", status=2).stderr


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"id": "f" * 64}, "id is not the hash"),
        ({"point": {"per_class": 9}}, "point differs"),
        ({"learner": {"name": "b", "params": {}}}, "learner.name differs"),
        ({"metrics": {"accuracy": 1.5}}, "metrics.accuracy must lie"),
    ],
)
def test_a_forged_record_is_found(cli, change, message):
    save([record("a", 1, 0, 0.5) | change], "forged.json")
    assert message in cli("verify", "--registry", "forged.json", status=1).stdout
    assert message in cli("merge", "forged.json", status=2).stderr


@pytest.mark.slow
def test_verify_retrains_and_finds_an_improved_score(cli):
    cli(*RUN)
    assert "1 same" in cli("verify", "--rerun", "1", *TOYS).stdout
    assert "1 unverified" in cli("verify", "--rerun", "1", status=1).stdout
    save([stored()[0] | {"metrics": {"accuracy": 1.0}}])
    assert "1 differs" in cli("verify", "--rerun", "1", *TOYS, status=1).stdout


def test_verify_says_where_a_missing_package_comes_from(cli):
    sources = {"toys": "git+https://example.org/toys\n", "dataeff_protocols": "dataeff"}
    save(
        curve("a", {1: 0.5}, provenance={"packages": {"toys": "1.0"}, "sources": {}, "install_from": sources})
    )
    said = cli("verify", "--rerun", "3", status=1).stdout
    assert said.count("is missing") == 1
    assert "toys is missing. Its records say to install it from: git+https://example.org/toys \n" in said


def test_remove_shows_asks_and_deletes_by_filter(cli, monkeypatch):
    import io

    save(curve("a", {1: 0.5, 2: 0.6}) + curve("b", {1: 0.5}))
    cli("remove", "--yes", status=2)
    monkeypatch.setattr("sys.stdin", io.StringIO("n\ny\n"))
    assert "5  b on toy" in cli("remove", "-l", "b", status=2).stdout and len(stored()) == 15
    cli("remove", "-l", "b")
    cli("remove", "-p", "learning-curve(per_class=2)", "--yes")
    assert {(r["learner"]["name"], r["point"]["per_class"]) for r in stored()} == {("a", 1)}


@pytest.mark.parametrize("empty", ["", " "])
def test_an_empty_id_removes_nothing(cli, empty):
    save(curve("a", {1: 0.5}))
    assert "empty" in cli("remove", "--id", empty, "--id", "ffff", "--yes", status=2).stderr
    assert len(stored()) == 5


@pytest.mark.parametrize("command", ["leaderboard", "export"])
def test_no_output_overwrites_a_registry(cli, command):
    save(curve("a", {1: 0.5}))
    whole = Path(save(curve("b", {1: 0.5}), "other.json")).read_text()
    for text in (whole, whole[:-50], json.dumps(json.loads(whole), indent=2, sort_keys=True)):
        Path("other.json").write_text(text)
        assert "overwrite a registry" in cli(command, "--out", "other.json", status=2).stderr
        assert Path("other.json").read_text() == text
    cli(command, "--out", "results.json.journal", status=2)
    cli(command, "--out", "board.json")
    cli(command, "--out", "board.json")


def test_both_sides_of_a_git_conflict_are_kept(cli):
    base, ours, theirs = (record("a", 1, repeat, 0.5) for repeat in range(3))
    lines = [
        f'"{number}": {json.dumps(each)}' for number, each in ((1, base), (2, ours), (2, theirs), (3, ours))
    ]
    Path("results.json").write_text('{"meta": {"1": {"format": 1}}, "trials": {' + ",\n".join(lines) + "}}")
    assert list(Registry().read().values()) == [base, ours, theirs]
    numbers = [
        json.loads(Path(save([base, new], new["id"])).read_text())["trials"].keys() for new in (ours, theirs)
    ]
    assert len(numbers[0] | numbers[1]) == 3  # so a plain TinyDB reader loses none either


def as_format_1(records, path):
    lines = ",\n".join(f'"{int(each["id"][:8], 16)}": {json.dumps(each)}' for each in records)
    Path(path).write_text(f'{{\n"meta": {{\n"1": {{"format":1}}\n}},\n"trials": {{\n{lines}\n}}\n}}\n')


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
@pytest.mark.parametrize("commas", [False, True])
@pytest.mark.parametrize("shared", [0, 1, 5])
@pytest.mark.parametrize("write_theirs", [save, as_format_1])
def test_a_real_git_conflict_is_resolved_by_keeping_both_sides(write_theirs, shared, commas):
    def row(name, size):
        provenance = {"packages": {}, "sources": {"learner": name}, "learner": name}
        return curve(name, {size: 0.5}, 2, dataset=name, provenance=provenance)

    base = [each for size in range(shared) for each in row(f"base{size}", size + 1)]
    ours, theirs = row("both", 7) + row("ours", 8), row("theirs", 9) + row("both", 7)
    write_theirs(base, "base.json") if base else Path("base.json").touch()
    write_theirs(base + theirs, "theirs.json")
    subprocess.run(["git", "merge-file", save(base + ours), "base.json", "theirs.json"], check=False)
    with pytest.raises(InputError, match="damaged"):
        Registry().read()
    text = Path("results.json").read_text()
    text = re.sub(r"(?<=\})\n=======\n", ",\n", text) if commas else text
    Path("results.json").write_text(re.sub(r"(?m)^[<=>]{7}.*\n", "", text))
    expected = {each["id"]: each for each in base + ours + theirs}
    assert Registry().read() == expected
    assert {each["id"]: each for each in stored(save([]))} == expected


@pytest.mark.slow
def test_trials_that_finish_while_the_lock_is_held_survive_a_kill(cli):
    with FileLock("results.json.lock"):
        run = subprocess.Popen([*DATAEFF, *RUN, "--repeats", "4"], stderr=subprocess.DEVNULL)
        wait_for(lambda: len(Registry().read()) == 4)
        run.kill()
        run.wait()
    assert "0 trained" in cli(*RUN, "--repeats", "4").stderr
    assert len(stored()) == 4 and not Path("results.json.journal").exists()


def test_a_trial_that_finishes_during_an_edit_is_kept():
    first, second = curve("a", {1: 0.5}, 2)
    with Registry().writer() as store:
        store(first)
        with Registry().editing() as records:
            records.clear()
            store(second)
    assert stored() == [second]


def test_control_characters_in_names_do_not_reach_the_terminal(cli):
    name = "a\x1b]0;title\x07\x9b2J\rb"
    save([r | {"id": "0" + r["id"][1:]} for r in curve(name, {1: 0.5}, dataset=name)])
    commands = [["verify"], ["remove", "--failed"], ["remove", "--id", "0", "--dry-run"], ["leaderboard"]]
    commands += [["leaderboard", "--format", form] for form in ("csv", "json")] + [["export"]]
    for command, status in zip(
        [*commands, ["leaderboard", "-l", "x"]], [1, 0, 0, 0, 0, 0, 0, 2], strict=True
    ):
        done = cli(*command, status=status)
        assert not set(done.stdout + done.stderr) & set("\x1b\x07\x9b\r")
    assert json.loads(cli("export").stdout.splitlines()[0])["learner"]["name"] == name


def test_a_record_of_data_in_a_parent_folder_replays(cli, monkeypatch):
    write_own_files()
    Path("study").mkdir()
    monkeypatch.chdir("study")
    cli("run", "-d", "folder(path='../scans')", "-l", "logistic", "-p", "learning-curve(per_class=2)")
    assert "1 same" in cli("verify", "--rerun", "1").stdout
