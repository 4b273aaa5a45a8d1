import re
import shutil
import subprocess
import zipfile
from dataclasses import replace

import docx
import pytest
from bs4 import BeautifulSoup
from PySide6.QtGui import QFontDatabase, QTextDocument
from python_calamine import CalamineWorkbook

from nnsel_gui import __version__
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.methods import METHODS
from nnsel_gui.export.reports import REPORT_FORMATS, iter_report_steps, write_report
from nnsel_gui.export.reports.provenance import describe_data, shorten_citation
from nnsel_gui.presentation.page import ResultTable, TableColumn
from tests.export.sample_reports import MARKUP, make_markup_report, make_matrix_table, make_report
from tests.plots.sample_figures import SPECIAL_NAMES
from tests.support import EXAMPLES_DIRECTORY, load_study, run_headless

pytestmark = [pytest.mark.usefixtures("qapp"), pytest.mark.filterwarnings("ignore:The default load_merged_cells")]


def run_program(program, *arguments, directory=None):
    if not shutil.which(program):
        pytest.skip(f"needs {program}")
    return subprocess.check_output([program, *arguments], cwd=directory, encoding="utf-8")


def read_pdf(path):
    return run_program("pdftotext", "-layout", path, "-")


def read_latex(path, engine="xelatex"):
    run_program(engine, "-interaction=nonstopmode", "-jobname=typeset", path.name, directory=path.parent)
    return read_pdf(path.with_name("typeset.pdf"))


def read_word(path):
    document = docx.Document(path)
    cells = [cell for table in document.tables for row in table.rows for cell in row.cells]
    return " ".join(part.text for part in (*document.paragraphs, *cells))


def read_excel_rows(path):
    workbook = CalamineWorkbook.from_path(path)
    return [row for name in workbook.sheet_names for row in workbook.get_sheet_by_name(name).to_python()]


def read_markdown(path):
    document = QTextDocument()
    document.setMarkdown(path.read_text("utf-8"))
    return document.toPlainText()


READERS = {
    ".html": lambda path: BeautifulSoup(path.read_bytes(), "html.parser").get_text(" "),
    ".pdf": read_pdf,
    ".docx": read_word,
    ".tex": read_latex,
    ".xlsx": lambda path: " ".join(str(cell) for row in read_excel_rows(path) for cell in row),
    ".md": read_markdown,
}


@pytest.mark.parametrize("suffix", REPORT_FORMATS)
def test_every_format_has_all_content_and_escapes_names(suffix, tmp_path):
    write_report(path := tmp_path / f"Žofie 王{suffix}", make_markup_report())
    text = "".join(READERS[suffix](path).split()).replace("∼", "~")
    expected = [*SPECIAL_NAMES, MARKUP, f"nnsel {__version__}", "seed 4711", "Figure 1. Plot of 50%_&"]
    expected += ["Hannan and Quinn, 1979", "Hannan, E. J. and Quinn, B. G. (1979)", "Hannan-Quinn c"]
    chinese_fonts = QFontDatabase.families(QFontDatabase.WritingSystem.SimplifiedChinese)
    if suffix in (".pdf", ".tex") and not chinese_fonts:  # these formats need a font for each glyph
        expected = [fragment for fragment in expected if "体重" not in fragment]
    assert [fragment for fragment in expected if "".join(fragment.split()) not in text] == []


def test_pdflatex_prints_code_points_for_unsupported_characters(tmp_path):
    write_report(path := tmp_path / "report.tex", make_markup_report())
    assert "U+4F53" in read_latex(path, "pdflatex")


def test_html_report_is_self_contained(tmp_path):
    write_report(path := tmp_path / "report.html", make_markup_report())
    page = BeautifulSoup(path.read_bytes(), "html.parser")
    assert [tag["src"][:18] for tag in page.select("[src], [href], script")] == ["data:image/svg+xml"]
    assert list(tmp_path.iterdir()) == [path]


def test_markdown_image_links_resolve(tmp_path):
    write_report(path := tmp_path / "50% (final).md", make_markup_report())
    (link,) = re.findall(r"^!\[.*\]\(([\w/.-]+)\)$", path.read_text("utf-8"), re.MULTILINE)
    assert (tmp_path / link).read_bytes().startswith(b"\x89PNG")


