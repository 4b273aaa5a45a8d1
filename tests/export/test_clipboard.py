import pytest
from bs4 import BeautifulSoup

from nnsel_gui.export.clipboard import format_latex_table, to_mime_data
from nnsel_gui.export.latex_markup import escape_latex
from tests.export.sample_reports import TABLE
from tests.plots.sample_figures import SPECIAL_NAMES


def test_the_text_is_tab_separated_numbers():
    titles, first, *_ = (line.split("\t") for line in to_mime_data(TABLE).text().splitlines())
    assert titles[:2] == ["Name", "'=1+1"]
    assert float(first[1].replace(",", ".")) == -1234.56789012


def test_the_html_is_a_table_whose_cells_carry_their_full_values():
    page = BeautifulSoup(to_mime_data(TABLE).html(), "html.parser")
    rows = [row.find_all("td") for row in page.find_all("tr")[1:]]
    assert tuple(row[0].text for row in rows) == SPECIAL_NAMES
    assert all(row[0]["sdnum"].endswith("@") for row in rows)
    assert (rows[0][1].b.text, rows[0][1]["x:num"]) == ("-1,235", "-1234.56789012")


def test_latex_has_one_line_per_table_row():
    lines = format_latex_table(TABLE).splitlines()
    body = lines[lines.index(r"\midrule") + 1 : lines.index(r"\bottomrule")]
    assert [line.count(" & ") for line in body] == [4] * 4
    assert body[2].startswith(r"50\%\_\& & ")


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        (r"\input{x}", r"\textbackslash{}input\{x\}"),
        ("R² of a₀", r"R\textsuperscript{2} of a\textsubscript{0}"),
        ("λ̂ and ŷ", r"\ensuremath{\hat{\lambda}} and \ensuremath{\hat{y}}"),
        ("[a]--b", "{[}a{]}-{}-b"),
        ("Žofie", "Žofie"),
    ],
)
def test_latex_escapes(text, latex):
    assert escape_latex(text) == latex
