"""The page, as a visitor uses it in a real browser."""

import re
import shutil
from pathlib import Path

import pytest
from conftest import write
from four_tasks import BASELINE, SUITES, entrant
from pages import shipped_page
from synthetic import curve, save

import dataeff_core as dataeff

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no Chromium on PATH")
HOSTILE = "</svg><script>document.title='taken'</script>"
PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True}
SHOW_ALL = """for (const each of document.querySelectorAll("details, .answer")) {
    each.open = true;
    each.classList.add("chosen");
}"""
GO_TO = "hash => new Promise(done => { addEventListener('hashchange', () => done()); location.hash = hash })"
RELEASED = ["#mnist-learning-curve-7cc414", "#omniglot-one-shot-f58096-challenge-1"]
"""Links to the page of the first release."""


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser):
    pages, requests, errors = [], [], []

    def opened(html, anchor="", **device):
        path = Path(f"board{len(pages)}.html").resolve()
        path.write_text(html, "utf-8")
        pages.append(page := browser.new_page(**device))
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(path.as_uri() + anchor)
        return page

    yield opened
    for page in pages:
        page.close()
    assert not errors and all(url.startswith(Path.cwd().as_uri()) for url in requests)


def html(**options):
    return dataeff.leaderboard(**options).render("html")


def test_the_page_works_alone_on_a_phone_in_the_dark(visit):
    mnist = {"dataset": "mnist", "validation": 1000}
    save(curve("early", {5: 0.7, 50: 0.8}, **mnist) + curve(HOSTILE, {5: 0.4, 50: 0.9}, **mnist))
    page = visit(html(), color_scheme="dark", **PHONE)
    assert page.title() == "dataeff leaderboard"
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 24, 29)"
    table = page.locator("table").first
    assert table.locator("td.name").all_inner_texts() == ["early", HOSTILE]
    for best_first in (True, False):
        table.get_by_role("button", name=re.compile("^50")).click()
        assert (table.locator("td.name").all_inner_texts() == [HOSTILE, "early"]) == best_first
    assert "not measured here" in page.locator(".published").inner_text()

    def drawn_and_ticked():
        ticked = [box.is_checked() for box in page.get_by_role("checkbox").all()]
        return [group.is_visible() for group in page.locator("[data-series]").all()], ticked

    page.get_by_role("checkbox", name="early").uncheck()
    assert drawn_and_ticked() == ([False, True], [False, True])
    page.goto("about:blank")
    page.go_back()
    drawn, ticked = drawn_and_ticked()
    assert drawn == ticked


def four_tasks():
    names = {"is_head": False, "tasks": "ab", "pretrained": True}
    other_encoder = entrant("lens", 0.08, params={"head": "good"}, **names)
    save(BASELINE + entrant("good", 0.05) + entrant("kernel", 0.02) + other_encoder)
    return html(plugins=write("four.py", SUITES))


@pytest.mark.parametrize("has_scripts", [True, False])
def test_a_visitor_chooses_an_answer_and_the_address_keeps_it(visit, has_scripts):
    page = visit(four_tasks(), java_script_enabled=has_scripts)

    def answer():
        shown = page.locator(".answer:visible")
        return shown.locator(".question").inner_text(), shown.locator(".advice b").first.inner_text()

    assert answer() == ("For images with 2 labels per class, use", "63.0")
    page.get_by_role("link", name="4", exact=True).click()
    page.get_by_role("link", name="Tables", exact=True).click()
    assert answer() == ("For tables with 4 labels per class, use", "65.0")
    assert page.locator("h1").bounding_box()["y"] > 0
    page.go_back()
    page.reload()
    assert answer() == ("For images with 4 labels per class, use", "68.0")
    page.locator(".answer:visible h3 button").click()
    assert "dataeff run four -l 'lens(head=\"good\")'" in page.locator(".card:visible").inner_text()