def test_workbook_has_full_precision_and_no_formulas(tmp_path):
    write_report(path := tmp_path / "report.xlsx", make_markup_report())
    assert ["=1+1", -1234.56789012, 0.5, 0.01] in [row[:4] for row in read_excel_rows(path)]
    with zipfile.ZipFile(path) as workbook:
        assert not any(b"<f>" in workbook.read(name) for name in workbook.namelist() if "sheet" in name)
        assert "xl/media/image1.png" in workbook.namelist()


@pytest.mark.parametrize("suffix", [".pdf", ".docx", ".tex"])
def test_paginated_formats_include_all_cells_of_large_tables(suffix, tmp_path):
    long_table = ResultTable("long", "Long", (TableColumn("Name", [f"r{index}z" for index in range(120)]),))
    terms_column = TableColumn("Terms", [" + ".join(f"t{index}z" for index in range(60))], "text")
    report = make_report(
        make_matrix_table(16), long_table, ResultTable("terms", "Terms", (terms_column, terms_column, terms_column))
    )
    write_report(path := tmp_path / f"report{suffix}", report)
    tokens = READERS[suffix](path).split()
    assert {f"r{index}z" for index in range(120)} <= set(tokens)
    assert tokens.count("t59z") >= 3
    assert tokens.count("M15") >= 3  # in its column header, and in its row of each panel


@pytest.mark.parametrize("suffix", REPORT_FORMATS)
def test_cancellation_preserves_existing_file(suffix, tmp_path):
    (path := tmp_path / f"report{suffix}").write_text("old")
    steps = iter_report_steps(path, make_markup_report())
    progress = [next(steps) for _ in range(10)]
    steps.close()
    assert 0 < progress[0].completed < progress[-1].completed < progress[-1].total
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_attachment_failure_preserves_existing_file(tmp_path):
    (path := tmp_path / "report.md").write_text("old")
    (tmp_path / "report-figures").write_text("not a directory")
    with pytest.raises(InputError, match="report-figures"):
        write_report(path, make_markup_report())
    assert (path.read_text(), len(list(tmp_path.iterdir()))) == ("old", 2)


@pytest.mark.parametrize(
    ("name", "message"), [("a.doc", r"must end in \.html, .* or \.md"), ("no/a.md", "no directory")]
)
def test_invalid_report_path_is_rejected(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        write_report(tmp_path / name, make_markup_report())


def test_a_report_needs_no_display(tmp_path):
    code = (
        "import sys; from nnsel_gui.export.reports import write_report\n"
        "from tests.export.sample_reports import make_markup_report\n"
        "write_report(sys.argv[1], make_markup_report())"
    )
    process = run_headless("-c", code, tmp_path / "report.pdf")
    assert (process.returncode, process.stdout, process.stderr) == (0, "", "")
    assert (tmp_path / "report.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("citation", "expected"),
    [
        ("Hurvich, C. M. and Tsai, C.-L. (1989). Title.", "Hurvich and Tsai, 1989"),
        ("Liang, F., Paulo, R., Molina, G. and Berger, J. O. (2008). Title.", "Liang et al., 2008"),
        ("O'Hagan, A. (1995). Title (1990).", "O'Hagan, 1995"),
    ],
)
def test_citations_are_shortened(citation, expected):
    assert shorten_citation(citation) == expected


def test_every_reference_can_be_cited():
    short_citations = [shorten_citation(line) for m in METHODS.values() for line in m.references.splitlines()]
    assert [s for s in short_citations if not re.fullmatch(r"[^.,]+( et al\.)?, \d{4}\w?", s)] == []


def test_report_describes_data_edits():
    study = load_study(EXAMPLES_DIRECTORY / "hald.csv", "y ~ x1")
    data = study.data.with_filter("x2 > 30").with_rows_excluded([2]).with_weights("x3")
    report = replace(make_report(), study=replace(study, data=data.with_computed("z", "x1^2")))
    description = " ".join(map(str, describe_data(report)))
    assert all(part in description for part in ("x2 > 30", "Row 3 was excluded", "weighted by x3", "as x1^2"))
