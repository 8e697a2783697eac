"""The report, in a real browser."""

import shutil

import pytest

import tree2rules as t2r
from tests.engines.test_reasons import LIST
from tests.support.big_trees import bushy
from tests.support.hostile import HOSTILE, hostile_model, hostile_rows
from tests.support.tables import PENGUINS, ROOT, hardened, read_rows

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
                other = "(blank)" if value is None else "(another value)"
                field.select_option(label=value if value in feature.values else other)
        assert page.inner_text("#answer b") == outcome
        assert page.inner_text("#answer a") == f"rule {rule}"
    page.locator("#form input").first.fill("12 kg")
    assert "expected a number" in page.inner_text("#answer")


def test_the_tree_folds_zooms_and_is_linked_to_the_table(opened):
    page = opened(bushy(2000).report())
    assert page.locator(".card").count() < 100
    page.fill("#find", "1235")
    page.get_by_role("button", name="1235", exact=True).press("Enter")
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
        model.to_text().replace(
            "RULE 1:", "RULE heavyweight: IF body_mass_g > 6000 THEN check\nRULE 1:"
        )
    )
    page = opened(edited.report(PENGUINS, old=model))
    assert "2 of 344 rows" in page.inner_text("#changes")
    assert "The earlier one decides" in page.inner_text("#checks")
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.emulate_media(media="print")
    assert page.locator("#drawing").bounding_box()["width"] <= 700
    page.set_viewport_size({"width": 700, "height": 1000})
    heights = [name.bounding_box()["height"] for name in page.locator("#table tbody button").all()]
    assert max(heights) < 1.5 * min(heights)  # no name is broken over lines


def test_users_text_stays_text(opened):
    model = hostile_model()
    page = opened(model.report(hostile_rows(), old=t2r.parse('ALWAYS "<img>"'), title=HOSTILE[0]))
    assert page.title() == HOSTILE[0]
    assert page.locator("img").count() == 0
    assert set(page.locator("td.then").all_inner_texts()) == set(HOSTILE)
    for row in hostile_rows():
        page.select_option("#form select", label=row[HOSTILE[0]])
        assert page.inner_text("#answer b") == row[HOSTILE[1]]


def test_a_case_says_what_a_blank_is_taken_as(opened):
    page = opened(t2r.parse(LIST).report())
    page.fill("#form input", "")
    assert "age is blank, so it is taken as 36" in page.inner_text("#answer")
    page.fill("#form input", "10,001")
    assert page.inner_text("#answer b") == "yes"
    page.fill("#find", "age = 30")
    assert names(page) == ["o'gold", "else"]


def test_a_scorecard_shows_its_points_and_a_cut_off_that_moves(opened):
    data = ROOT / "examples" / "credit-g.csv"
    card = t2r.train(data, "class", algorithm="scorecard", max_conditions=6)
    page = opened(card.report(data, by="housing", language="zh", date="2027-01-06"))
    points = [
        float(text.rpartition(": ")[2]) for text in page.locator("#answer li").all_inner_texts()
    ]
    score = float(page.inner_text("#answer").split("总分 ")[1].split()[0])
    assert score == pytest.approx(card.predictor.sum.start[0] + sum(points))
    before = page.inner_text("#cut-says")
    page.locator("#cut").press("End")
    assert before != page.inner_text("#cut-says") and "100.0%" in page.inner_text("#cut-says")
    assert page.locator("#drift tbody tr").count() == 3


def test_rows_without_outcomes_and_outcomes_that_are_no_classes(opened):
    model = t2r.parse("PREDICT species: refer, Adelie\nIF year > 2008 THEN refer ELSE Adelie")
    assert "They are in fact: Adelie 43.3%" in opened(model.report(PENGUINS)).inner_text("#table")
    assert "refer for 50.0%" in model.report([{"year": 2007}, {"year": 2009}])


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_page_is_accessible(browser, model, scheme):
    from axe_playwright_python.sync_playwright import Axe

    page = browser.new_page(offline=True, color_scheme=scheme, bypass_csp=True)
    page.set_content(model.report(PENGUINS, positive="Chinstrap", by="year"))
    assert Axe().run(page).response["violations"] == []
