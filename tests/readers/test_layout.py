import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nnsel_gui.core.errors import InputError
from nnsel_gui.readers import AmbiguousInputError
from tests.readers.helpers import import_source, read_pasted_cells

EXPECTED_CELLS = {"y": [3.1, -4.5, 5.25, 6], "x": [1, 2, 3, 4], "g": ["a", "b", "a", "b"]}
ROWS = "3.1,1,a\n-4.5,2,b\n5.25,3,a\n6,4,b\n"
TEXT = "y,x,g\n" + ROWS
SPACE_SEPARATED = TEXT.replace(",", " ")
PIPE_SEPARATED = "".join(f"| {row.replace(',', ' | ')} |\n" for row in ROWS.split())


def _add_row_names(header, names, separator=","):
    rows = (f"{name},{row}" for name, row in zip(names, ROWS.split(), strict=True))
    return "\n".join([header, *rows]).replace(",", separator)


EQUIVALENT_TEXTS = {
    "tabs": TEXT.replace(",", "\t"),
    "semicolons and points": TEXT.replace(",", ";"),
    "semicolons and commas": TEXT.replace(",", ";").replace(".", ","),
    "spaces": SPACE_SEPARATED,
    "spaces and commas": SPACE_SEPARATED.replace(".", ","),
    "several tabs": "y\t\tx\tg\n3.1\t\t1\ta\n-4.5\t2\tb\n5.25\t3\t\ta\n6\t\t\t4\tb\n",
    "padded": TEXT.replace(",", " , "),
    "quoted decimal commas": 'y,x,g\n"3,1",1,a\n"-4,5",2,b\n"5,25",3,a\n6,4,b\n',
    "old Mac line ends": TEXT.replace("\n", "\r"),
    "doubled line ends": TEXT.replace("\n", "\r\r\n"),
    "sep line": "sep=:\n" + TEXT.replace(",", ":"),
    "title": "Growth, by plot, in 2024\n\n" + TEXT,
    "title with as many commas": "Growth, by plot, this year\n\n" + TEXT,
    "title in a sheet": "Growth,,\n,,\n" + TEXT,
    "details": "Source:,Lab 4,\nYear:,2024,\nRows:,4,\n" + TEXT,
    "long preamble": "Some words about the data, at length.\n" * 40 + TEXT,
    "comments": "# made 2024-01-05\n# by, a, script\n" + TEXT.replace("6,4", "# late\n6,4"),
    "numpy header": "# " + SPACE_SEPARATED,
    "group names": "Outcome,Design,\n" + TEXT,
    "units": "y,x,g\nkg,cm,\n" + ROWS,
    "a unit like a number": "y,x,g\n$1000,%,\n" + ROWS,
    "one unit": "y,x,g\n(kg),,\n" + ROWS,
    "descriptions": "y,x,g\nYield,Dose,Group\n" + ROWS,
    "blank rows": "\n\ny,x,g\n\n" + ROWS.replace("6,4", ",,\n  \n6,4") + ",,\n\x1a",
    "blank columns": "".join(f",{line},,\n" for line in TEXT.split()),
    "separator after the data only": "y,x,g\n" + ROWS.replace("\n", ",\n"),
    "separator after the header only": "y,x,g,\n" + ROWS,
    "write.csv": _add_row_names('"","y","x","g"', ['"1"', '"2"', '"5"', '"7"']),
    "write.table": _add_row_names("y,x,g", ["Ain", "Aube", "Cher", "Eure"], " "),
    "pandas": _add_row_names(",y,x,g", range(4)),
    "printed by R": "     y x g\n1  3.1 1 a\n2 -4.5 2 b\n3 5.25 3 a\n4    6 4 b\n",
    "Markdown": "| y | x | g |\n|--:|---|---|\n" + PIPE_SEPARATED,
    "code fence": f"```csv\n{TEXT}```\n",
    "footnotes": TEXT + "\nSource: a trial, 2024\nAll plots were watered\n",
    "footnote in a sheet": TEXT + "Provisional,,\n",
    "total": TEXT + "9.85,10,Total\n",
    "total in any language": TEXT + "9.85,10,Yhteensä\n",
    "every line in quotes": "".join(f'"{line}"\n' for line in TEXT.split()),
    "wide commas": TEXT.replace(",", "，"),
    "LaTeX": "\\hline\n" + TEXT.replace(",", " & ").replace("\n", " \\\\\n") + "\\hline\n",
    "MySQL": "+---+\n| y | x | g |\n+---+\n" + PIPE_SEPARATED + "+---+\n4 rows in set\n",
    "polars": "┌───┐\n│ y ┆ x ┆ g │\n│ --- ┆ --- ┆ --- │\n│ f64 ┆ i64 ┆ str │\n╞═══╡\n"
    + PIPE_SEPARATED.replace("|", "│"),
    "Markdown with units": "| y | x | g |\n|---|---|---|\n| kg | cm | |\n" + PIPE_SEPARATED,
    "Stata's list": "     +-------+\n     | y x g |\n     |-------|\n"
    + "".join(f"  {index}. | {row} |\n" for index, row in enumerate(SPACE_SEPARATED.splitlines()[1:], 1)),
    "comment after a row": SPACE_SEPARATED.replace("2 b", "2 b # check this"),
    "merged header": "y,Design,\n,x,g\n" + ROWS,
    "joined files": TEXT.replace("5.25", "y,x,g\n5.25"),
    "subtotals": TEXT.replace("5.25", "-1.4,3,Subtotal\n5.25") + "11.25,7,Subtotal\n9.85,10,Total\n",
    "total on top": "y,x,g\n9.85,10,Total\n" + ROWS,
    "note far to the side": TEXT.replace("\n", ",,\n") + ",,,,checked\n",
    "padded with zero bytes": TEXT + "\0" * 50,
    "mean and more": TEXT + "2.46,2.5,Mean\n4.8,1.29,SD\n",
}


