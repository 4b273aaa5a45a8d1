from datetime import datetime, timedelta

import numpy as np
import pytest
from babel.dates import format_date
from hypothesis import given
from hypothesis import strategies as st

from nnsel_gui.core.errors import InputError
from nnsel_gui.data import level_order
from nnsel_gui.readers import IMPORT_OPTION_FIELDS, AmbiguousInputError, ImportOptions
from nnsel_gui.readers.cells import quote_cell
from nnsel_gui.readers.dates import parse_dates
from tests.readers.helpers import import_source, read_pasted_cells, read_pasted_table, to_cell_lists


def _build_text(cells, separator="\t"):
    rows = (f"{cell}{separator}{row * row + 7}" for row, cell in enumerate(cells))
    return f"y{separator}x\n" + "\n".join(rows)


def _read_column(cells, **options):
    return read_pasted_table(_build_text(cells), **options).by_name["y"]


def _to_epoch_days(*fields):
    return (datetime(*fields) - datetime(1970, 1, 1)).total_seconds() / 86400


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "999", "1,234,567"], [1234.5, 999, 1234567]),
        (["1.234,5", "999", "12.000"], [1234.5, 999, 12000]),
        (["1\xa0234,5", "2 000", "3\u202f000"], [1234.5, 2000, 3000]),
        (["1'234.5", "2’000"], [1234.5, 2000]),
        (["12,34,567", "1,000"], [1234567, 1000]),
        (["0,123", "1,234"], [0.123, 1.234]),
        (["−1.5", "–2", "+3", "1e−3", "1.5D+02"], [-1.5, -2, 3, 0.001, 150]),
        (["１２．５", "3"], [12.5, 3]),
        (["12.5%", "7 %"], [0.125, 0.07]),
        (["$1,200.50", "-$3", "$4"], [1200.5, -3, 4]),
        (["(1.25)", "2.5", "3"], [-1.25, 2.5, 3]),
        (["$(1,200.50)", "($3)", " $-   "], [-1200.5, -3, 0]),
        (["CHF 1’200.50", "CHF 3.10"], [1200.5, 3.1]),
        (["R$ 3,10", "R$ 4,25"], [3.1, 4.25]),
        (["3,10 zł", "4,25 zł"], [3.1, 4.25]),
        (["%12,5", "%7"], [0.125, 0.07]),
        (["٣٫٥", "2·25", "1.5×10^2", "\u200e4\u200b"], [3.5, 2.25, 150, 4]),
        (['="1.5"', "'2.5"], [1.5, 2.5]),
        (["310", "980", "1,180"], [310, 980, 1180]),
        (["310", "980", "1.180"], [310, 980, 1180]),
        (["1", "..", ":", "NULL", "\\N", "<NA>", "n.a.", ".a", "-nan", "-1.#IND"], [1] + [None] * 9),
        (["1.25-", "2.5"], [-1.25, 2.5]),
        (["1", "na", "N/a", "nan", ".", "#n/a", "#DIV/0!", "#WERT!", "", "Err:502"], [1] + [None] * 9),
    ],
)
def test_formatted_numbers_are_parsed(cells, values):
    assert read_pasted_cells(_build_text(cells))["y"] == values


@pytest.mark.parametrize(
    "invalid_text",
    ["n.d.", "-", "<0.5", "1,5", "12%", "1.2.3", "Inf", "1_0", "1\x002", "None", "10²", "1e999", "2024-01-05"],
)
def test_invalid_cell_is_reported(invalid_text):
    cells = [f"{row}.5" for row in range(500)]
    cells[321] = invalid_text
    column = _read_column(cells)
    assert (column.kind, column.invalid_cells) == ("number", {321: invalid_text})
    assert "row 322" in str(column.issue) and invalid_text in str(column.issue)


def test_repeated_invalid_text_keeps_column_numeric():
    column = _read_column(["?" if row % 3 else f"{row}.5" for row in range(90)])
    assert (column.kind, len(column.invalid_cells)) == ("number", 60)


