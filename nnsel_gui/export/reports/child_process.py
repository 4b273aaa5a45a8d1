"""Renders a document in a child process, so that the caller's process never loads Qt.

A QApplication changes the C locale, is bound to the thread that created it, and conflicts with the
host's own. multiprocessing is not used: it imports the host's `__main__` again in the child.
"""

import copy
import gettext
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import nnsel_gui
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.progress import Step, run_to_completion
from nnsel_gui.export.reports.elements import RenderedDocument, ReportDocument
from nnsel_gui.export.reports.rendering import render_document
from nnsel_gui.i18n.language import get_language, use_language

_REQUEST_NAME, _RESPONSE_NAME = "request.pickle", "response.pickle"
_BOOTSTRAP = (
    "import sys; sys.path[:] = sys.argv[2:]; "
    f"from {__name__} import serve_render_request; serve_render_request(sys.argv[1])"
)
# These may point at the plugins of another Qt build, as they do once OpenCV has been imported.
_HOST_QT_VARIABLES = ("QT_PLUGIN_PATH", "QT_QPA_PLATFORM_PLUGIN_PATH")


def render_in_child_process(document: ReportDocument, format_id: str) -> Iterator[Step[RenderedDocument]]:
    """Run `render_document` in the active language, in one blocking step. Any thread may call this."""
    yield document.create_step(0)
    language = replace(get_language(), translations=copy.copy(get_language().translations))
    vars(language.translations).pop("plural", None)  # a function, which the child compiles again
    with tempfile.TemporaryDirectory(prefix="nnsel-", ignore_cleanup_errors=True) as directory:
        Path(directory, _REQUEST_NAME).write_bytes(pickle.dumps((document, format_id, language)))
        process = subprocess.run(
            _build_command(directory),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env={key: value for key, value in os.environ.items() if key not in _HOST_QT_VARIABLES},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        if process.returncode:
            raise RuntimeError(
                f"The process that renders the report failed with exit code {process.returncode}."
                f"\n{process.stderr.decode(errors='replace')}"
            )
        # Only the child has written to this private directory.
        response = pickle.loads(Path(directory, _RESPONSE_NAME).read_bytes())  # noqa: S301
    if isinstance(response, InputError):
        raise response
    yield document.create_last_step(response)


def serve_render_request(directory: str) -> None:
    """Render the request in `directory` and write the response there. This runs in the child."""
    document, format_id, language = pickle.loads(Path(directory, _REQUEST_NAME).read_bytes())  # noqa: S301
    plural_rule = language.translations.info().get("plural-forms", "").partition("plural=")[2].strip("; ")
    language.translations.plural = gettext.c2py(plural_rule or "n != 1")
    try:
        with use_language(language):
            response = pickle.dumps(run_to_completion(render_document(document, format_id)))
    except InputError as error:
        response = pickle.dumps(error)
    Path(directory, _RESPONSE_NAME).write_bytes(response)


def _build_command(directory: str) -> list[str]:
    executable_name = Path(sys.executable or "").name.lower()
    is_interpreter = "python" in executable_name  # including the installers' nnsel-python
    if executable_name.startswith("nnsel") and not is_interpreter:
        # An installer's launcher, which passes its arguments to `cli.main`.
        return [sys.executable, "render-report", directory]
    # The empty entry is the working directory, which may have changed since the import.
    import_paths = [os.path.abspath(entry) for entry in sys.path if entry]
    if (package_parent := str(Path(nnsel_gui.__file__).parents[1])) not in import_paths:
        import_paths.insert(0, package_parent)
    interpreter = sys.executable if is_interpreter else _find_interpreter()
    options = ["-I" if sys.flags.isolated else "-P", *["-B"] * sys.dont_write_bytecode]
    return [interpreter, *options, "-c", _BOOTSTRAP, directory, *import_paths]


def _find_interpreter() -> str:
    """Return Python's executable for a host program that embeds Python."""
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    for name in (f"bin/python{version}", "Scripts/python.exe", "python.exe"):
        if (path := Path(sys.exec_prefix, name)).is_file():
            return str(path)
    raise RuntimeError(f"Rendering a report needs a Python executable, and there is none in {sys.exec_prefix}.")