@pytest.mark.parametrize("name", EQUIVALENT_TEXTS)
def test_layout_variants_give_same_table(name):
    assert read_pasted_cells(EQUIVALENT_TEXTS[name]) == EXPECTED_CELLS


@pytest.mark.parametrize(
    "name", ["units", "total", "footnotes", "write.csv", "joined files", "total on top", "title", "details", "comments"]
)
def test_skipped_rows_and_columns_are_noted(name):
    assert len(import_source(EQUIVALENT_TEXTS[name]).notes) == 1
    assert not import_source(TEXT).notes


def test_merged_header_is_not_noted_as_skipped():
    assert not import_source(EQUIVALENT_TEXTS["merged header"]).notes


@pytest.mark.parametrize("rows_above", [1, 2])
@pytest.mark.parametrize(("header", "row"), [("y,x", "{0}.5,{0}"), ("g,x", "id{0},{0}"), ("y,x,z", "{0}.5,{0},7")])
def test_words_among_first_rows_do_not_replace_header(header, row, rows_above):
    lines = [row.format(number) for number in (3, 1, 4, 7, 5, 9, 2)]
    lines.insert(rows_above, ",".join(["lost", "broken", "spilt"][: header.count(",") + 1]))
    text = "\n".join([header, *lines])
    context = import_source(text)
    assert (list(context.table.by_name), context.table.row_count) == (header.split(","), 8)
    assert context.table.by_name["x"].invalid_cells == {rows_above: "broken"}
    assert f"Row {rows_above + 2} " in str(context.assumptions[0])
    assert not import_source(text, header_row=1).assumptions


