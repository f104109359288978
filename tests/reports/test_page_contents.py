"""What the page says: its answers, its tables and its methods."""

import json
import re

import pytest
from conftest import ROOT, write
from four_tasks import BASELINE, SUITES, entrant, trial
from pages import SUBMIT, commands_in, of_class, shipped_leaderboard, shipped_page, text_of, tree_of, with_id
from synthetic import curve, save

import dataeff_core as dataeff
from dataeff_reports.render.page.methods import Paper


def page_of(records, suites=SUITES):
    save(records)
    return tree_of(dataeff.leaderboard(plugins=write("four.py", suites)).render("html"))


def on_lens(head, gain, names=False, **more):
    """Return a head's trials under another encoder of images."""
    params = {"head": head, "names": True} if names else {"head": head}
    told = {"uses_class_names": True} if names else {}
    return entrant("lens", gain, tasks="ab", is_head=False, pretrained=True, params=params, **told, **more)


def levers_in(answer):
    return {
        lever.get("data-lever"): [text_of(lever.find(".//b")), *map(text_of, lever.iter("dt"))]
        for lever in of_class(answer, "lever")
    }


def test_each_gain_is_between_two_rows_that_differ_in_one_thing():
    heads = BASELINE + entrant("good", 0.05) + entrant("seer", 0.3, transductive=True)
    encoders = on_lens("good", 0.08) + on_lens("good", 0.1, names=True) + on_lens("other", 0.09)
    chosen = entrant("good", 0.09, selector="wise") + entrant("lone", 0.2, selector="wise")
    page = page_of(heads + encoders + chosen)
    images = with_id(page, "use-four-images-2")
    assert levers_in(images) == {
        "head": ["+5.0", "55.0", "60.0"],
        "encoder": ["+3.0", "60.0", "63.0"],
        "names": ["+2.0", "63.0", "65.0"],
        "selector": ["+4.0", "60.0", "64.0"],
    }
    assert text_of(images.find(".//h3")) == "good on lens, with names"
    predict, suggest = commands_in(images)
    assert predict[:6] == ["dataeff", "predict", "-d", "my-images", "-l", 'lens(head="good", names=True)']
    assert suggest[1] == "suggest" and "wise" in suggest
    assert list(levers_in(with_id(page, "use-four-tables-4"))) == ["head", "selector"]


def test_the_answer_follows_the_records_at_each_size_and_ignores_other_boards():
    late = entrant("late", -0.1, sizes=(1, 2)) + entrant("late", 0.1, sizes=(4,))
    page = page_of(BASELINE + late + curve("elsewhere", {1: 0.99, 4: 0.99}, dataset="a", validation=5))
    few, more = with_id(page, "use-four-tables-1"), with_id(page, "use-four-tables-4")
    assert [text_of(each.find(".//h3")) for each in (few, more)] == ["Probe on plain", "late on plain"]
    assert levers_in(few)["head"][0] == "-10.0" and "elsewhere" not in text_of(with_id(page, "what-to-use"))


def test_the_scores_by_task_mark_the_best_and_show_the_gain():
    page = page_of(BASELINE + entrant("mixed", [0.1, 0.1, 0.1, -0.2]))
    rows = list(with_id(page, "tasks-four").find(".//tbody"))
    assert [text_of(cell) for cell in rows[0]][2:] == [*["65.0 (+10.0)"] * 3, "35.0 (-20.0)"]
    marked = [[cell.find("strong") is not None for cell in row][2:] for row in rows]
    assert marked == [[True, True, True, False], [False, False, False, True]]


def test_a_condition_that_changes_the_task_is_set_against_its_control(cli):
    def under(noise, score):
        places = [(task, size, repeat) for task in "abcd" for size in (1, 2, 4) for repeat in range(4)]
        return [trial("learner", *place, score, noise) for place in places]

    controls = 'controls={name: "learning-curve(noise=0.1)" for name in conditions}, conditions=conditions'
    plugin = write("four.py", SUITES.replace("conditions=conditions", controls))

    def change():
        [board] = json.loads(cli("leaderboard", "four-robust", "--plugin", plugin, "--format", "json").stdout)
        [row] = board["rows"]
        assert row["area"]["mean"] == pytest.approx(0.8)
        return next(cell["change_from_clean"] for cell in row["points"] if cell["point"] == {"part": "wrong"})

    save(under(0, 0.6) + under(0.2, 0.8))
    assert change() is None
    save(under(0.1, 0.85))
    assert change() == pytest.approx(-0.05)


