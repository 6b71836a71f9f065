"""Reports in a real browser. `ci/test --slow` fetches one; screenshots go to build/screenshots."""

import json
import re

import pytest

from fixtures.sample_results import KINDS, SHOWN, sample, with_names
from vramlab.reports import html

pytestmark = pytest.mark.slow

# Until each picture that can be seen has been drawn.
DRAWN = "all('figure').every(one => !one.checkVisibility() || one.querySelector('.readout'))"
# The least ratio of any text's luminance to that of what lies behind it, as WCAG has it.
CONTRAST = """() => {
  const parts = (colour) => colour.match(/[\\d.]+/g).map(Number);
  const linear = (n) => (n <= 10 ? n / 3294 : ((n / 255 + 0.055) / 1.055) ** 2.4);
  const light = ([r, g, b]) => 0.05 + 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b);
  const behind = (one) => {
    const colour = parts(getComputedStyle(one).backgroundColor);
    return colour[3] === 0 ? behind(one.parentElement) : colour;
  };
  const hasText = (one) => [...one.childNodes].some((node) => node.data?.trim());
  return all("body *").filter((one) => one.checkVisibility() && hasText(one)).map((one) => {
    const [a, b] = [light(parts(getComputedStyle(one).color)), light(behind(one))];
    return [Math.max(a / b, b / a), one.outerHTML.slice(0, 80)];
  }).sort((a, b) => a[0] - b[0])[0];
}"""
INK = """() => all(".plot").filter((one) => one.checkVisibility()).map((one) => {
  const canvas = one.querySelector("canvas");
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return data.filter((value, index) => index % 4 === 3 && value > 200).length;
})"""


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page, and at the end of the test fails if it complained or asked for anything."""
    complaints, pages = [], []

    def open_page(text, width=1240, **options):
        (path := tmp_path / f"{len(pages)}.html").write_text(text)
        page = browser.new_page(viewport={"width": width, "height": 900}, offline=True, **options)
        pages.append(page)
        page.set_default_timeout(120_000)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.on("request", lambda request: complaints.extend({request.url} - {path.as_uri()}))
        page.goto(path.as_uri())
        if options.get("java_script_enabled", True):
            settle(page)
        return page

    open_page.complaints = complaints
    yield open_page
    for page in pages:
        page.close()
    assert [text for text in complaints if "willReadFrequently" not in text] == []


def settle(page):
    frames = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
    page.evaluate(frames)
    page.evaluate(frames)
    assert page.evaluate(DRAWN)


def use_everything(page):
    page.evaluate("all('details').forEach(one => one.open = true)")
    settle(page)
    for index in range(page.locator("[role=tab]").count()):
        page.locator("[role=tab]").nth(index).dispatch_event("click")
        settle(page)
        for picture in page.locator("[role=application]:visible").all():
            picture.press("End")


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_is_drawn_and_legible(sim, root, show, kind, scheme):
    page = show(html.render(sample(kind, sim, root)), color_scheme=scheme)
    page.screenshot(path=root / f"build/screenshots/{kind}-{scheme}.png", full_page=True)
    assert page.evaluate("getComputedStyle(document.body).colorScheme") == scheme
    assert page.locator("h2").first.inner_text() == "What to do next"
    assert page.locator("h2").first.bounding_box()["y"] < 400
    use_everything(page)
    charts = page.evaluate(INK)
    assert bool(charts) == (kind in ("run", "capture", "snapshot", "replay", "profile", "merged"))
    assert all(pixels > 500 for pixels in charts)
    ratio, where = page.evaluate(CONTRAST)
    assert ratio >= 4.5, where


@pytest.mark.parametrize(
    "kind", ["run", "sweep", "broken", "replay", "profile", "log", "vary", "compare", "merged"]
)
def test_names_stay_text_and_fit_a_phone(sim, root, show, kind):
    page = show(html.render(with_names(sample(kind, sim, root))), width=380)
    use_everything(page)
    assert page.locator("img, b:not(.bad)").count() == 0
    assert SHOWN in page.locator("main").inner_text()
    assert page.evaluate("document.documentElement.scrollWidth") == 380
    if kind == "run":
        assert SHOWN in page.locator(".map .readout", has_text="0x").first.text_content()
        assert SHOWN in page.locator(".stack li").first.text_content()


def test_the_watch_on_a_page_sees_errors_and_its_policy_stops_other_scripts(sim, root, show):
    planted = "<script>window.ran = 1</script><img src=absent.png></body>"
    page = show(html.render(sample("fit", sim, root)).replace("</body>", planted))
    assert page.evaluate("window.ran") is None
    assert sum("Content Security Policy" in text for text in show.complaints) == 2
    show.complaints.clear()


def tab_to(page, selector):
    for _ in range(100):
        page.keyboard.press("Tab")
        if page.evaluate("one => document.activeElement.matches(one)", selector):
            assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"
            return
    pytest.fail(f"the keyboard does not reach {selector}")


def test_a_run_can_be_read_with_the_keyboard_alone(sim, root, show):
    result = sample("run", sim, root)
    page = show(html.render(result), permissions=["clipboard-read", "clipboard-write"])
    press = page.keyboard.press

    def shown(selector):
        return page.locator(f"{selector}:visible").first.inner_text()

    tab_to(page, ".theme")
    press("Enter")
    assert page.evaluate("getComputedStyle(document.body).colorScheme") == "dark"
    tab_to(page, ".copy")
    press("Enter")
    page.locator(".copy", has_text="Copied").wait_for()
    assert page.evaluate("navigator.clipboard.readText()") == result["repro"]

    tab_to(page, "select")
    press("ArrowDown")
    assert re.search("[0-9] [m\u00b5]s", shown(".plot"))
    press("ArrowUp")
    tab_to(page, ".plot")
    press("ArrowRight")
    assert re.match("Event 1, .*Live blocks: 8 MiB", shown(".chart .readout"))
    press("ArrowRight")
    assert shown(".chart .readout").endswith("Refusal 1")
    pins = page.locator(".pin:visible").count()
    press("+")
    assert page.locator(".pin:visible").count() < pins
    press("0")
    assert page.locator(".pin:visible").count() == pins

    tab_to(page, "[role=tab]")
    assert "refused by the limit" in shown(".tabs ~ div .tabs ~ div .lead")
    press("Home")
    assert "refused by a fault rule" in shown(".tabs ~ div .tabs ~ div .lead")
    press("ArrowRight")
    settle(page)
    tab_to(page, ".rows")
    press("ArrowRight")
    assert re.match("0x[0-9a-f]+ .* 8 MiB from .*steps.c", shown(".map .readout"))
    tab_to(page, ".key")
    press("Space")
    assert page.locator(".piece.dim:visible").count() == 1
    tab_to(page, ".stack summary")
    press("Enter")
    page.locator(".stack[open] li", has_text="(main)").wait_for()


def test_a_sweep_can_be_filtered_with_the_keyboard(sim, root, show):
    page = show(html.render(sample("sweep", sim, root)))
    rows = page.locator("[data-row]:visible")
    tab_to(page, ".only")
    page.keyboard.press("Space")
    assert (rows.count(), page.locator(".shown").inner_text()) == (2, "2 of 4")
    page.keyboard.press("Shift+Tab")
    page.keyboard.type("CRASH")
    assert rows.count() == 1
    tab_to(page, ".item > summary")
    page.keyboard.press("Enter")
    assert "signal 11" in rows.inner_text()


def test_with_no_script_the_verdict_and_the_tables_remain(sim, root, show):
    page = show(html.render(sample("run", sim, root)), java_script_enabled=False)
    assert re.search("FAILED.*It needed a limit.*Allocated at", page.inner_text("main"), re.DOTALL)


def test_a_million_events_give_a_small_page(sim, show):
    """scripts/bench_reports.py times how long it takes to open."""
    sim.run("--capture c", "pairs", "plain", 50_000, 400_000, 1 << 20)
    result = sim("report", "c", "--html", "r.html", "--json", "result.json").result
    assert result["memory"][0]["timeline"]["event"][-1] > 1_000_000
    assert len(json.dumps(result)) < 1 << 20
    assert (sim.folder / "r.html").stat().st_size < 1 << 20
    page = show((sim.folder / "r.html").read_text())
    assert page.evaluate(INK)[0] > 500
    assert 100 < page.locator(".piece").count() < 1500


@pytest.mark.parametrize(("scheme", "width"), [("light", 1240), ("dark", 380)])
def test_the_kinds_of_memory_are_drawn_and_legible(root, show, scheme, width):
    result = json.loads((root / "fixtures/formats/run-explained-1.json").read_text())
    page = show(html.render(result), width, color_scheme=scheme)
    page.screenshot(path=root / f"build/screenshots/kinds-{scheme}.png", full_page=True)
    page.locator("[role=application]").last.press("End")
    assert "Optimizer state: 72.15 MiB" in page.locator(".readout").last.inner_text()
    assert page.evaluate(INK)[-1] > 500
    assert page.evaluate(CONTRAST)[0] >= 4.5
    assert page.evaluate("document.documentElement.scrollWidth") == width
