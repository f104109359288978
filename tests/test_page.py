"""The page, as a visitor uses it in a real browser."""

import shlex
import shutil
from pathlib import Path

import pytest
from conftest import ROOT
from synthetic import curve, save

import dataeff_core as dataeff

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no Chromium on PATH")
HOSTILE = "</svg><script>document.title='taken'</script>"
PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True}
SUBMIT = "https://example.org/pulls?a=1&b=2"


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture(scope="module")
def reference():
    shipped = dataeff.leaderboard(registry=ROOT / "tests/absent.json", reference=True)
    return shipped.render("html", submit_url=SUBMIT)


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
    table.get_by_role("button", name="5", exact=True).click()
    assert table.locator("td.name").all_inner_texts() == [HOSTILE, "early"]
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


def test_a_visitor_finds_the_main_boards_first_and_chooses_among_the_rest(visit, reference):
    page = visit(reference)
    titles = page.locator("h3").all_inner_texts()
    assert titles[0].startswith("Across datasets") and page.locator("h2").first.inner_text() == "mnist-strict"
    first = page.locator("section").first
    assert "cnn1(min_steps=1500) + sed" in first.locator(".left-out").inner_text()
    assert page.get_by_role("link", name=SUBMIT).get_attribute("href") == SUBMIT
    assert page.get_by_text("Marked: the best").count() == 1
    lake = page.locator('section[data-dataset="omniglot(size=105)"] .published tbody').inner_text()
    assert lake.split()[:4] == ["hausdorff", "61.2", "people", "95.5"]

    page.select_option("[name=dataset]", "mnist")
    page.select_option("[name=track]", "learning-curve")
    page.select_option("[name=size]", "200 labels per class")
    assert page.locator("h3:visible").all_inner_texts() == ["mnist · learning-curve"]
    assert first.locator("th[data-size]:visible").all_inner_texts() == ["200"]
    means = [float(row.split()[0]) for row in first.locator("td:visible:nth-child(12)").all_inner_texts()]
    assert len(means) > 5 and means == sorted(means, reverse=True)
    page.select_option("[name=dataset]", "omniglot")
    assert page.get_by_text("No board has").is_visible()
    page.get_by_role("link", name="Other boards").click()
    assert page.locator("h3:visible").all_inner_texts() == titles


def test_on_a_phone_nothing_overflows_and_no_ticks_overlap(visit, reference):
    page = visit(reference, **PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    for edges in page.locator("figure").evaluate_all(
        """figures => figures.map(figure => [...figure.querySelectorAll("text.x")]
            .map(text => text.getBoundingClientRect()).filter(box => box.width)
            .flatMap(box => [box.left + 0.5, box.right - 0.5]))"""
    ):
        assert len(edges) >= 4 and edges == sorted(edges)


def test_on_a_phone_no_name_breaks_inside_a_word(visit, reference):
    read = r"""cells => cells.flatMap(cell => [...cell.childNodes]).filter(node => node.data).flatMap(node =>
        [...node.data.matchAll(/\w+/g)].map(word => {
            const range = new Range();
            range.setStart(node, word.index);
            range.setEnd(node, word.index + word[0].length);
            return [word[0], range.getClientRects().length];
        }))"""
    words = visit(reference, **PHONE).locator("td.name").evaluate_all(read)
    assert ["backbone", 1] in words and [word for word, lines in words if lines > 1] == []


def test_a_learner_has_one_look_and_no_other_has_it(visit, reference):
    read = """labels => labels.map(label => [label.textContent,
        label.querySelector("svg").getAttribute("color"), label.querySelector("path").getAttribute("d")])"""
    looks = visit(reference).locator(".legend label").evaluate_all(read)
    looks = {(name.split(" [no pool]")[0].split(" (pre-")[0], c, shape) for name, c, shape in looks if shape}
    assert len(looks) == len({name for name, *_ in looks}) == len({look[1:] for look in looks}) > 20


@pytest.mark.parametrize("how", ["point", "tap", "tab"])
def test_every_dot_tells_its_own_value_even_under_another(visit, how):
    means = {"a": 0.6, "b": 0.6, "c": 0.604, "d": 0.8}
    save([r for name, mean in means.items() for r in curve(name, {1: mean, 9: mean + 0.1}, noise=0)])
    page = visit(html(), **(PHONE if how == "tap" else {}))
    page.locator("th button").last.focus()
    page.locator(".plot").evaluate("plot => plot.scrollIntoView()")
    expected = [(name, size, means[name] + gain) for name in "dcab" for size, gain in ((1, 0), (9, 0.1))]
    for dot, (name, size, mean) in zip(page.locator(".dot").all(), expected, strict=True):
        box = dot.bounding_box()
        place = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        if how == "tab":
            page.keyboard.press("Tab")
        else:
            (page.mouse.move if how == "point" else page.touchscreen.tap)(*place)
        lines = page.get_by_role("tooltip").inner_text().splitlines()
        assert any(
            line.startswith(f"{name} at {size} ") and f": {100 * mean:.1f} ±" in line for line in lines
        )
        assert len(lines) == 1 or name != "d"


def test_a_link_survives_new_results(visit):
    save(curve("a", {1: 0.5, 9: 0.7}))
    link = visit(html()).locator("h3 a").get_attribute("href")
    other_data = curve("z", {1: 0.5, 9: 0.7})
    for record in other_data:
        record["identity"]["fingerprint"] = "0" * 16
    save(other_data + curve("b", {1: 0.9}, dataset="earlier") + curve("c", {1: 0.9}, pretrained=True))
    assert visit(html(), link).locator(":target td.name").all_inner_texts() == ["a"]


def test_pretrained_rows_stay_apart_among_the_others(visit):
    save(curve("plain", {1: 0.5, 9: 0.7}) + curve("big", {1: 0.4, 9: 0.9}, pretrained=True))
    page = visit(html(together=True))
    assert [line.get_attribute("stroke-dasharray") for line in page.locator("g polyline").all()] == [
        "none",
        "7 4",
    ]
    page.select_option("[name=size]", index=2)
    assert page.locator("td.name").all_inner_texts() == ["plain", "big (pre-trained)"]


def test_a_boards_command_enters_a_learner_on_its_trials(visit, reference, cli):
    command = visit(reference).locator(".enter code").first.text_content()
    planned = cli(*shlex.split(command.replace("my-learner", "logistic"))[1:], "--dry-run").stdout
    assert "160 trials" in planned and "logistic on mnist, learning-curve:" in planned
