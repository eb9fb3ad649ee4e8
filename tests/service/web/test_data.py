"""Bringing one's own data to the page."""

import pytest
from selenium.webdriver import Keys

from support.browser import STOPS, in_both_browsers


def roles(page):
    return page.run("return [...document.querySelectorAll('#rows select')].map((menu) => menu.value)")


@in_both_browsers
def test_a_dispatcher_gets_their_stops_in_order_and_takes_them_away(page, api, tmp_path):
    (file := tmp_path / "stops.csv").write_text(STOPS)
    page["#file"].send_keys(str(file))
    page.shows("#contents", "4 places")
    assert (page.value("#problem"), roles(page)) == ("tsp", ["label", "latitude", "longitude", ""])
    page.choose("#option-start", "B&Q Depot")
    page.click("#option-closed")
    page.choose("#option-end", "Ås")
    best = api.get(page.solve()).json()["best"]

    assert best["solution"] == ["B&Q Depot", "=<b>Mill</b>", "Port, east", "Ås"]
    assert page.text("#headline") == f"Route of {best['objective']:.2f} km"
    header, *shown = page.rows("#listed")
    assert header == ["No.", "Stop Name", "To next (km)", "Total (km)", "Note"]
    assert [row[1] for row in shown] == best["solution"]
    assert [row[2] for row in shown] == [f"{leg['cost']:.2f}" for leg in best["legs"]] + [""]
    assert page.texts("main b b, td b, svg b") == []

    page.click("#save-answer")
    header, *saved = page.saved_rows("stops.csv")
    assert header == ["No.", "Stop Name", "To next (km)", "Total (km)", "Lat", "Lon", "Note"]
    assert [row[1] for row in saved] == ["B&Q Depot", "'=<b>Mill</b>", "Port, east", "Ås"]
    assert (float(saved[0][2]), float(saved[-1][3])) == (best["legs"][0]["cost"], best["objective"])


def test_sets_are_shown_as_they_were_parsed(page):
    page.drop("offers.tsv", "Supplier\tCost\tCovers\nAlder, Inc.\t40\tNuts (M8), <b>glue\nElm\t15\t<b>glue\n")
    sentence = "Alder, Inc. costs 40, and covers Nuts (M8) and <b>glue"
    page.shows("#reading-example", sentence)
    assert page.texts("#parsed-sets tbody th") == ["Alder, Inc.", "Elm"]
    assert page.texts("#parsed-sets li") == ["Nuts (M8)", "<b>glue", "<b>glue"]
    page.only("greedy")
    page.solve()
    assert sentence in page.text("#job-example")


def test_the_menus_settle_columns_whose_names_say_nothing(page, api):
    page.drop("kunden.csv", "Kunde;Menge;Hoch;Quer\nA;1;52,5;13,4\nB;2;48,1;11,6\nC;1;50,9;6,9\n")
    page.shows("#verdict", "Choose your question")
    page.choose("#problem", "Which nodes watch every link?")
    page.shows("#verdict", "“From” and “To”")
    page.choose("#problem", "In what order do I visit my stops?")
    page.shows("#verdict", "“Latitude” and “Longitude”")
    assert "source=" not in page.text("#verdict")
    for column, role in ((3, "Latitude"), (2, "Longitude")):
        page.choose(f"#role-{column}", role)
        page.shows("#reading:not(.waiting)", "Kunde")
    assert roles(page) == ["label", "", "longitude", "latitude"]
    page.choose("#role-2", "Latitude")  # which swaps the two
    page.shows("#reading:not(.waiting)", "3 places")
    page.only("greedy")
    assert api.get(page.solve()).json()["input"]["columns"] == {
        "label": "Kunde",
        "latitude": "Hoch",
        "longitude": "Quer",
    }