def test_detected_options_are_recorded():
    detected = import_source("Title\n\ny;x\nkg;cm\n1,5;2\n2,5;3\n").detected
    expected = {"separator": ";", "decimal": ",", "header_row": 3, "first_row": 5, "footer_rows": 0}
    assert expected.items() <= detected.items()


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        (ROWS, dict(zip(["V1", "V2", "V3"], EXPECTED_CELLS.values(), strict=True))),
        ("3,1;4,2\n5,5;6,5\n", {"V1": [3.1, 5.5], "V2": [4.2, 6.5]}),
        ("NA,NA\n1,2\n3,4\n", {"V1": [None, 1, 3], "V2": [None, 2, 4]}),
        ("y\n3,1\n4,25\n", {"y": [3.1, 4.25]}),
        ("body mass\n3.1\n4\n", {"body mass": [3.1, 4]}),
        ("a,b\nyes,no\nno,no\n", {"a": ["yes", "no"], "b": ["no", "no"]}),
        ("land,2019,2020\nA,5,6\nB,7,8\n", {"land": ["A", "B"], "2019": [5, 7], "2020": [6, 8]}),
        (",y\n1990,5.5\n1991,6\n", {"V1": [1990, 1991], "y": [5.5, 6]}),
        ("x,x,,x_2\n1,2,3,4\n", {"x": [1], "x_3": [2], "V3": [3], "x_2": [4]}),
        ('"","a"\n"1","u"\n"2","v"\n"3","u"\n', {"a": ["u", "v", "u"]}),
        (
            "   y job         mar\n1 20  no not married\n2 17 yes     married\n",
            {"y": [20, 17], "job": ["no", "yes"], "mar": ["not married", "married"]},
        ),
        ("Source,ONS\ny,x\n1,2\n3,5\n", {"y": [1, 3], "x": [2, 5]}),
        ("y,x\n1,2\n3,5\nn.d.,n.d.\n", {"y": [1, 3, None], "x": [2, 5, None]}),
        (
            "a,b,c,d\npoints,1000,ratio,2010=100\n1,2,3,4\n5,6,7,9\n",
            {"a": [1, 5], "b": [2, 6], "c": [3, 7], "d": [4, 9]},
        ),
        (
            "         mfr  y\nCorn Pop   K 20\nOats       G 17\nRice       K 25\n",
            {"mfr": ["K", "G", "K"], "y": [20, 17, 25]},
        ),
        ("Lamp,UV\nPoints,3\nStart,1.0\nGain,3\n\ny,x\n1,2\n3,5\n7,6\n", {"y": [1, 3, 7], "x": [2, 5, 6]}),
        ("g,8:00:00,9:00:00\nA,5,6\nB,7,8\n", {"g": ["A", "B"], "8:00:00": [5, 7], "9:00:00": [6, 8]}),
        ("g,1/22/20,1/23/20\nA,5,6\nB,7,8\n", {"g": ["A", "B"], "1/22/20": [5, 7], "1/23/20": [6, 8]}),
        (
            "Before,,After,\nm,sd,m,sd\n1,2,3,4\n5,6,7,9\n",
            {"Before m": [1, 5], "Before sd": [2, 6], "After m": [3, 7], "After sd": [4, 9]},
        ),
        (
            "geo\\TIME_PERIOD\t2019 \t2020 \nAT\t1.5 p\t: c\nBE\t: \t4.5 ep\nCZ\t3 \t6 \n",
            {"geo\\TIME_PERIOD": ["AT", "BE", "CZ"], "2019": [1.5, None, 3], "2020": [None, 4.5, 6]},
        ),
        ("g,y\na,1\nb,2\nSubtotal,4\nc,9\n", {"g": ["a", "b", "Subtotal", "c"], "y": [1, 2, 4, 9]}),
        ('"g" "y"\n"a \\"b\\" c" 1\n"d" 2\n', {"g": ['a "b" c', "d"], "y": [1, 2]}),
        ("Na,K\n1,2\n3,4\n", {"Na": [1, 3], "K": [2, 4]}),
        ('"body\nmass",x\n1,2\n', {"body mass": [1], "x": [2]}),
        ("y,x\n,1\nNA,NA\n3,4\n", {"y": [None, None, 3], "x": [1, None, 4]}),
        ("land,y\nChad,1\nPeru,3\nTogo,\n", {"land": ["Chad", "Peru", "Togo"], "y": [1, 3, None]}),
        ("g,y\nTotal,1\nPart,2\nTotal,3\n", {"g": ["Total", "Part", "Total"], "y": [1, 2, 3]}),
        ('t,y\n"a, b\nc, d",1\ne;f,2\n', {"t": ["a, b\nc, d", "e;f"], "y": [1, 2]}),
        ("t;y\nHi, you, there;1\nBye, for, now;2\n", {"t": ["Hi, you, there", "Bye, for, now"], "y": [1, 2]}),
        ("car name\ty\nModel 3\t1\nModel 5\t2\n", {"car name": ["Model 3", "Model 5"], "y": [1, 2]}),
        (
            "city       body mass   x\nNew York         3.1   1\nRome                   2\nLe Mans         15.5  30\n",
            {"city": ["New York", "Rome", "Le Mans"], "body mass": [3.1, None, 15.5], "x": [1, 2, 30]},
        ),
    ],
)
def test_other_layouts(text, cells):
    assert read_pasted_cells(text) == cells


