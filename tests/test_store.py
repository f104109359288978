import itertools
import json
import subprocess
from pathlib import Path

import pytest
from conftest import DATAEFF, ROOT, TOYS, stored, wait_for
from filelock import FileLock
from made_up import write_own_files
from synthetic import curve, record, save

from dataeff_core.store import Registry

RUN = ["run", *TOYS, "-d", "blobs", "-l", "logged", "-p", "learning-curve(per_class=2)"]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:-40], "not valid UTF-8 JSON"),
        (lambda text: "[1, 2]", "not a dataeff registry"),
        (lambda text: "[" * 100_000, "not valid"),
        (lambda text: text.replace('"format":1', '"format":2'), "newer format 2"),
        (lambda text: text.replace('"accuracy":0.5', '"accuracy":"high"'), "record 1 (id"),
        (lambda text: text.replace('"accuracy":0.5', '"accuracy":NaN'), "not valid"),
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
    assert sum('"identity"' in line for line in path.read_text().splitlines()) == 5
    path.write_bytes(
        json.dumps(json.loads(path.read_text()), indent=4).replace("\n", "\r\n").encode("utf-8-sig")
    )
    assert list(Registry().read().values()) == records


@pytest.mark.parametrize("file", sorted(ROOT.glob("tests/registries/*.json")), ids=lambda file: file.stem)
def test_a_registry_of_each_released_format_opens_whole(cli, file):
    cli("merge", file)
    assert {r["id"]: r for r in stored()} == {r["id"]: r for r in stored(file)}
    assert "+ sed" in cli("leaderboard", "--registry", file).stdout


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


def test_verify_retrains_and_finds_an_improved_score(cli):
    cli(*RUN)
    assert "1 same" in cli("verify", "--rerun", "1", *TOYS).stdout
    assert "1 unverified" in cli("verify", "--rerun", "1", status=1).stdout
    save([stored()[0] | {"metrics": {"accuracy": 1.0}}])
    assert "1 differs" in cli("verify", "--rerun", "1", *TOYS, status=1).stdout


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
