"""The command line. With no command, it opens the window."""

import argparse
import io
import json
import os
import stat
import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from nnsel_gui import __version__
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.progress import Step
from nnsel_gui.i18n import Message, join_sentences, translate
from nnsel_gui.i18n.message import format_argument

_COMMANDS = {
    "compare": Message("Criteria, tests and Bayes factors for rival models."),
    "simulate": Message("How often each model is selected when one of them is true."),
    "subsets": Message("The best subsets of one model's terms."),
}
_EXPORT_HELP = Message("Write the data, with their edits and computed columns, as CSV or xlsx.")
_SELF_TEST_HELP = Message("Open the window, and test every tab, file format and report format.")
_OUTPUT_FORMATS = ["text", "json", "csv"]
_PROGRESS_DELAY_SECONDS = 0.5


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    command = arguments[0] if arguments else ""
    try:
        if command in _COMMANDS:
            return _run_analysis_command(command, arguments[1:])
        if command == "export":
            return _run_export_command(arguments[1:])
        if command == "self-test":
            return _run_self_test(arguments[1:])
        if command == "render-report" and len(arguments) == 2:
            # Internal: how the API starts its child process through an installer's launcher.
            from nnsel_gui.export.reports.child_process import serve_render_request

            serve_render_request(arguments[1])
            return 0
        return _open_window(arguments)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (InputError, OSError, MemoryError) as error:
        print(f"nnsel: {str(error) or Message('There is not enough memory.')}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


class _HelpFormatter(argparse.RawDescriptionHelpFormatter):
    def add_usage(self, usage: Any, actions: Any, groups: Any, prefix: Any = None) -> None:
        super().add_usage(usage, actions, groups, translate("usage:") + " ")


class _ArgumentParser(argparse.ArgumentParser):
    """Replaces argparse's own headings, help and errors with messages."""

    def __init__(self, prog: str, description: Message, **options: Any) -> None:
        options |= {"formatter_class": _HelpFormatter, "add_help": False, "exit_on_error": False}
        super().__init__(prog, description=str(description), **options)
        self.begin_group(Message("arguments"))
        self.declare_argument("-h", "--help", action="help", help=Message("Show this help and exit."))

    def begin_group(self, title: Message) -> None:
        self._group = self.add_argument_group(str(title))

    def declare_argument(self, *names: str, help: object, **options: Any) -> None:
        """Add an argument to the latest group."""
        self._group.add_argument(*names, help=str(help).replace("%", "%%"), **options)

    def parse_arguments(self, arguments: list[str]) -> argparse.Namespace:
        try:
            parsed, unknown = self.parse_known_args(arguments)
        except argparse.ArgumentError as error:
            name = error.argument_name or " ".join(arguments)
            raise self.create_error(Message(t"The argument {name} has a missing or unexpected value.")) from None
        if text := " ".join(unknown):
            raise self.create_error(Message(t"Unrecognised arguments: {text}."))
        return parsed

    def create_error(self, cause: Message) -> InputError:
        program = self.prog
        return InputError(join_sentences(cause, Message(t"See {program} --help.")))


def _build_window_parser(prog: str, description: Message, **options: Any) -> _ArgumentParser:
    parser = _ArgumentParser(prog, description, **options)
    parser.declare_argument("-platform", metavar="NAME", help=Message("Qt's platform plugin, such as offscreen."))
    return parser


def _get_qt_arguments(parsed: argparse.Namespace) -> list[str] | None:
    """Return None if there is no display, in which case Qt would abort."""
    if parsed.platform:
        return ["-platform", parsed.platform]
    has_display = any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")))
    return [] if has_display or sys.platform != "linux" else None


def _open_window(arguments: list[str]) -> int:
    descriptions = {**_COMMANDS, "export": _EXPORT_HELP, "self-test": _SELF_TEST_HELP}
    commands = [f"  nnsel {name:<10} {text}" for name, text in descriptions.items()]
    parser = _build_window_parser(
        "nnsel",
        Message("Which of several rival linear regressions do your data support?"),
        epilog="\n".join([translate("commands (each has its own --help):"), *commands]),
    )
    parser.declare_argument("file", nargs="?", type=Path, help=Message("A data file or a project to open."))
    parser.declare_argument("--example", metavar="NAME", help=Message("An example, such as radiata_pine."))
    parser.declare_argument(
        "--version", action="version", version=f"nnsel {__version__}", help=Message("Show the version and exit.")
    )
    parsed = parser.parse_arguments(arguments)
    from nnsel_gui.study.examples import get_example
    from nnsel_gui.ui.application import run_window

    selected_example = get_example(parsed.example) if parsed.example else None
    if (qt_arguments := _get_qt_arguments(parsed)) is None:
        raise InputError(Message("There is no display for the window; nnsel compare works without one."))
    return run_window(parsed.file, selected_example, qt_arguments)


def _run_self_test(arguments: list[str]) -> int:
    parser = _build_window_parser("nnsel self-test", _SELF_TEST_HELP)
    parser.declare_argument("--screenshot", type=Path, metavar="FILE", help=Message("Save the window as PNG."))
    parsed = parser.parse_arguments(arguments)
    from nnsel_gui.ui.self_test import run_self_test

    qt_arguments = _get_qt_arguments(parsed)
    offscreen = ["-platform", "offscreen"]
    return run_self_test(offscreen if qt_arguments is None else qt_arguments, parsed.screenshot)


def _run_analysis_command(command: str, arguments: list[str]) -> int:
    from nnsel_gui.analysis.selection import check_choice
    from nnsel_gui.api import iter_command_steps
    from nnsel_gui.export.reports.rendering import render_document
    from nnsel_gui.export.text import format_csv_report

    parser = build_analysis_parser(command)
    keywords = vars(parser.parse_arguments(arguments))
    data, models, output_format = keywords.pop("data", None), keywords.pop("models", ()), keywords.pop("format", "text")
    if data is None and command != "simulate":
        raise parser.create_error(Message("The argument DATA is required."))
    check_choice(output_format, _OUTPUT_FORMATS, Message(t"There is no format “{output_format}”."))
    results = _run_with_progress(
        iter_command_steps(command, data, models, keywords, with_json=output_format == "json", render=render_document)
    )
    for note in results.notes:
        print(f"nnsel: {note}", file=sys.stderr)
    if output_format == "json":
        print(json.dumps(results, ensure_ascii=False, allow_nan=False))
    elif output_format == "csv":
        # Excel reads a CSV file as UTF-8 only if it starts with a byte-order mark.
        byte_order_mark = "\N{BYTE ORDER MARK}" if _is_stdout_an_empty_file() else ""
        print(byte_order_mark + format_csv_report(results.report).rstrip("\n"))
    else:
        print(str(results).rstrip("\n"))
    return 0


def _run_export_command(arguments: list[str]) -> int:
    from nnsel_gui.api.data_export import iter_data_export_steps

    usage = "%(prog)s " + translate("DATA --output FILE [options]")
    parser = _ArgumentParser(
        "nnsel export", _EXPORT_HELP, usage=usage, argument_default=argparse.SUPPRESS, allow_abbrev=False
    )
    parser.declare_argument("data", metavar="DATA", nargs="?", help=Message("A data file or a project."))
    parser.declare_argument("-o", "--output", metavar="FILE", help=Message("The file to write: .csv or .xlsx."))
    _declare_keywords(parser, "export_data")
    keywords = vars(parser.parse_arguments(arguments))
    data, output = keywords.pop("data", None), keywords.pop("output", None)
    if data is None or output is None:
        raise parser.create_error(Message("The arguments DATA and --output are required."))
    exported = _run_with_progress(iter_data_export_steps(data, output, keywords))
    for note in exported.notes:
        print(f"nnsel: {note}", file=sys.stderr)
    print(exported.summary)
    return 0


def _is_stdout_an_empty_file() -> bool:
    """False for a pipe, a terminal, or a file that is being appended to."""
    try:
        status = os.fstat(sys.stdout.fileno())
    except AttributeError, OSError, ValueError:  # no stdout, or one without a descriptor
        return False
    return stat.S_ISREG(status.st_mode) and status.st_size == 0


def build_analysis_parser(command: str) -> _ArgumentParser:
    """Build the parser of `command`, with a flag for each of its keywords."""
    usage = "%(prog)s " + translate("DATA [-m FORMULA]... [options]")
    parser = _ArgumentParser(
        f"nnsel {command}", _COMMANDS[command], usage=usage, argument_default=argparse.SUPPRESS, allow_abbrev=False
    )
    parser.declare_argument("data", metavar="DATA", nargs="?", help=Message("A data file or a project."))
    model_help = Message("A model, such as 'y ~ x + log(z)'. These replace a project's models.")
    parser.declare_argument("-m", "--model", dest="models", action="append", metavar="FORMULA", help=model_help)
    parser.declare_argument("--format", metavar="|".join(_OUTPUT_FORMATS), help=Message("The format of the output."))
    _declare_keywords(parser, command)
    return parser


def _declare_keywords(parser: _ArgumentParser, command: str) -> None:
    from nnsel_gui.api.keywords import list_keywords

    for title, keywords in list_keywords(command):
        parser.begin_group(title)
        for keyword in keywords:
            flag, text, default = format_argument(keyword.name, "flag"), keyword.help, keyword.default_text
            if isinstance(keyword.default, bool):
                parser.declare_argument(flag, help=text, action=argparse.BooleanOptionalAction)
            else:
                text = Message(t"{text} Default: {default}.") if default else text
                action = "append" if keyword.is_repeatable else "store"
                parser.declare_argument(flag, help=text, action=action, metavar=keyword.metavar)


def _run_with_progress[T](steps: Iterable[Step[T]]) -> T:
    """Exhaust `steps`. If stderr is a terminal, show a progress bar after `_PROGRESS_DELAY_SECONDS`."""
    is_terminal, next_update = sys.stderr.isatty(), time.monotonic() + _PROGRESS_DELAY_SECONDS
    line = ""
    try:
        for step in steps:
            if is_terminal and time.monotonic() >= next_update:
                next_update, width, line = time.monotonic() + 0.1, len(line), str(step.activity)
                if step.total:
                    bar = "#" * (20 * step.completed // step.total)
                    line += f" [{bar:<20}] " + translate(t"{step.completed} of {step.total}")
                print(f"\r{line:<{width}}", end="", file=sys.stderr, flush=True)
    finally:
        if line:
            print(f"\r{'':<{len(line)}}\r", end="", file=sys.stderr, flush=True)
    assert step.result is not None
    return step.result
