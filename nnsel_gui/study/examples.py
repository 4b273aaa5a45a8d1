"""The examples that come with the program, each with its models."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from nnsel_gui import resources
from nnsel_gui.core.errors import InputError
from nnsel_gui.data.dataset import Dataset
from nnsel_gui.i18n import Message
from nnsel_gui.readers import read_table
from nnsel_gui.study.study import Study

RESOURCE_DIRECTORY = Path(resources.__file__).parent


@dataclass(frozen=True)
class Example:
    id: str
    title: Message
    question: Message
    credit: Message
    models: list[str]

    @property
    def path(self) -> Path:
        return RESOURCE_DIRECTORY / "examples" / f"{self.id}.csv"

    def load_study(self) -> Study:
        return Study(Dataset(read_table(self.path), str(self.title))).with_models_added(*self.models)


@cache
def load_examples() -> dict[str, Example]:
    manifest = tomllib.loads((RESOURCE_DIRECTORY / "examples" / "examples.toml").read_text("utf-8"))
    return {
        key: Example(key, models=fields.pop("models"), **{k: Message.from_resource(v) for k, v in fields.items()})
        for key, fields in manifest.items()
    }


def get_example(key: str) -> Example:
    if key not in (examples := load_examples()):
        raise InputError(Message(t"There is no example “{key}”. Use {examples:or}."))
    return examples[key]
