"""The user's cells come back as they were, in a workbook and in CSV."""

import io

import openpyxl
from python_calamine import CalamineWorkbook

STOPS = """Name,Lat,Lon,Phone,Price,Note,Note,Code
Depot,51.500,-0.10,+44 7700 900015,12.10,first,=1+1,0150
Mill,51.52,0.1,-5 and <more>,3,_x0041_,b\x07ell,1200
"""


def test_downloads_keep_the_users_cells(page, api):
    page.drop("stops.csv", STOPS)
    page.choose("#option-start", "Depot")
    page.only("greedy")
    best = api.get(page.solve()).json()["best"]
    assert (best["stops"][0]["Note"], best["stops"][0]["Note (2)"]) == ("first", "=1+1")
    names, depot, mill = (line.split(",")[1:] for line in STOPS.splitlines())

    page.click("#save-answer")
    saved = [row[4:] for row in page.saved_rows("stops.csv")]
    assert saved[:2] == [names, [cell.replace("=", "'=") for cell in depot]]
    assert saved[2][2] == "'-5 and <more>"

    page.click("#save-workbook")
    content = page.saved_bytes("answer.xlsx")
    rows = (
        CalamineWorkbook.from_filelike(io.BytesIO(content))
        .get_sheet_by_name("Stops", load_merged_cells=False)
        .to_python()
    )
    assert [row[4:] for row in rows] == [
        names,
        [51.5, -0.1, "+44 7700 900015", 12.1, "first", "=1+1", "0150"],
        [51.52, 0.1, mill[2], 3, *mill[4:]],
    ]
    assert rows[2][3] == best["objective"]
    sheet = openpyxl.load_workbook(io.BytesIO(content))["Stops"]
    assert [sheet[place].number_format for place in ("E2", "H2", "H3")] == ["0.000", "0.00", "0"]
    assert sheet["J2"].data_type == "s", "it is text, and no formula"


def test_each_table_gets_a_sheet_with_a_name_that_excel_takes(page):
    script = """const tables = arguments[0].map((title) => ({ title, columns: [{ name: "a" }], rows: [[1]] }));
        import("./web/job/workbook.js")
            .then(({ asWorkbook }) => asWorkbook(tables))
            .then(async (blob) => arguments[1]([...new Uint8Array(await blob.arrayBuffer())]))"""
    content = page.browser.execute_async_script(script, ["Van [1/2]", "B&Q", "b&q", "x" * 40, "?"])
    names = openpyxl.load_workbook(io.BytesIO(bytes(content))).sheetnames
    assert names == ["Van  1 2", "B&Q", "b&q (2)", "x" * 31, "Sheet"]