def test_boards_with_a_single_row_are_folded_away_unless_there_is_nothing_else():
    page = page_of(curve("alone", {1: 0.5, 9: 0.7}, dataset="lonely"))
    assert with_id(page, "single-rows") is None and "open" in of_class(page, "board")[0].attrib
    page = page_of(curve("good", {1: 0.6, 9: 0.8}) + curve("poor", {1: 0.5, 9: 0.7}))
    folded = with_id(page, "single-rows")
    assert "open" not in folded.attrib and "alone" in text_of(folded) and "good" not in text_of(folded)
    assert "good beats poor by 10.0 points" in text_of(with_id(page, "what-to-use"))


STRANGERS = """
import attrs
from dataeff_core import hookimpl
from dataeff_heads.consensus import Consensus

@attrs.frozen
class Heir(Consensus):
    "Does <b>more</b>."

@attrs.frozen
class Cited(Consensus):
    title = "<i>Cited</i>"
    paper = ("Doe (2020), arXiv:2001.00001", "javascript:alert(1)")

@hookimpl
def dataeff_learners():
    return {"heir": Heir, "cited": Cited}
"""


def test_a_strangers_method_has_only_the_paper_that_it_states_and_its_text_stays_text():
    page = page_of([each for name in ("heir", "cited", "gone") for each in curve(name, {1: 0.5})], STRANGERS)
    cited, gone, heir = of_class(page, "method")
    assert text_of(heir) == "Heir heir Does <b>more</b>."
    assert text_of(gone) == "gone gone It has no description here."
    assert text_of(cited).startswith("<i>Cited</i>")
    assert [link.get("href") for link in cited.iter("a")] == ["https://arxiv.org/abs/2001.00001"]


@pytest.mark.parametrize(
    ("text", "url"),
    [
        ("Doe (2020), doi:10.1000/a<b.", "https://doi.org/10.1000/a%3Cb"),
        ("Doe (2020), https://example.org/paper.", "https://example.org/paper"),
        ("Doe & Roe (2020)", "https://scholar.google.com/scholar?q=Doe+%26+Roe+%282020%29"),
        ("dataeff's own", ""),
    ],
)
def test_a_citation_links_to_its_identifier_or_to_a_search(text, url):
    assert Paper.of(text).url == url


@pytest.mark.slow
def test_the_shipped_page_has_every_benchmark_as_an_equal_and_a_card_for_every_row():
    page = tree_of(shipped_page())
    menu = {text_of(link): link.get("href") for link in page.find(".//nav")}
    names = {board.benchmark.name for board in shipped_leaderboard().scoreboards}
    assert {f"#{each.get('id')}" for each in of_class(page, "benchmark")} == {menu[name] for name in names}
    cards = {card.get("id"): card for card in of_class(page, "card")}
    published = [cell for part in of_class(page, "published") for cell in part.iter("td")]
    for cell in page.iterfind(".//td[@class='name']"):
        if cell not in published:
            card = cards[cell.find("button").get("popovertarget")]
            assert commands_in(card) and {"date", "plugins", "data"} <= set(map(text_of, card.iter("dt")))
    assert not re.search(r"±0\.0\b|not run", text_of(with_id(page, "what-to-use")))
    assert with_id(page, "take-part").find(".//a").get("href") == SUBMIT
    citation = dict(re.findall(r"(\w+): (.*)", (ROOT / "CITATION.cff").read_text("utf-8")))
    assert all(citation[key] in text_of(with_id(page, "cite")) for key in ("title", "name", "version"))
    assert len(shipped_page().encode()) < 2_500_000


@pytest.mark.slow
def test_strangers_change_nothing_for_a_shipped_head_that_ignores_the_pool():
    table = with_id(tree_of(shipped_page()), "score-standard-robust").find(".//table")
    column = list(map(text_of, table.iter("th"))).index("strangers")
    rows = [list(map(text_of, row)) for row in table.iterfind("tbody/tr") if len(row) > 1]
    changes = {row[1]: float(re.search(r"\((.*)\)", row[column])[1]) for row in rows}
    assert all(abs(change) <= 0.2 for name, change in changes.items() if "(pool)" not in name)
    assert changes["Consensus (pool)"] < 0