def test_shared_unit_is_stripped_and_mixed_units_are_reported():
    context = import_source(_build_text([f"{row},5 kg" for row in range(9)]))
    assert to_cell_lists(context.table)["y"] == [row + 0.5 for row in range(9)]
    assert context.notes[0].get_argument("suffix") == quote_cell("kg")
    assert "“0 g”" in str(_read_column([f"{row} {'k' * (row % 2)}g" for row in range(9)]).issue)
    doses = ["5 mg", "10 mg"] * 20
    assert (_read_column(doses).levels, _read_column(doses).issue) == (("10 mg", "5 mg"), "")
    assert _read_column(doses, types="y=number").values[:2].tolist() == [5, 10]


def test_placeholder_is_not_missing_in_factor_or_with_explicit_markers():
    assert _read_column(["null", "wild", "null"]).levels == ("null", "wild")
    assert _read_column(["1", "..", "2"], missing="NA").invalid_cells == {1: ".."}


@pytest.mark.parametrize("text", ["y;x\n310;1\n980;2\n1,180;4\n", "y,x\n310,1\n980,2\n1.180,4\n"])
def test_possible_thousands_separator_is_ambiguous(text):
    assert import_source(text).error.option == "decimal"


@given(
    st.lists(
        st.tuples(st.sampled_from(["", "a" * 23, "É"]), st.text("aAbé-.019", min_size=1, max_size=4)).map("".join),
        min_size=1,
    )
)
def test_vectorized_level_sort_matches_sort_key(texts):
    order, ranks = level_order.sort_unique_levels(texts, level_order.build_sort_keys(texts))
    unique_texts = [texts[index] for index in order]
    assert unique_texts == sorted(set(texts), key=level_order.get_level_sort_key)
    assert [unique_texts[index] for index in ranks] == texts


def test_periods_are_dates_on_request():
    days = _read_column(["2024-04", "2024M04", "2024Q2", "Apr-24"], types="y=date").values
    assert days.tolist() == [_to_epoch_days(2024, 4, 1)] * 4


def test_parentheses_are_invalid_in_column_with_minus_signs():
    assert _read_column(["-1.5", "(0.3)", "2.5"]).invalid_cells == {1: "(0.3)"}


def test_comma_separated_list_is_not_parsed_as_decimal():
    assert read_pasted_table('y,pick\n3.5,"1,2"\n4.5,3\n5.5,2\n').by_name["pick"].invalid_cells == {0: "1,2"}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("y;x\n3,100;1\n4,000;2\n", 3.1),
        ("y,x\n3.100,1\n4.000,2\n", 3.1),
        ("y;x\n3.100;1,5\n4.000;2\n", 3100),
        ('y,x\n"3,100",1.5\n"4,000",2\n', 3100),
        ("y;x\n3,100;1.5\n4,000;2\n", 3100),
    ],
)
def test_ambiguous_decimal_mark_is_inferred_from_other_columns(text, value):
    assert read_pasted_cells(text)["y"][0] == value


@pytest.mark.parametrize("text", ['y,x\n"3,100",1\n980,2\n', "y;x\n3.100;1\n980;2\n", "y\tx\n3,100\t1\n980\t2\n"])
def test_ambiguous_decimal_mark_raises_without_evidence(text):
    with pytest.raises(AmbiguousInputError, match=r"“3.100” in column “y”.*--decimal"):
        read_pasted_cells(text)
    assert {read_pasted_cells(text, decimal=mark)["y"][0] for mark in ("point", "comma")} == {3.1, 3100}


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-01-05", "2024-03-17"],
        ["2024-01-05 00:00", "2024-03-17T00:00:00.000"],
        ["Friday, January 5, 2024", "Sun 17 Mar 2024"],
        ["2024. 01. 05.", "17MAR2024:00:00:00"],
        ["2024/1/5", "2024/3/17"],
        ["05/01/2024", "17/03/2024"],
        ["1/5/24", "3/17/24"],
        ["5.1.2024", "17.3.2024"],
        ["5 Jan 2024", "17-MAR-24"],
        ["January 5, 2024", "17mar2024"],
        ["2024年1月5日", "2024年3月17日"],
        ["5. Januar 2024", "So., 17. März 2024"],
        ["Freitag, den 5. Jänner 2024 um 00:00 Uhr", "17. Mrz 24"],
        ["5 de enero de 2024", "dom, 17 mar 2024"],
        ["vendredi 5 janvier 2024 à 00h00", "17-mars-24"],
        ["sexta-feira, 5 de janeiro de 2024", "17/MARCO/2024"],
        ["2024年1月5日 上午12:00:00", "2024年三月17日星期日"],
        ["5-一月-2024", "2024/3/17 上午 12:00"],
        ["January 5th, 2024 at 12:00 a. m.", "2024-Mar-17"],
        ["2024/01/05 12:00:00 AM EST", "2024/03/17 12:00:00 AM GMT+8"],
        ["2024-01-05 00:00 Asia/Tokyo", "2024-03-17 00:00:00 CEST"],
        ["2024-01-05T02:30:00+02:30", "2024-03-17 12:00 AM"],
    ],
)
def test_date_formats_are_parsed(cells):
    column = _read_column(cells)
    assert (column.kind, column.values.tolist()) == ("date", [_to_epoch_days(2024, 1, 5), _to_epoch_days(2024, 3, 17)])