def test_the_keyboard_reaches_answers_cards_and_commands(visit):
    page = visit(four_tasks(), permissions=["clipboard-read", "clipboard-write"])
    page.get_by_role("link", name="Images", exact=True).focus()
    for key in ("Tab", "Enter", "Tab", "Enter"):
        page.keyboard.press(key)
    assert page.locator(".question:visible").inner_text() == "For tables with 1 label per class, use"
    for key in ("Tab", "Tab", "Tab", "Enter", "Tab", "Tab", "Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert page.evaluate("navigator.clipboard.readText()") == "dataeff run four --head good"
    page.keyboard.press("Escape")
    assert not page.locator(".card:visible").count()
    assert page.evaluate("document.activeElement.textContent") == "good on plain"


@pytest.mark.slow
def test_every_table_has_a_link_and_an_address_opens_on_what_it_names(visit):
    page = visit(shipped_page())
    anchors = page.locator(".caption .link").evaluate_all("links => links.map(link => link.hash)")
    assert len(set(anchors)) == len(anchors) == page.locator("table").count() > 80
    links = page.locator("a[href^='#']").evaluate_all("links => links.map(link => link.hash.slice(1))")
    ids = page.locator("[id]").evaluate_all("all => all.map(each => each.id)")
    assert len(set(ids)) == len(ids) and set(links) <= set(ids)

    deepest = page.locator("#single-rows .link").last.get_attribute("href")
    card = page.locator("#single-rows [popovertarget]").first.get_attribute("popovertarget")
    assert page.locator(f"{deepest} table").first.is_hidden()
    for anchor in ("#tasks-standard", deepest, f"#{card}", "#my-learner", "#use-standard-texts-0", *RELEASED):
        page.evaluate(GO_TO, anchor)
        assert 0 <= page.locator(anchor).bounding_box()["y"] < 720, anchor
    page.goto("about:blank")
    page.go_back()
    assert 0 <= page.locator(RELEASED[-1]).bounding_box()["y"] < 200


@pytest.mark.slow
def test_on_a_phone_nothing_overflows_overlaps_or_breaks_inside_a_word(visit):
    page = visit(shipped_page(), **PHONE)
    page.evaluate(SHOW_ALL)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    for edges in page.locator("figure").evaluate_all(
        """figures => figures.map(figure => [...figure.querySelectorAll("text.x")]
            .map(text => text.getBoundingClientRect()).filter(box => box.width)
            .flatMap(box => [box.left + 0.5, box.right - 0.5]))"""
    ):
        assert len(edges) >= 4 and edges == sorted(edges)
    read = r"""cells => cells.flatMap(cell => [...cell.childNodes]).filter(node => node.data).flatMap(node =>
        [...node.data.matchAll(/\w+/g)].map(word => {
            const range = new Range();
            range.setStart(node, word.index);
            range.setEnd(node, word.index + word[0].length);
            return [word[0], range.getClientRects().length];
        }))"""
    words = page.locator("td.name button").evaluate_all(read)
    assert ["Consensus", 1] in words and [word for word, lines in words if lines > 1] == []


@pytest.mark.slow
def test_a_method_has_one_look_and_no_two_leaders_share_a_colour(visit):
    read = """legends => legends.map(legend => [...legend.querySelectorAll("label")].map(label => [
        label.textContent,
        label.querySelector("svg").getAttribute("color"),
        label.querySelector("path").getAttribute("d")]))"""
    legends = visit(shipped_page()).locator(".legend").evaluate_all(read)
    legends = [[(name.removesuffix(" [no pool]"), *look) for name, *look in legend] for legend in legends]
    for legend in legends:
        leaders = list(dict.fromkeys(legend))[:4]
        assert len({colour for _, colour, _ in leaders}) == len(leaders)
    looks = {look for legend in legends for look in legend if look[-1]}
    assert len(looks) == len({name for name, *_ in looks}) > 20


MEANS = {"d": 0.8, "c": 0.604, "a": 0.6, "b": 0.6}


def close_dots():
    save([r for name, mean in MEANS.items() for r in curve(name, {1: mean, 9: mean + 0.1}, noise=0)])
    return html()


@pytest.mark.parametrize("how", ["point", "tap"])
def test_every_dot_tells_its_own_value_even_under_another(visit, how):
    page = visit(close_dots(), **(PHONE if how == "tap" else {}))
    plot, reading = page.locator(".plot"), page.locator(".reading")
    expected = [(name, size, MEANS[name] + gain) for name in MEANS for size, gain in ((1, 0), (9, 0.1))]
    for dot, (name, size, mean) in zip(page.locator(".dot").all(), expected, strict=True):
        plot.evaluate("plot => plot.scrollIntoView({block: 'end'})")
        box = dot.bounding_box()
        place = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        (page.mouse.move if how == "point" else page.touchscreen.tap)(*place)
        lines = reading.inner_text().splitlines()
        assert any(
            line.startswith(f"{name} at {size} ") and f": {100 * mean:.1f} ±" in line for line in lines
        )
        assert len(lines) == 1 or name != "d"
    if how == "tap":
        edges = [
            edge
            for box in (plot.bounding_box(), reading.bounding_box())
            for edge in (round(box["y"]), round(box["y"] + box["height"]))
        ]
        assert edges == sorted(edges) and edges[-1] <= min(
            701, page.locator(".legend").bounding_box()["y"] + 1
        )
    page.keyboard.press("Escape")
    assert reading.inner_text() == ""


def test_a_chart_is_one_tab_stop_with_arrow_keys(visit):
    page = visit(close_dots())
    page.locator("td button").last.focus()
    for key, start in (
        *(("Tab", "d at 1 "), ("ArrowRight", "d at 9 "), ("ArrowRight", "d at 9 "), ("ArrowDown", "c at 9 ")),
        *(("ArrowLeft", "c at 1 "), ("Space", "c at 1 "), ("ArrowUp", "d at 1 "), ("Escape", "")),
    ):
        page.keyboard.press(key)
        assert page.locator(".reading").inner_text()[:7] == start
    assert page.locator("[data-series]:visible").count() == 3
    page.keyboard.press("Tab")
    assert page.evaluate("document.activeElement.closest('figure')") is None


def test_a_link_survives_new_results(visit):
    save(curve("a", {1: 0.5, 9: 0.7}))
    link = visit(html()).get_by_role("link", name="Link").first.get_attribute("href")
    other_data = curve("z", {1: 0.5, 9: 0.7})
    for each in other_data:
        each["identity"]["fingerprint"] = "0" * 16
    save(other_data + curve("b", {1: 0.9}, dataset="earlier") + curve("c", {1: 0.9}, pretrained=True))
    assert visit(html(), link).locator(":target td.name:visible").all_inner_texts() == ["a"]


@pytest.mark.slow
def test_pretrained_rows_stay_apart_among_the_others(visit):
    save(curve("plain", {1: 0.5, 9: 0.7}) + curve("big", {1: 0.4, 9: 0.9}, pretrained=True))
    page = visit(html(together=True))
    assert [line.get_attribute("stroke-dasharray") for line in page.locator("g polyline").all()] == [
        "none",
        "7 4",
    ]
    page.get_by_role("button", name="9", exact=True).click()
    assert page.locator("td.name").all_inner_texts() == ["plain", "big"]
