"""Tables and plots for a paper, a row's commands, published figures, and what a maintainer vouches for."""

import json
import shlex
import shutil
from pathlib import Path

import attrs
import pytest
from conftest import shell, stored, write
from synthetic import curve, record, save

import dataeff_core as dataeff
from dataeff_core.catalog import Catalog
from dataeff_core.planning.trial import Outcome
from dataeff_core.store import Registry
from dataeff_core.store.naming import spec_of
from dataeff_reports.render.page.published import published_tables
from dataeff_reports.render.rerun_commands import commands_of
from dataeff_reports.selection import ReportSelection

GOOD, POOR = {1: 0.6, 10: 0.8, 100: 0.9}, {1: 0.5, 10: 0.7, 100: 0.8}


def rows(cli, *flags):
    boards = json.loads(cli("leaderboard", "--format", "json", *flags).stdout)
    return {row["learner"]: row for board in boards for row in board["rows"]}


def test_a_suite_chooses_the_shipped_results_and_never_ones_own(cli, monkeypatch):
    shipped = curve("good", GOOD) + curve("good", {10: 0.85}, regularizer="hint")
    shipped += curve("big", GOOD, pretrained=True) + curve("elsewhere", GOOD, dataset="other")
    registry = Registry(save(shipped, "shipped.json"))
    monkeypatch.setattr("dataeff_reports.records.selection.reference_registry", lambda: registry)
    suite = 'datasets = "toy"\nprotocols = "learning-curve(per_class=[1, 10, 100])"\nlearners = '
    assert rows(cli).keys() == {"good", "good + hint", "big", "elsewhere"}
    assert rows(cli, write("good.toml", suite + '"good"')).keys() == {"good"}
    assert rows(cli, write("new.toml", suite + '"new"')).keys() == {"good", "good + hint", "big"}
    plugin = write(
        "mains.py",
        """
        from dataeff_core import Block, Suite, hookimpl
        @hookimpl
        def dataeff_suites():
            block = Block(datasets="toy", learners="good", protocols="learning-curve(per_class=[1, 10])")
            return {"first": Suite("", [block], main=True)}
        """,
    )
    save(curve("mine", {100: 0.7}))
    found = rows(cli, "--reference", "--plugin", plugin)
    assert {name: len(row["points"]) for name, row in found.items()} == {"good": 2, "mine": 1, "elsewhere": 3}
    assert rows(cli, "good.toml", "--reference").keys() == {"good", "mine"}
    assert rows(cli, "good.toml", "--reference", "-l", "good").keys() == {"good", "good + hint"}


@pytest.mark.slow
def test_the_main_suites_rank_their_own_learners_and_the_users(cli):
    mine = dataeff.load_records("mnist-strict", reference=True, learners="logistic")
    for each in mine:
        each["id"], each["learner"]["name"], each["identity"]["learner"]["name"] = (
            "m" + each["id"],
            "mine",
            "mine",
        )
    save(mine)
    [board] = dataeff.leaderboard("mnist-strict", reference=True).boards
    assert len(board.ranked_points) == 8 and all(standing.rank for standing in board.standings)
    assert {"mine", "nearest-neighbour"} <= {standing.row.label for standing in board.standings}
    listed = {text for block in Catalog().suite("domains").blocks for text in block.learners}
    assert {"mine", "contour"} <= rows(cli, "domains", "--reference").keys() <= {"mine", *listed}


@pytest.mark.slow
@pytest.mark.parametrize("protocol", ["one-shot", "learning-curve(validation=1000)", "fixed-subset"])
def test_a_rows_commands_plan_exactly_its_trials(protocol):
    dataset = "omniglot" if protocol == "one-shot" else "mnist"
    board = dataeff.leaderboard(reference=True, datasets=dataset, protocols=protocol).boards[0]
    for row in board.track.rows:
        planned = []
        for command in commands_of(row):
            words = shlex.split(command)[2:]
            flags = {
                f: [v for k, v in zip(words[::2], words[1::2], strict=True) if k == f] for f in words[::2]
            }
            entries = {
                f"{k}s": flags.get(f"-{k[0]}", ()) for k in ("dataset", "learner", "regularizer", "protocol")
            }
            planned += dataeff.plan(**entries, repeats=int(flags["--repeats"][0])).trials
        assert sorted(trial.id for trial in planned) == sorted(r["id"] for r in row.records)


def test_a_board_ranked_on_one_point_shows_no_area(cli):
    save(curve("a", GOOD) + curve("b", {10: 0.85}) + curve("c", {10: 0.5}))
    assert "area" not in cli("leaderboard").stdout