@pytest.mark.parametrize("locale", ["en", "de", "de_AT", "es", "fr", "fr_CA", "pt", "pt_PT", "zh", "zh_Hant"])
@pytest.mark.parametrize("style", ["medium", "long", "full"])
def test_every_month_of_cldr_formats_is_parsed(locale, style):
    timestamps = [datetime(2024, month, month + 12) for month in range(1, 13)]
    column = _read_column([format_date(timestamp, style, locale) for timestamp in timestamps])
    assert column.values.tolist() == [_to_epoch_days(2024, month, month + 12) for month in range(1, 13)]


@pytest.mark.parametrize("pattern", ["%Y-%m-%d %H:%M:%S.%f", "%d/%m/%Y %I:%M:%S,%f %p", "%a %d %B %Y %H:%M:%S.%f"])
def test_vectorized_date_parser_matches_datetime(pattern):
    offsets = np.random.default_rng(0).integers(0, 400 * 365 * 86_400_000, 3000).tolist()
    timestamps = [datetime(1800, 1, 1) + timedelta(milliseconds=offset) for offset in offsets]
    days = parse_dates([timestamp.strftime(pattern) for timestamp in timestamps], "dmy")
    expected = [(timestamp - datetime(1970, 1, 1)) / timedelta(days=1) for timestamp in timestamps]
    np.testing.assert_allclose(days, expected, rtol=1e-15)


@pytest.mark.parametrize("cells", [["Set 1001", "Set 1002"], ["Model 2020", "Model 2021"], ["1:10", "1:20", "50:50"]])
def test_labels_that_resemble_dates_or_times_remain_levels(cells):
    assert _read_column(cells).levels == tuple(cells)


@pytest.mark.parametrize(
    ("cells", "seconds"),
    [
        (["26:00:00", "0:00:01.5", "-1:00:00", "Na"], [93_600, 1.5, -3600, None]),
        (["08:30", "17:45"], [30_600, 63_900]),
        (["12:15 AM", "1:05 p.m."], [900, 47_100]),
        (["3:43.13", "4:01.5"], [223.13, 241.5]),
    ],
)
def test_times_are_seconds_with_a_note(cells, seconds):
    context = import_source(_build_text(cells))
    assert to_cell_lists(context.table)["y"] == seconds
    assert "seconds" in str(context.notes[0])


def test_time_without_hours_is_invalid_among_full_times():
    assert _read_column(["1:02:10", "59:30", "1:10:00"]).invalid_cells == {1: "59:30"}


@pytest.mark.parametrize("unconverted", ["14/03/2024", "3/14/2024"])
def test_partly_converted_dates_are_swapped_only_on_request(unconverted):
    text = _build_text(["2024-02-03 06:00", unconverted, "2024-05-03"])
    assert import_source(text).error.option == "swap_dates"
    for swap_dates, first, last in [(True, (3, 2), (3, 5)), (False, (2, 3), (5, 3))]:
        expected = [_to_epoch_days(2024, *first, 6), _to_epoch_days(2024, 3, 14), _to_epoch_days(2024, *last)]
        assert read_pasted_cells(text, swap_dates=swap_dates)["y"] == expected
    assert import_source(_build_text(["2024-02-03", unconverted, "2024-05-13"])).error is None


