"""Pages, reports, command-line help and errors contain no English under the pseudo-locale."""

import html
import re
import warnings
import zipfile
from pathlib import Path

import pytest

import nnsel_gui
from nnsel_gui.analysis.registry import ANALYSES
from nnsel_gui.api.keywords import list_keywords
from nnsel_gui.cli import main
from nnsel_gui.core.methods import METHODS
from nnsel_gui.export.reports import REPORT_FORMATS, write_report
from nnsel_gui.export.text import format_csv_report
from nnsel_gui.i18n import Message
from nnsel_gui.plots.marks import TextMark
from nnsel_gui.presentation.figure import Axis, Figure
from nnsel_gui.presentation.page import Page, ResultTable, TableColumn, Text
from tests.i18n.pseudo_locale import PAGE_KEYWORDS, assert_translated, find_english, iter_page_texts

pytestmark = pytest.mark.usefixtures("pseudo_locale")

STUDIES = {
    "non_nested": (["y ~ x1", "y ~ x2"], {}),
    "nested_and_aliased": (["y ~ x1", "y ~ x1 + x2 + x4", "y ~ x1 * g + x3"], {"exclude": "2"}),
    "response_scales": (["y ~ x1 + x2", "log(y) ~ log(x1) + x2"], {"weights": "x3", "filter": "x1 > 1.05"}),
}
ID_WORDS = {*METHODS, *ANALYSES, "compare", "simulate", "subsets"}


def run_command(command, *arguments, **keywords):
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return getattr(nnsel_gui, command)(*arguments, **keywords)


def read_report_text(path):
    """Return the visible text of the report at `path`, without markup."""
    if path.suffix in (".docx", ".xlsx"):
        with zipfile.ZipFile(path) as archive:
            names = filter(
                re.compile(r".*(document|footer\d|Strings|comments?\d|sheet\d+)\.xml$").match, archive.namelist()
            )
            text = " ".join(archive.read(name).decode() for name in names)
            text = re.sub(r"<w:instrText.*?</w:instrText>", " ", text)
    else:
        text = path.read_text("utf-8")
    if path.suffix == ".tex":
        text = text.partition(r"\begin{document}")[2]
        return re.sub(r"\\(begin|end|includegraphics|label).*|\\[A-Za-z]+|\d(pt|em|ex)\b|U\+\w+|DejaVu Sans", " ", text)
    return html.unescape(re.sub(r"<(style|svg).*?</\1>|<[^>]*>|\]\(\S*\)", " ", text, flags=re.DOTALL))


@pytest.mark.parametrize(
    "block",
    [
        Text("Oops"),
        Text(Message("Oops")),
        ResultTable("id", "", (TableColumn("", ["Oops"], "text"),)),
        ResultTable("id", "", (TableColumn("", [1.0], notes={0: "Oops"}),)),
        Figure("id", "", Axis("Oops"), Axis(""), ()),
    ],
    ids=["plain_string", "unextracted_message", "cell", "note", "axis_label"],
)
def test_untranslated_text_is_detected(block):
    assert "Oops" in find_english(iter_page_texts(Page((block,))))


def test_english_argument_of_a_translated_message_is_detected():
    count = "several"
    assert find_english([str(Message(t"{count} more"))]) == {"several": "[several ḿóŕé]"}


@pytest.mark.parametrize("page_id", ANALYSES)
def test_page_is_translated(page_id, data_path):
    texts, page_count = [], 0
    new_rows = {"predict": "x1=2, x2=9, x3=2, x4=4, g=α"} if page_id == "predictions" else {}
    for models, keywords in list(STUDIES.values())[: 1 if page_id in ("devezer", "quandt") else None]:
        keywords = keywords | new_rows | PAGE_KEYWORDS.get(page_id, {})
        try:
            results = run_command(ANALYSES[page_id].command, data_path, models, show=[page_id], **keywords)
        except nnsel_gui.InputError as error:
            texts.append(str(error))
            continue
        page_count += 1
        texts += [*iter_page_texts([section.page for section in results.report.sections]), *map(str, results.notes)]
        texts.append(str(results))
    assert page_count
    assert_translated(texts)