@in_both_browsers
def test_typed_text_survives_a_bad_file_an_example_and_a_reload(page):
    typed = "from,to\nana,ben\nben,cho"
    page.type("#text", typed)
    page.shows("#contents", "3 nodes and 2 edges")
    page.click("#show-examples")
    page["#gallery button"].send_keys(Keys.DOWN)
    page.drop("photo.png", b"\x89PNG\r\n\x1a\n\0\0")
    page.shows("#verdict", "This is a PNG or JPEG image")
    page.click("#remove-file")
    assert page.value("#text") == typed
    page.example("Two shifts")
    page.type("#text", "1")
    edited = page.value("#text")
    for text in (typed, edited, typed):
        page.click("#restore-text")
        assert page.value("#text") == text
    page.reload()
    assert page.value("#text") == typed


def test_a_chosen_question_stays_even_if_the_data_is_in_doubt(page):
    page.choose("#problem", "Which yes-or-no choices cost least?")
    page.paste("1,2,5\n2,3,7\n3,1,9")
    page.shows("#verdict", "could be a matrix or terms")
    assert page.value("#problem") == "qubo"
    page.example("Projects that overlap")
    page.paste("0,2,5,4\n2,0,7,1\n5,7,0,3\n4,1,3,0")
    page.shows("#contents", "4 ")
    assert page.value("#problem") == "qubo"


@pytest.mark.parametrize(
    ("table", "problem", "advice"),
    [
        ("Supplier,Price,Parts\nAlder,40,nuts;bolts\nElm,15,glue\n", "set_cover", "“Set” and “Element”"),
        ("User,Follower,City,Team\nann,bob,Rome,x\nbob,cy,Oslo,y\n", "influence", "“Who tells” and “Who hears”"),
        ("Name,Street,Postcode\nAnn,1 High St,LS1 4AB\nBob,2 Low Rd,YO1 7HH\n", "tsp", "Addresses are not looked up"),
    ],
    ids=["suppliers", "followers", "addresses"],
)
def test_the_advice_suits_the_table(page, table, problem, advice):
    page.drop("table.csv", table)
    page.shows("#verdict", advice)
    assert page.value("#problem") == problem
    assert "“From”" not in page.text("#verdict")


def test_a_name_within_a_longer_one_is_not_reworded(page):
    script = "import('./web/messages.js').then(({ plain }) => arguments[1](plain(arguments[0])))"
    said = page.browser.execute_async_script(script, "the fast-tsp library cannot read a280.tsp as tsp.")
    assert said == "The fast-tsp library cannot read a280.tsp as a tour."


def test_no_option_is_left_over_for_the_next_example_or_file(page):
    page.example("A delivery round")
    page.type("#option-stop_at", "1000")
    page.example("24 European capitals")
    assert (page.value("#option-start"), page.value("#option-stop_at")) == ("", "")
    page.choose("#option-start", "Rome")
    page.drop("stops.csv", STOPS)
    page.shows("#contents", "4 places")
    assert page.value("#option-start") == ""


def test_an_error_uses_the_pages_words_and_clears_the_old_answer(page):
    page.drop("path.txt", "".join(f"n{node} n{node + 1}\n" for node in range(3000)))
    page.shows("#contents", "3,001 nodes")
    page.only("learned_search")
    page.solve()
    assert (page.text("#headline"), page.text("#picture")) == ("1,500 nodes to touch every edge", "")
    assert "1,200 more rows" in page.text("#listed-note")
    page.type("#option-time_limit", "99999")
    page.shows("#outdated", "changed")
    page.click("#solve")
    page.shows("#error", "“Seconds per solver”: over the limit")
    assert page.text("#job") == ""
    page.type("#option-time_limit", Keys.BACKSPACE * 4)
    assert page.text("#error") == "", "an error goes with its cause"
    page.choose("#problem", "In what order do I visit my stops?")
    page.drop("sets.json", '{"sets": {"a": [1]}}')
    page.shows("#verdict", "A tour needs")
    page.click("#verdict-action")
    assert page.value("#problem") == "set_cover"
