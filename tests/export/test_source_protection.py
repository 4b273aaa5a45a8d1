"""No report from the command line or the API replaces a file that the study was read from."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from nnsel_gui import InputError, compare
from nnsel_gui.api import commands
from nnsel_gui.cli import main
from nnsel_gui.storage import save_project
from tests.support import INPUTS_DIRECTORY

MODELS = ["y ~ x", "y ~ z"]


@pytest.fixture(autouse=True)
def workbook(tmp_path, monkeypatch):
    """The data file mine.xlsx in the working directory, which must end the test unchanged."""
    monkeypatch.chdir(tmp_path)
    pd.read_csv(INPUTS_DIRECTORY / "plain.csv").to_excel(path := tmp_path / "mine.xlsx", index=False)
    content = path.read_bytes()
    yield path
    assert path.read_bytes() == content


@pytest.fixture
def assert_refused(monkeypatch, capsys):
    def assert_refused(data_path, report_path):
        monkeypatch.setattr(commands, "run_analyses", lambda *_, **__: pytest.fail("computed first"))
        assert main(["compare", str(data_path), "-m", "y ~ x", "--report", str(report_path)]) == 2
        assert "would replace" in capsys.readouterr().err

    return assert_refused


def test_the_command_refuses_the_data_file_before_computing(workbook, assert_refused):
    assert_refused("mine.xlsx", workbook)


@pytest.mark.parametrize(("suffix", "plot_suffix"), [(".md", ".png"), (".tex", ".pdf")])
def test_a_plot_file_cannot_replace_the_data(workbook, assert_refused, suffix, plot_suffix):
    Path("out-figures").mkdir()
    Path(f"out-figures/figure-1{plot_suffix}").hardlink_to(workbook)
    assert_refused(workbook, f"out{suffix}")


@pytest.mark.parametrize("name", ["labelled.sas7bcat", "formats.sas7bcat"])
def test_a_sas_catalogue_is_protected(assert_refused, name):
    shutil.copyfile(INPUTS_DIRECTORY / "labelled.sas7bdat", "labelled.sas7bdat")
    Path("link.pdf").hardlink_to(shutil.copyfile(INPUTS_DIRECTORY / "labelled.sas7bcat", name))
    assert_refused("labelled.sas7bdat", "link.pdf")


def test_a_project_and_its_data_file_are_protected_after_copying(workbook, request):
    save_project("mine.nnsel", compare(workbook, MODELS, methods="aic").report.study)
    Path("copy").mkdir()
    shutil.copy("mine.nnsel", "copy"), shutil.copy("mine.xlsx", "copy")
    Path("link.pdf").hardlink_to("copy/mine.nnsel")
    for report_path in ("mine.xlsx", "copy/mine.xlsx", "link.pdf"):
        request.getfixturevalue("assert_refused")("copy/mine.nnsel", report_path)


def test_the_api_refuses_the_data_file_from_another_working_directory(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="would replace"):
        compare("mine.xlsx", MODELS, report="mine.xlsx")
    results = compare("mine.xlsx", MODELS, methods="aic")
    (tmp_path / "other").mkdir(), monkeypatch.chdir("other")
    with pytest.raises(InputError, match="would replace"):
        results.save("../mine.xlsx")
    results.save("mine.xlsx")
    assert Path("mine.xlsx").read_bytes().startswith(b"PK")