@pytest.mark.parametrize("row", ["about 3,1,a", "n.d.,n.d.,a"])
@pytest.mark.parametrize("position", [1, 2, 3, 5])
def test_row_with_invalid_numbers_is_read_as_data(row, position):
    lines = TEXT.split()
    lines.insert(position, row)
    column = import_source("\n".join(lines)).table.by_name["y"]
    assert (len(column.values), list(column.invalid_cells)) == (5, [position - 1])


@pytest.mark.parametrize(
    ("text", "option", "option_value", "row_count"),
    [
        (TEXT.replace("-4.5,2,b", "-4.5,2"), "short_rows", True, 4),
        (TEXT + "7.5,5", "short_rows", True, 5),
        ("y x z\n1 2 3\n4 5\n6 7 8\n", "short_rows", True, 3),
        (TEXT + "99,77,Total\n", "footer_rows", 1, 4),
        (TEXT + "2.4625,2.5,\n", "footer_rows", 1, 4),
        ("".join(f"Setting {n},{n}.5\n" for n in range(300)) + "\n" + TEXT, "header_row", 302, 4),
        ("y\n1\n2\n4\n8\n15\n", "footer_rows", 0, 5),
        ("0,1,2\n5.5,6,7\n8,9,1\n", "header_row", 1, 2),
        ("group,10,20\na,1,2\nb,3,4\na,5,6\nb,7,9\n", "header_row", 1, 4),
        ("none,5,6\n1,2,4\n3,4,7\n5,6,9\n", "header_row", 0, 4),
        ("a,b,c\n1,2,3\n\ny,x,z\n4,5,6\n7,8,9\n1,2,4\n", "header_row", 4, 3),
        ("3,1\nlost,broken\n1,2\n4,5\n7,6\n", "header_row", 0, 5),
        ("y,x\n310,500,2\n120,250,3\n", "row_names", True, 2),
        ("y,x\n3.5,1,7\n4.5,2,8\n", "row_names", False, 2),
    ],
)
def test_ambiguous_layout_requests_option(text, option, option_value, row_count):
    with pytest.raises(AmbiguousInputError, match=f"--{option.replace('_', '-')}"):
        read_pasted_cells(text)
    assert import_source(text, **{option: option_value}).table.row_count == row_count


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TEXT.replace("5.25", "5,25"), "Row 4 has the wrong number of cells, 4 instead of 3"),
        (TEXT.replace(",a", ',"a', 1), "Row 2 has a quotation mark"),
        (TEXT.replace(",a", ',"a'), "Row 2 has a quotation mark"),
        ("y,x\n", "no rows of data"),
        ("y,x\ny,x\n", "no rows of data"),
        (" \n\n", "is empty"),
        ("\u200b\n\x0b\n", "is empty"),
        ('[{"y": 1}]', "JSON"),
        ('[["y", "x"],\n[1, 2]]', "JSON"),
        ("[[1.5, 2], [3, 4]]", "JSON"),
        ("<html><table>", "HTML"),
    ],
)
def test_malformed_text_reports_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        read_pasted_cells(text)