@pytest.mark.parametrize("options", [{}, {"missing": "NA,NaN,-99"}])
def test_word_spelled_like_a_missing_marker_is_missing_only_among_numbers(options):
    cells = read_pasted_cells("g,y\nK,1.5\nNa,Na\nNan,2\nNA,na\nCa,4\n", **options)
    assert cells == {"g": ["K", "Na", "Nan", None, "Ca"], "y": [1.5, None, 2, None, 4]}


def test_zero_padded_code_in_text_is_a_number_with_a_note():
    context = import_source("zip,month\n010,01\n250,12\n")
    assert to_cell_lists(context.table) == {"zip": [10, 250], "month": [1, 12]}
    assert len(context.notes) == 1 and "“010” was read as 10" in str(context.notes[0])


@pytest.mark.parametrize(
    ("name", "cell", "kind"), [("subject", "207a", "factor"), ("subject", "n.d.", "number"), ("mass", "207a", "number")]
)
def test_identifier_with_letters_is_a_factor(name, cell, kind):
    assert read_pasted_table(f"{name},y\n100,3\n101,1\n102,4\n103,1\n{cell},5\n").by_name[name].kind == kind


def test_identifiers_with_a_letter_suffix_are_not_measurements_with_a_unit():
    cells = [*map(str, range(100, 130)), "207a", "207b", "229a", "229b"]
    column = read_pasted_table("subject,y\n" + "".join(f"{cell},1\n" for cell in cells)).by_name["subject"]
    assert (column.kind, column.issue) == ("factor", "")


def test_long_integers_are_a_factor_only_if_floats_would_merge_them():
    ids = ["9007199254740992001", "9007199254740992002", "7"]
    assert read_pasted_cells(_build_text(ids))["y"] == ids
    assert _read_column(ids, types="y=number").kind == "number"
    assert _read_column(["19588445600000001", "20892376700000003"]).kind == "number"


def test_ambiguous_date_order_is_reported():
    text = _build_text(["01/02/2024", "01/03/2024"])
    context = import_source(text)
    assert context.error.option == "date_order"
    assert context.table.by_name["y"].issue == context.error.message
    assert "--date-order" in str(context.error)
    assert read_pasted_cells(text, date_order="dmy")["y"][0] == _to_epoch_days(2024, 2, 1)
    assert read_pasted_cells(text, date_order="mdy")["y"][0] == _to_epoch_days(2024, 1, 2)


def test_invalid_date_is_reported():
    assert _read_column(["2024-02-28", "2024-02-30", "2024-03-01"]).invalid_cells == {1: "2024-02-30"}


def test_levels_are_normalized_and_sorted():
    assert _read_column(["b", " B", "e\u0301", "é", "a ", "z"]).levels == ("a", "b", "B", "é", "z")
    assert _read_column(["true", "False", "TRUE"]).levels == ("FALSE", "TRUE")


def test_missing_markers_are_configurable():
    text = "land,y\nNA,-99\nDE,-99.0\nFR,3\nIT,?\n"
    assert read_pasted_cells(text, missing="-99,?") == {"land": ["NA", "DE", "FR", "IT"], "y": [None, None, 3, None]}


def test_types_can_be_chosen():
    text = "zip,y,day,code\n010,1,45296,20240105\n9,oops,45297,20240106\n010,3,45298,20240107\n"
    context = import_source(text, types="zip=factor,y=number,day=date,code=date")
    cells = to_cell_lists(context.table)
    assert context.table.by_name["zip"].levels == ("9", "010")
    assert cells["y"] == [1, None, 3] and context.notes[0].get_argument("cell") == quote_cell("oops")
    assert cells["day"][0] == cells["code"][0] == _to_epoch_days(2024, 1, 5)
    with pytest.raises(InputError, match="no column “w”"):
        read_pasted_cells(text, types="w=date")


def test_options_parse_from_text_and_json():
    options = ImportOptions(separator="tab", header_row="2", row_names="no", types="a=b=date")
    assert options == ImportOptions(separator="\t", header_row=2, row_names=False, types={"a=b": "date"})
    assert ImportOptions(**options.to_json()) == options


@pytest.mark.parametrize("name", sorted(IMPORT_OPTION_FIELDS.keys() - {"sheet", "member", "missing"}))
def test_invalid_option_raises_input_error(name):
    with pytest.raises(InputError, match=f"{IMPORT_OPTION_FIELDS[name].metadata['label']} can't be “hex”"):
        ImportOptions(**{name: "hex"})
