"""Coverage-guided fuzzing of project files. Needs atheris.

python -m tests.fuzz.projects -max_total_time=60
"""

import io
import json
import sys
import tempfile
import zipfile
from pathlib import Path

SAMPLE_PROJECT = Path(__file__).parents[1] / "inputs" / "format_1.nnsel"


def read_members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def build_archive(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def iter_json_paths(value, json_path=()):
    """Yield the path of every value in a JSON document."""
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield (*json_path, key)
        yield from iter_json_paths(value[key], (*json_path, key))


def get_json_value(document, json_path):
    for key in json_path:
        document = document[key]
    return document


def set_json_value(document, json_path, value):
    get_json_value(document, json_path[:-1])[json_path[-1]] = value


def try_open_project(path):
    """Return the project's contents, or None after an InputError. Other exceptions propagate."""
    from nnsel_gui.core.errors import InputError
    from nnsel_gui.storage import open_project

    try:
        return open_project(path)
    except InputError as error:
        assert path.name in str(error)
        return None


def main():
    import atheris

    with atheris.instrument_imports(include=["nnsel_gui.storage", "nnsel_gui.data"]):
        import nnsel_gui.storage  # noqa: F401
    members = read_members(SAMPLE_PROJECT)
    original = json.loads(members["project.json"])
    json_paths = list(iter_json_paths(original))

    def splice_bytes(content, provider):
        offset, replacement = provider.ConsumeIntInRange(0, len(content)), provider.ConsumeBytes(12)
        return content[:offset] + replacement + content[offset + len(replacement) :]

    def fuzz_one_input(data):
        provider, document = atheris.FuzzedDataProvider(data), json.loads(members["project.json"])
        mutation, name = provider.ConsumeIntInRange(0, 4), provider.PickValueInList(list(members))
        if mutation == 0:
            content = splice_bytes(SAMPLE_PROJECT.read_bytes(), provider)
        elif mutation == 1:
            content = build_archive(members | {name: splice_bytes(members[name], provider)})
        else:
            json_path, source_path = (provider.PickValueInList(json_paths), provider.PickValueInList(json_paths))
            values = [get_json_value(original, source_path), provider.ConsumeInt(9), provider.ConsumeUnicode(20)]
            set_json_value(document, json_path, values[mutation - 2])
            content = build_archive(members | {"project.json": json.dumps(document)})
        path.write_bytes(content)
        try_open_project(path)

    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "fuzzed.nnsel"
        atheris.Setup(sys.argv, fuzz_one_input)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
