"""The report, in a real browser."""

import shutil

import pytest

import tree2rules as t2r
from tests.support.big_trees import bushy
from tests.support.hostile import HOSTILE, hostile_model, hostile_rows
from tests.support.tables import PENGUINS, hardened, read_rows

pytestmark = pytest.mark.engines


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium")
    assert program, "chromium is not on the PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a page offline, and fails on any script error, dialog or further request."""
    page, events = browser.new_page(offline=True), []

    def open_page(text):
        (tmp_path / "report.html").write_text(text, encoding="utf-8")
        page.on("pageerror", lambda error: events.append(error))
        page.on("dialog", lambda dialog: events.append(dialog.dismiss()))
        page.on(
            "request", lambda request: request.is_navigation_request() or events.append(request)
        )
        page.goto((tmp_path / "report.html").as_uri())
        return page

    yield open_page
    page.close()
    assert events == []


@pytest.fixture(scope="module")
def model():
    return t2r.train(PENGUINS, "species", algorithm="cart", prune="none")


def names(page):
    return page.locator("#table tbody tr:visible th").all_inner_texts()


def test_sorting_and_filtering_by_keyboard(opened, model):
    page = opened(model.report(PENGUINS))
    page.locator("th.share button").press("Enter")
    assert names(page) == model.evaluate(PENGUINS, sort="share").rules["rule"]
    page.locator("th.name button").press("Enter")
    page.select_option("#outcome", label="Gentoo")
    assert names(page) == [rule.name for rule in model.rules if rule.outcome == "Gentoo"]
    page.select_option("#outcome", label="any")
    page.fill("#find", "ISLAND")
    assert names(page) == [rule.name for rule in model.rules if "island" in dict(rule.conditions)]


def test_the_form_gives_the_models_answers(opened, model):
    page = opened(model.report())
    features = [model.features[position] for position in model.predictor.used_features]
    rows = hardened(model, read_rows(PENGUINS)[0])[350::14]
    for row, rule, outcome in zip(rows, model.predict_rule(rows), model.predict(rows), strict=True):
        for feature, field in zip(
            features, page.locator("#form :is(input, select)").all(), strict=True
        ):
            value = row[feature.name]
            if feature.is_number:
                field.fill("" if value is None else repr(value))
            else:
                other = "(missing)" if value is None else "(another value)"
                field.select_option(label=value if value in feature.values else other)
        assert page.inner_text("#answer b") == outcome
        assert page.inner_text("#answer a") == f"rule {rule}"
    page.locator("#form input").first.fill("12 kg")
    assert "expected a number" in page.inner_text("#answer")


def test_the_tree_folds_zooms_and_is_linked_to_the_table(opened):
    page = opened(bushy(2000).report())
    assert page.locator(".card").count() < 100
    page.locator("#table tbody th button").nth(1234).press("Enter")
    assert "rule 1235 " in page.inner_text(".card.chosen:focus")
    page.keyboard.press("Enter")
    assert page.inner_text("#table tr.chosen button:focus") == "1235"
    page.click("#fold")
    assert page.locator(".card:visible").count() == 3
    before = page.locator(".card").first.bounding_box()["width"]
    page.click("#zoom-in")
    assert page.locator(".card").first.bounding_box()["width"] > before * 1.1


def test_changes_findings_a_narrow_screen_and_print(opened, model):
    edited = t2r.parse(
        model.to_text().replace("RULE 1:", "IF body_mass_g > 6000 THEN check\nRULE 1:")
    )
    page = opened(edited.report(PENGUINS, old=model))
    assert "2 of 344 rows" in page.inner_text("#changes")
    assert "takes rows" in page.inner_text("#checks")
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.emulate_media(media="print")
    assert page.locator("#drawing").bounding_box()["width"] <= 700


def test_users_text_stays_text(opened):
    model = hostile_model()
    page = opened(model.report(hostile_rows(), old=t2r.parse('ALWAYS "<img>"'), title=HOSTILE[0]))
    assert page.title() == HOSTILE[0]
    assert page.locator("img").count() == 0
    assert set(page.locator("td.then").all_inner_texts()) == set(HOSTILE)
    for row in hostile_rows():
        page.select_option("#form select", label=row[HOSTILE[0]])
        assert page.inner_text("#answer b") == row[HOSTILE[1]]