def test_reports_are_translated(qapp, data_path, monkeypatch):
    painted_texts, paint_text = [], TextMark.paint
    monkeypatch.setattr(
        TextMark, "paint", lambda mark, painter: painted_texts.append(mark.text) or paint_text(mark, painter)
    )
    models, keywords = STUDIES["response_scales"]
    results = run_command(
        "compare", data_path, models, show=["summary", "criteria", "tests"], test_draws=99, **keywords
    )
    texts = {"text": str(results), "csv": format_csv_report(results.report)}
    for suffix in REPORT_FORMATS:
        write_report(path := data_path.with_suffix(suffix), results.report)
        texts[suffix] = " ".join(painted_texts) if suffix == ".pdf" else read_report_text(path)
    assert all(len(text) > 1000 for text in texts.values())
    for text in texts.values():
        assert_translated([text])


@pytest.mark.parametrize("command", ["", "self-test", "export", "compare", "simulate", "subsets"])
def test_help_is_translated(command, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "10000")  # no flag is wrapped at a hyphen
    with pytest.raises(SystemExit):
        main([*command.split(), "--help"])
    groups = list_keywords(command) if command in ("compare", "simulate", "subsets") else ()
    groups = list_keywords("export_data") if command == "export" else groups
    syntax = " ".join(f"{keyword.metavar} {keyword.default_text}" for _, keywords in groups for keyword in keywords)
    syntax += " DATA FORMULA NAME FILE file platform export self test text json csv"
    assert_translated([capsys.readouterr().out], {*ID_WORDS, *re.findall("[A-Za-z]+", syntax)})


@pytest.mark.parametrize(
    "arguments",
    [
        *(["-m", formula] for formula in ("y ~ x9", "y ~ (x1", "y ~ x1 +", "x1", "g ~ x1", "y ~ f(x1)", "y ~ log(g)")),
        *(["-m", formula] for formula in ("y ~ poly(x1, 99)", "y ~ log()", "y ~ x1 $ 2", "y ~ y", "y ~ lag(x1, x2)")),
        *(
            ["-m", "y ~ x1", "-m", "y ~ x2", option]
            for option in (
                *("--q1", "--seed", "--seed=q", "--format=q", "--methods=q", "--show=q", "--g=-1", "--penalty=k +"),
                *("--weights=g", "--filter=x1 > 9", "--exclude=99", "--cell=x1[99]=1", "--compute=x1=2"),
                *("--reference=g=q", "--encoding=q", "--header-row=99", "--types=x1=q", "--predict=q=1"),
                *("--report=q.doc", "--report=q/q.md", "--training-rows=99", "--covariance=q"),
            )
        ),
    ],
    ids=lambda arguments: arguments[-1],
)
def test_argument_error_is_translated(arguments, data_path, capsys):
    option_values = {"degree", "text", "json", "csv", "auto", "plain", "hc", "cluster"}
    assert main(["compare", str(data_path), *arguments]) == 2
    assert_translated([capsys.readouterr().err.replace(str(Path("q").absolute()), "")], ID_WORDS | option_values)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *((f"d{suffix}", b"\0\1\2") for suffix in (".csv", ".xlsx", ".sav", ".dta", ".rds", ".nnsel")),
        *(("d.csv", content) for content in (b"", b"y,x\n1,2\n3\n4,5\n", b"y\tx\n1,234\t2\n2,345\t3\n", None)),
    ],
)
def test_file_error_is_translated(name, content, tmp_path, capsys):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    assert main(["compare", str(tmp_path / name), "-m", "y ~ x"]) == 2
    # After a colon, a message may end with the cause as the operating system or a library words it.
    text = re.sub(r": [A-Za-z ]+\.\]$", "", capsys.readouterr().err)
    assert_translated([text], {"SPSS", "Stata"})