@pytest.mark.slow
def test_latex_has_the_authors_label_columns_and_names(cli):
    save(curve("a", GOOD, params={"k": "x"}, noise=0) + curve("b", POOR))
    flags = ["--label", "tab:mine", "--column", "100", "--column", "1", "--name", "a(k = 'x')", "Ours (k=1)"]
    latex = cli("leaderboard", "--format", "latex", *flags).stdout
    assert r"\label{tab:mine}" in latex and "learner & 100 & 1 \\\\" in latex and "a(k" not in latex
    assert r"Ours (k=1) & \textbf{90.0" in latex
    for wrong, message in (
        (["--column", "are"], "Did you mean 'area'"),
        (["--name", "c", "C"], "'c'"),
        (["--name", "b", " "], "must be some text"),
        (["--name", "b", "X", "--name", 'a(k="x")', "X"], "2 rows"),
        (["--format", "latex", "--label", "a}b"], "A label takes"),
        (["--format", "csv", "--column", "1"], "not for csv"),
        (["--format", "html", "--submit-url", "example.org"], "must begin with https://"),
    ):
        assert message in cli("leaderboard", *wrong, status=2).stderr


@pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="no pdflatex")
def test_a_wide_table_compiles_as_one_and_fits_the_page(cli):
    names = ["a_b & c% #1 {x} \\input{f}", "[first]", "σ-net"]
    wide = {2**n: 0.5 + n / 40 for n in range(10)}
    save([r for name in names for data in ("x", "y") for r in curve(name, wide, dataset=data)])
    cli("leaderboard", "--out", "all.tex")
    cli("leaderboard", "-d", "x", "--out", "one.tex", "--label", "tab:one")
    assert Path("one.tex").read_text().count(r"\toprule") == 1
    body = r"\begin{document}See Table~\ref{tab:one}.\input{one}\input{all}\end{document}"
    write("paper.tex", r"\documentclass{article}\usepackage{booktabs,graphicx}" + body)
    for _ in range(2):
        log = shell("pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex").stdout
    assert "Overfull" not in log and "Warning" not in log
    text = shell("pdftotext", "paper.pdf", "-").stdout
    assert "SeeTable1." in "".join(text.split()) and "[first]" in text and "Table 4" in text


@pytest.mark.slow
def test_plot_returns_its_figure_with_the_authors_names_and_no_type_3_font():
    noisy = [record("b", size, n, score) for size in GOOD for n, score in enumerate([0.5, 0.99, 0.98])]
    save(curve("a", GOOD) + noisy + curve("big", GOOD, pretrained=True))
    figure = dataeff.plot("p.pdf", names={"a": "Ours"})
    [axes] = figure.axes
    labels = [text.get_text() for text in axes.get_legend().get_texts()]
    styles = dict(zip(labels, (line.get_linestyle() for line in axes.lines), strict=True))
    assert styles == {"Ours": "-", "b": "-", "big (pre-trained)": "--"}
    assert max(band.get_paths()[0].vertices[:, 1].max() for band in axes.collections) == 100
    axes.set_title("Mine")
    figure.savefig("again.pdf")
    for name in ("p.pdf", "again.pdf"):
        assert b"/Type3" not in Path(name).read_bytes() and b"/FontFile2" in Path(name).read_bytes()


def test_results_come_as_tidy_frames():
    save(curve("a", GOOD) + curve("b", POOR, 1))
    trials, cells = dataeff.load_frame(), dataeff.leaderboard().to_frame()
    assert len(trials) == 18 and set(trials.selector) == {"random"}
    means = trials.groupby(["learner", "per_class"]).accuracy.mean()
    assert cells.set_index(["learner", "per_class"])["mean"].to_dict() == pytest.approx(means.to_dict())
    assert cells.low.isna().tolist() == (cells.learner == "b").tolist()


@pytest.mark.slow
def test_the_suites_keep_all_their_own_rows_and_show_their_published_figures(monkeypatch):
    suites = ("domains", "mnist-pool", "choose-labels", "cifar-probe", "cifar-training", "hint-summed")
    outcome = Outcome(metrics={"accuracy": 0.5, "error": 0.5}, draw="d", n_test=100)
    planned = {name: [t.record(outcome) for t in dataeff.plan(name, repeats=1).trials] for name in suites}
    shipped = [each for records in planned.values() for each in records]
    for each in shipped:  # some data is not identified until it is loaded
        each["identity"]["fingerprint"] = each["dataset"]["name"]
    registry = Registry(save(shipped, "shipped.json"))
    monkeypatch.setattr("dataeff_reports.records.selection.reference_registry", lambda: registry)
    for name, records in planned.items():
        shown = ReportSelection(suite=name, reference=True).records_to_rank()
        assert {each["id"] for each in shown} == {each["id"] for each in records}
    cells = [cell for name in suites for cell in dataeff.reproduce(name, reference=True)]
    assert {cell.published.point["per_class"] for cell in cells if not cell.measured} == {100}
    boards = dataeff.leaderboard(reference=True).boards
    beside = published_tables(boards, [cell.published for cell in cells])
    places = {row[0].text: board.track.title for board, table in beside.items() for row in table.rows}
    assert places.keys() == {cell.published.name for cell in cells}
    assert (
        "pre-trained" in places["dinov2-small in MIEB"] and "pre-trained" not in places["tuned wide ResNet"]
    )
    assert "unlabelled" in places["Poisson MBO"] and "rounds" not in places["TypiClust"]


