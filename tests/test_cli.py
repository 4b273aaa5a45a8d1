import codecs
import csv
import gettext
import io
import json
import re
import subprocess
import sys

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import nnsel_gui
from nnsel_gui.analysis.selection import get_command_analyses, get_command_settings
from nnsel_gui.cli import build_analysis_parser, main
from nnsel_gui.core.methods import METHODS
from nnsel_gui.i18n.language import Language, use_language
from nnsel_gui.storage import save_project
from nnsel_gui.study.examples import get_example
from nnsel_gui.study.settings import SETTINGS
from tests.support import EXAMPLES_DIRECTORY, INPUTS_DIRECTORY, load_reference, run_headless

PINE_ARGUMENTS = [str(EXAMPLES_DIRECTORY / "radiata_pine.csv")]
PINE_ARGUMENTS += ["-m", "strength ~ density", "-m", "strength ~ adjusted_density"]
PLAIN_ARGUMENTS = [str(INPUTS_DIRECTORY / "plain.csv"), "-m", "y ~ x", "-m", "y ~ z"]


@pytest.fixture
def cli_runner(capsys):
    def run_cli(*arguments):
        assert main([*map(str, arguments), "--format", "json"]) == 0
        return json.loads(capsys.readouterr().out, parse_constant=pytest.fail)

    return run_cli


def test_compare_keeps_the_json_contract_and_accounts_for_every_default_method(cli_runner):
    result, expected = cli_runner("compare", *PINE_ARGUMENTS), load_reference("radiata_pine")
    assert result["n"] == 42
    assert result["models"][0]["p"] == 2
    assert list(result["models"][0]["coefficients"]) == ["(Intercept)", "density"]
    assert_allclose(result["criteria"]["aic"], expected["criteria"]["aic"])
    assert sum(result["posterior"]["fractional"]) == pytest.approx(1)
    assert result["tests"]["cox"][0].keys() >= {"null", "against", "statistic", "p", "p_simulated"}
    reported = {key for part in result.values() if isinstance(part, dict) for key in part}
    assert {key for key, method in METHODS.items() if method.runs_by_default} <= reported
    assert not {"quandt", "stability", "cross_validation", "confidence_set"} & reported


def test_methods_flag_restricts_the_computed_methods(cli_runner):
    result = cli_runner("compare", *PINE_ARGUMENTS, "--methods", "bic,jzs")
    assert (list(result["criteria"]), list(result["log_evidence"])) == (["bic"], ["jzs"])
    assert not result["tests"]


def test_one_model_is_described_and_its_tests_are_unavailable(cli_runner):
    result = cli_runner("compare", *PINE_ARGUMENTS[:3])
    assert len(result["criteria"]["aic"]) == 1
    assert "second model" in result["unavailable"]["cox"]


def test_the_api_returns_what_the_commands_print(cli_runner):
    frame, models = pd.read_csv(PINE_ARGUMENTS[0]), PINE_ARGUMENTS[2::2]
    assert nnsel_gui.compare(frame, models, seed=4) == cli_runner("compare", *PINE_ARGUMENTS, "--seed", 4)
    simulated = cli_runner("simulate", *PINE_ARGUMENTS, "--truth", 2, "--draws", 500)
    assert nnsel_gui.simulate(PINE_ARGUMENTS[0], models, truth=2, draws=500) == simulated
    assert (simulated["draws"], simulated["runs"][0]["truth"]) == (500, 1)
    searched = cli_runner("subsets", PINE_ARGUMENTS[0], "-m", "strength ~ .", "--inclusion")
    assert nnsel_gui.subsets(frame, "strength ~ .", inclusion=True) == searched
    assert searched["best"][0]["terms"] == ["adjusted_density"]


def test_data_flags_equal_editing_the_data(cli_runner):
    edited = pd.read_csv(PLAIN_ARGUMENTS[0]).assign(q=lambda d: d.z**2)
    edited.loc[1, "y"] = 9.5
    edited = edited.drop(index=[3, 4]).query("x > 1")
    flags = ["--compute", "q=z^2", "--cell", "y[2]=9.5", "--exclude", "4-5", "--filter", "x > 1"]
    result = cli_runner("compare", PLAIN_ARGUMENTS[0], "-m", "y ~ q", *flags, "--weights", "w", "--methods", "aic")
    expected = nnsel_gui.compare(edited, "y ~ q", weights="w", methods="aic")
    assert result["n"] == len(edited)
    assert_allclose(result["criteria"]["aic"], expected["criteria"]["aic"])


def test_flags_override_project_models_and_settings(cli_runner, tmp_path):
    study = get_example("radiata_pine").load_study().with_setting(SETTINGS["priors"], "A=0")
    save_project(path := tmp_path / "pine.nnsel", study, {})
    assert cli_runner("compare", path, "--methods", "jzs")["posterior"]["jzs"] == [0, 1]
    replaced = cli_runner("compare", path, "-m", "strength ~ density", "-m", "strength ~ 1")
    assert replaced["posterior"]["jzs"][0] > 0.99


