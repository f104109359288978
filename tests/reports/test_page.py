"""The page, as a visitor uses it in a real browser."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from conftest import write
from four_tasks import BASELINE, SUITES, entrant
from synthetic import curve, record, save

import dataeff_core as dataeff

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no Chromium on PATH")
HOSTILE = "</svg><script>document.title='taken'</script>"
PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True}
SUBMIT = "https://example.org/pulls?a=1&b=2"
SOURCE = "dataeff @ git+https://example.org/dataeff"
SHOW_ALL = (
    "document.querySelectorAll('details, .part').forEach(each => { each.hidden = false; each.open = true })"
)


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    empty = tmp_path_factory.mktemp("page") / "empty.json"
    empty.touch()
    shipped = dataeff.leaderboard(registry=empty, reference=True)
    return shipped.render("html", submit_url=SUBMIT, install=SOURCE)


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


def test_the_page_opens_with_the_benchmark_and_its_chart(visit):
    save(BASELINE + entrant("good", 0.05) + entrant("kernel", 0.02))
    page = visit(html(plugins=write("four.py", SUITES)))
    first = page.locator("main > *").first
    assert first.locator("h2").inner_text() == "The four benchmark, version 7"
    assert not page.locator(".board").count()
    assert first.locator("table").first.locator("td.name").all_inner_texts() == ["good", "Kernel", "Probe"]
    assert first.locator("[data-series]:visible").count() == 3 and "Labels saved: " in first.inner_text()
    assert first.locator("dt").all_inner_texts() == ["Kernel", "Probe"]
    assert "dataeff run four --head my-head" in page.locator("#take-part").inner_text()


def test_a_visitor_sees_the_approaches_side_by_side_and_the_address_keeps_the_choice(visit):
    chosen = [record("logistic", 50, repeat, 0.95, n_train=50) for repeat in range(3)]
    for each in chosen:
        each["selector"] = {"name": "typical", "params": {}}
        each["identity"]["selector"] = each["selector"] | {"package": "toys", "revision": 1}
        each["identity"]["protocol"]["name"] = each["protocol"]["name"] = "budget-curve"
        each["summary"]["axis_unit"] = "labels"
    pool = curve("pooled", {5: 0.9}, noise=0, uses_unlabelled=True, n_unlabelled=99)
    plain = curve("plain", {1: 0.5, 5: 0.7}, noise=0) + curve("big", {5: 0.8}, noise=0, pretrained=True)
    save(chosen + pool + plain + curve("plain", {1: 0.3, 2: 0.4}, dataset="other"))
    page = visit(html())

    def state():
        cards = page.locator(".card:visible").all()
        return page.input_value("[name=labels]"), [card.locator("b").all_inner_texts() for card in cards]

    page.select_option("[name=data]", "toy")
    sizes = page.locator("[name=labels] option").all_inner_texts()
    assert sizes == ["1 per class, 10 in all", "5 per class, 50 in all"]
    page.select_option("[name=labels]", "5")
    assert state() == (five := ("5", [["70.0"], ["80.0"], ["90.0"], ["95.0"]]))
    assert "Logistic, labels chosen by Typical" in page.locator(".budget:visible").inner_text()
    page.select_option("[name=labels]", "1")
    page.reload()
    assert state() == ("1", [["50.0"], [], [], []])
    page.go_back()
    assert state() == five
    page.locator(".budget:visible").get_by_role("link", name="big").click()
    assert page.locator(":target td.name").all_inner_texts() == ["big"] and state() == five


@pytest.mark.slow
def test_every_choice_of_the_menus_shows_something(visit, reference):
    page = visit(reference)
    counts = page.evaluate(
        """() => [...data.options].flatMap(({ value }) => {
            choose(value);
            return [...labels.options].map(size => size.value).concat(labels.length ? [] : [""]).map(size => {
                choose(value, size);
                return all(size ? ".budget:not([hidden])" : ".board:not([hidden])").length;
            });
        })"""
    )
    assert len(counts) > 50 and all(counts)
    assert {"CIFAR-10", "EuroSAT", "Fashion-MNIST"} <= {
        text.split(" (")[0] for text in page.locator("optgroup[label=images] option").all_inner_texts()
    }
    assert page.get_by_role("link", name=SUBMIT).get_attribute("href") == SUBMIT
    page.select_option("[name=data]", "omniglot(size=105)")
    assert page.locator(".published:visible tbody").inner_text().split()[:4] == [
        "hausdorff",
        "61.2",
        "people",
        "95.5",
    ]


@pytest.mark.slow
def test_on_a_phone_nothing_overflows_overlaps_or_breaks_inside_a_word(visit, reference):
    page = visit(reference, **PHONE)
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
    words = page.locator("td.name span, td.name code").evaluate_all(read)
    assert ["backbone", 1] in words and [word for word, lines in words if lines > 1] == []


@pytest.mark.slow
def test_a_method_has_one_look_and_no_two_leaders_share_a_colour(visit, reference):
    read = """legends => legends.map(legend => [...legend.children].map(label => [label.textContent,
        label.querySelector("svg").getAttribute("color"), label.querySelector("path").getAttribute("d")]))"""
    legends = visit(reference).locator(".legend").evaluate_all(read)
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
    page.locator("th button").last.focus()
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
    link = visit(html()).get_by_role("link", name="Link").get_attribute("href")
    other_data = curve("z", {1: 0.5, 9: 0.7})
    for each in other_data:
        each["identity"]["fingerprint"] = "0" * 16
    save(other_data + curve("b", {1: 0.9}, dataset="earlier") + curve("c", {1: 0.9}, pretrained=True))
    assert visit(html(), "?data=earlier" + link).locator(":target td.name:visible").all_inner_texts() == ["a"]


@pytest.mark.slow
def test_pretrained_rows_stay_apart_among_the_others(visit):
    save(curve("plain", {1: 0.5, 9: 0.7}) + curve("big", {1: 0.4, 9: 0.9}, pretrained=True))
    page = visit(html(together=True))
    assert [line.get_attribute("stroke-dasharray") for line in page.locator("g polyline").all()] == [
        "none",
        "7 4",
    ]
    page.get_by_role("button", name="9", exact=True).click()
    assert page.locator("td.name").all_inner_texts() == ["plain", "big (pre-trained)"]


@pytest.mark.slow
def test_every_command_works_as_printed(visit, reference, cli):
    page = visit(reference)
    steps = [
        shlex.split(line)
        for text in page.locator("#take-part pre").all_inner_texts()
        for line in text.splitlines()
    ]
    assert steps[0] == ["pip", "install", SOURCE]
    cli(*steps[1][1:])
    plugin = next(Path(steps[2][-1]).glob("src/*/__init__.py"))  # in place of installing the package
    assert " to run" in cli(*steps[3][1:], "--plugin", plugin, "--dry-run").stdout
    assert "#" in cli(*steps[4][1:]).stdout

    def commands(selector):
        return [shlex.split(text)[1:] for text in page.locator(selector).all_text_contents()]

    planned = cli(
        *(word.replace("my-learner", "logistic") for word in commands(".enter code")[0]), "--dry-run"
    )
    assert "160 trials" in planned.stdout and "logistic on mnist, learning-curve:" in planned.stdout
    for words in commands(".enter code") + commands(".origins pre"):
        flags = list(zip(words[1::2], words[2::2], strict=True))
        assert words[0] == "run" and {"-d", "-l", "-p", "--repeats"} <= dict(flags).keys()
    left_out = page.locator(".left-out .notes").all_text_contents()
    assert "cnn1(min_steps=1500) + sed" in left_out[0]
    for names, words in zip(left_out, commands(".left-out pre"), strict=True):
        shown = cli(*words, "--format", "csv").stdout.replace('""', '"')
        assert all(name.split(" at ")[0] in shown for name in names.rpartition(". This")[0].split("; "))
