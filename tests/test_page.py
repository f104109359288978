import shutil
from pathlib import Path

import pytest
from synthetic import curve, save

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
HOSTILE = "</svg><script>document.title='taken'</script>"


@pytest.mark.skipif(not CHROMIUM, reason="no Chromium on PATH")
def test_the_page_works_alone_on_a_phone_in_the_dark(cli):
    mnist = {"dataset": "mnist", "validation": 1000}
    save(
        curve("early", {5: 0.7, 50: 0.8}, **mnist)
        + curve(HOSTILE, {5: 0.4, 50: 0.9}, **mnist)
        + curve("b", {1: 0.5})
    )
    cli("leaderboard", "--out", "board.html")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM)
        page = browser.new_page(viewport={"width": 375, "height": 700}, color_scheme="dark")
        requests, errors = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(Path("board.html").resolve().as_uri())
        assert page.title() == "dataeff leaderboard" and page.locator("section").count() == 2
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 24, 29)"

        table = page.locator("table").first
        assert table.locator("td.name").all_inner_texts() == ["early", HOSTILE]
        table.get_by_role("button", name="5", exact=True).click()
        assert table.locator("td.name").all_inner_texts() == [HOSTILE, "early"]

        page.get_by_role("checkbox", name="early").uncheck()
        assert [group.is_visible() for group in page.locator("[data-series]").all()] == [False, True]
        assert "not measured here" in page.locator(".published").inner_text()
        page.locator("summary").first.click()
        assert "dataeff run -d mnist -l early" in page.locator("details").first.inner_text()
        assert len(requests) == 1 and not errors