def test_csv_output_has_full_precision(capsys):
    main(["compare", *PINE_ARGUMENTS, "--methods", "bic", "--format", "csv"])
    cells = [cell for row in csv.reader(io.StringIO(capsys.readouterr().out)) for cell in row]
    expected = f"{load_reference('radiata_pine')['criteria']['bic'][0]:.10f}"[:10]
    assert any(cell.startswith(expected) for cell in cells)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["compare", "nowhere.csv", "-m", "y ~ x"], "nowhere.csv"),
        (["compare", PLAIN_ARGUMENTS[0]], "model"),
        (["compare", PLAIN_ARGUMENTS[0], "-m", "y ~ x +"], "+"),
        (["compare", PLAIN_ARGUMENTS[0], "-m", "y ~ __import__('os')"], "__import__"),
        (["compare", *PLAIN_ARGUMENTS, "--methods", "aicx"], "Did you mean aic?"),
        (["compare", *PLAIN_ARGUMENTS, "--show", "nothing"], "residuals"),
        (["compare", *PLAIN_ARGUMENTS, "--format", "xml"], "text, json or csv"),
        (["compare", *PLAIN_ARGUMENTS, "--seed"], "--seed"),
        (["compare", "-m", "y ~ x"], "DATA"),
        (["compare", *PLAIN_ARGUMENTS, "--seed", "-1"], "Seed"),
        (["compare", *PLAIN_ARGUMENTS, "--priors", "Z=1"], "Z"),
        (["compare", *PLAIN_ARGUMENTS, "--weights", "heavy"], "heavy"),
        (["compare", *PLAIN_ARGUMENTS, "--exclude", "1-99999999999"], "12"),
        (["compare", *PLAIN_ARGUMENTS, "--report", "out.txt"], ".docx"),
        (["compare", *PLAIN_ARGUMENTS, "--no-such-flag"], "--no-such-flag"),
        (["simulate", *PLAIN_ARGUMENTS, "--truth", "3"], "3"),
        (["--example", "oak"], "radiata_pine"),
    ],
)
def test_bad_input_exits_2_with_one_line(arguments, message, capsys):
    assert main(arguments) == 2
    captured = capsys.readouterr()
    assert not captured.out
    assert captured.err.count("\n") == 1
    assert message in captured.err


@pytest.mark.parametrize("command", ["compare", "simulate", "subsets"])
def test_every_setting_has_a_unique_flag(command):
    text = build_analysis_parser(command).format_help()
    for setting in (s for analysis in get_command_analyses(command) for s in analysis.settings):
        assert get_command_settings(command)[setting.keyword] is setting
        assert f"--{setting.keyword.replace('_', '-')}" in text


class UpperCaseTranslations(gettext.NullTranslations):
    def gettext(self, message):
        return re.sub(r"\{.*?\}|([a-z])", lambda match: match[1].upper() if match[1] else match[0], message)


@pytest.mark.parametrize("command", [[], ["self-test"], ["compare"], ["simulate"], ["subsets"]])
def test_help_is_translated(command, capsys):
    with use_language(Language(UpperCaseTranslations())), pytest.raises(SystemExit):
        main([*command, "--help"])
    text = capsys.readouterr().out
    assert text.startswith("USAGE: ")
    assert not re.findall(r"^[a-z ]+:$| (?:the|a|of|and) ", text, re.MULTILINE)


def test_an_analysis_does_not_import_qt():
    process = run_headless("-X", "importtime", "-m", "nnsel_gui", "compare", *PINE_ARGUMENTS)
    assert "The data favour B" in process.stdout
    assert "PySide6" not in process.stderr


def test_a_report_needs_no_display(tmp_path, monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORMTHEME", "gtk3")
    process = run_headless("-m", "nnsel_gui", "compare", *PINE_ARGUMENTS, "--report", tmp_path / "r.pdf")
    assert (process.returncode, process.stderr) == (0, "")
    assert (tmp_path / "r.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_window_without_display_exits_with_error_message():
    process = run_headless("-m", "nnsel_gui")
    assert process.returncode == 2
    assert "no display" in process.stderr


def test_csv_has_a_byte_order_mark_only_at_the_start_of_a_file(tmp_path):
    command = [sys.executable, "-m", "nnsel_gui", "compare", *PLAIN_ARGUMENTS, "--methods", "aic", "--format"]
    piped = subprocess.run([*command, "csv"], capture_output=True, check=True).stdout
    assert not piped.startswith(codecs.BOM_UTF8)
    for output_format in ("csv", "csv", "json"):
        with (tmp_path / output_format).open("ab") as file:
            subprocess.run([*command, output_format], stdout=file, check=True)
    assert (tmp_path / "csv").read_bytes() == codecs.BOM_UTF8 + piped + piped
    assert (tmp_path / "json").read_bytes().startswith(b"{")


def test_default_text_omits_the_plotted_points_of_curves():
    arguments = EXAMPLES_DIRECTORY / "house_prices.csv", ["price ~ lotsize", "price ~ bedrooms"]
    assert len(str(nnsel_gui.compare(*arguments, show="curves")).splitlines()) > 500
    assert len(str(nnsel_gui.compare(*arguments, show="summary,curves")).splitlines()) < 100