@pytest.mark.slow
def test_a_method_with_no_learner_stands_beside_the_row_that_its_suite_names(cli):
    work = {"datasets": "digits", "learners": "logistic", "protocols": "budget-curve(labels=30)"}
    records = dataeff.run(**work, selectors=["random", "coreset"], jobs=1, quiet=True).records
    figure = dataeff.Published(
        source="Someone (2020)",
        name="Theirs",
        dataset="digits",
        learner="logistic",
        protocol="budget-curve",
        point={"labels": 30},
        metric="accuracy",
        mean=0.5,
    )
    figures = [figure, *(attrs.evolve(figure, selector=name) for name in ("coreset", "typical"))]
    cells = dataeff.reproduce(dataeff.Suite("", [dataeff.Block(**work)], figures))
    scores = {str(spec_of(r, "selector")): r["metrics"]["accuracy"] for r in records}
    assert [cell.measured and cell.measured.mean for cell in cells] == [
        scores["random"],
        scores["coreset"],
        None,
    ]
    assert "Bayesian program learning" in cli("reproduce", "lake-runs", "--reference").stdout


@pytest.mark.slow
def test_only_the_keeper_credits_and_confirms(cli):
    work = ["-d", "digits", "-l", "nearest-neighbour", "-p", "learning-curve(per_class=[1,2])", "-j", "1"]
    cli("run", *work, "--registry", "ada.json")
    with Registry("ada.json").editing() as records:
        for each in records.values():
            each |= {"contributor": "A famous lab", "rerun": {"status": "same", "date": "2020-01-01"}}
        each["metrics"]["accuracy"] = 0.999
    assert "not taken over" in cli("merge", "ada.json", "--registry", "plain.json").stderr
    assert not any("rerun" in each or "contributor" in each for each in stored("plain.json"))
    cli("merge", "ada.json", "--contributor", "Ada")
    [row] = rows(cli).values()
    assert row["contributors"] == ["Ada"] and row["reruns"] == {"same": 0, "differs": 0, "trials": 2}

    honest = f"learning-curve(per_class={3 - each['point']['per_class']})"
    cli("verify", "--rerun", "1", "-j", "1", "-p", honest)
    assert "1 of 2 confirmed" in cli("leaderboard").stdout
    cli("verify", "--rerun", "2", "-j", "1", status=1)
    assert "1 of 2 DIFFER" in cli("leaderboard").stdout

    before = stored()
    with Registry("ada.json").editing() as records:
        for each in records.values():
            each["provenance"]["date"] = "2000-01-01"
    cli("merge", "ada.json", "--contributor", "Bob")
    cli("merge", "ada.json")
    assert stored() == before
    cli("merge", "ada.json", "--contributor", " ", status=2)


def test_one_table_has_methods_by_dataset_and_size_under_the_authors_names(cli):
    records = [
        r
        for data in "xy"
        for name, means in (("a", GOOD), ("b", POOR))
        for r in curve(name, means, dataset=data, noise=0)
    ]
    save(records + curve("big", {1: 0.95, 10: 0.99}, dataset="y", pretrained=True, noise=0))
    flags = ["--one-table", "--column", "10", "--column", "1", "--name", "x", "X & co", "--name", "a", "Ours"]
    latex = cli("leaderboard", "--format", "latex", *flags).stdout
    assert latex.count(r"\begin{table}") == 1 and "learner & 10 & 1 & 10 & 1 " in latex
    assert (
        r"\multicolumn{2}{c}{X \& co} & \multicolumn{2}{c}{y} \\" in latex and r"\cmidrule(lr){4-5}" in latex
    )
    lines = cli("leaderboard", "--format", "markdown", *flags).stdout.splitlines()
    header, _, *table = (
        [cell.split(" ±")[0].strip() for cell in line.split("|")[1:-1]] for line in lines if "|" in line
    )
    assert header == ["learner", "X &amp; co: 10", "X &amp; co: 1", "y: 10", "y: 1"]
    assert table[:2] == [["Ours", *["**80.0", "**60.0"] * 2], ["b", *["70.0", "50.0"] * 2]]
    assert table[2][:3] == ["big (pre-trained)", "–", "–"] and table[2][3].startswith("99.00")
    assert "X & co · learning-curve" in cli("leaderboard", "--name", "x", "X & co").stdout


def test_an_ablation_has_a_column_for_each_factor_that_varies(cli):
    settings = [(0.9, 2, "sed+mixup"), (0.8, 2, "sed"), (0.7, 2, "none"), (0.6, 1, "none")]
    save(
        [
            each
            for mean, depth, regularizer in settings
            for each in curve("net", {1: mean}, params={"depth": depth, "width": 8}, regularizer=regularizer)
        ]
    )
    lines = cli("leaderboard", "--ablation", "--column", "1").stdout.split("\n\n")[1].splitlines()
    assert lines[0].split() == ["depth", "mixup", "sed", "1"]
    assert [line.split()[:3] for line in lines[2:]] == [
        ["2", "yes", "yes"],
        ["2", "no", "yes"],
        ["2", "no", "no"],
        ["1", "no", "no"],
    ]