def test_options_override_detection():
    assert read_pasted_cells(TEXT, first_row=4, footer_rows=1) == {"y": [5.25], "x": [3], "g": ["a"]}
    assert list(read_pasted_cells(EQUIVALENT_TEXTS["write.csv"], row_names="no")) == ["V1", "y", "x", "g"]
    assert list(read_pasted_cells(EQUIVALENT_TEXTS["descriptions"], header_row=2)) == ["Yield", "Dose", "Group"]
    assert read_pasted_cells("junk\n" * 300 + TEXT, header_row=301) == EXPECTED_CELLS
    assert read_pasted_cells("a~b\n1~2\n", separator="~") == {"a": [1], "b": [2]}


_NUMBERS = st.lists(st.integers(-(10**6), 10**6).map(lambda n: n / 100), min_size=8, max_size=8)
_COUNTS = st.lists(st.integers(0, 3000), min_size=8, max_size=8)
_TEXTS = st.lists(
    st.sampled_from(["a", "None", "New York", "x, y", "p;q", "体重", "Model 3", 'say "hi"']), min_size=8, max_size=8
)


@settings(max_examples=200)
@given(
    columns=st.tuples(_NUMBERS, st.lists(_NUMBERS | _COUNTS | _TEXTS, min_size=1, max_size=4)),
    missing_cells=st.sets(st.tuples(st.integers(0, 7), st.integers(1, 4)), max_size=3),
    separator=st.sampled_from(",;\t| "),
    decimal=st.sampled_from(".,"),
    above=st.sampled_from(["", "Trial of 2024\n", "A title, and more\n\n", "# a\n# b\n"]),
    below=st.sampled_from(["", "\n\n", "\nSource: a survey\n"]),
)
def test_table_round_trips_or_is_ambiguous(columns, missing_cells, separator, decimal, above, below):
    names = ["y", "body mass", "x1", "größe", "z"]
    table = {name: list(cells) for name, cells in zip(names, [columns[0], *columns[1]], strict=False)}
    for row, column in missing_cells:
        if column < len(table):
            table[names[column]][row] = None

    def format_cell(cell):
        text = "NA" if cell is None else str(cell)
        text = f"{cell:.2f}".replace(".", decimal) if isinstance(cell, float) else text
        return '"' + text.replace('"', '""') + '"' if separator in text or '"' in text else text

    rows = [list(table), *zip(*table.values(), strict=True)]
    text = "\n".join(separator.join(map(format_cell, row)) for row in rows)
    context = import_source(above + text + "\n" + below)
    if context.table is None:  # only a last row that happens to be a sum is ambiguous
        assert context.error.option == "footer_rows"
    elif not any("totals" in str(note) for note in context.notes) or below.strip():
        assert read_pasted_cells(above + text + "\n" + below) == table


_TOKENS = [*',;\t| "\n\n\r.-#\0%(e', "1", "2,5", "1.234", "NA", "y", "Total", "1/2/2024", "sep=", "−"]


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from(_TOKENS) | st.text(max_size=2), max_size=40).map("".join),
    st.fixed_dictionaries(
        {},
        optional={
            "header_row": st.integers(0, 4),
            "first_row": st.integers(0, 4),
            "footer_rows": st.integers(0, 2),
            "separator": st.sampled_from([",", "spaces", "aligned"]),
            "row_names": st.booleans(),
            "short_rows": st.booleans(),
            "types": st.sampled_from(["y=date", "V1=date", "V1=number", "V1=factor"]),
        },
    ),
)
def test_any_text_gives_table_or_single_line_error(text, options):
    context = import_source(text, **options)
    if context.table is None:
        assert str(context.error).endswith(".") and "\n" not in str(context.error)
    else:
        assert {len(column.values) for column in context.table.columns} == {context.table.row_count}
