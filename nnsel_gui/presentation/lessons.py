"""Guided lessons. Each step is a study to open, a page to show, and its text."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from nnsel_gui.i18n import Message
from nnsel_gui.study.examples import RESOURCE_DIRECTORY, get_example
from nnsel_gui.study.settings import SETTINGS
from nnsel_gui.study.study import Study


@dataclass(frozen=True)
class LessonStep:
    text: Message
    show: str  # an analysis's id
    models: list[str]
    example: str = ""  # empty for synthetic data
    settings: Mapping[str, Any] = field(default_factory=dict)
    start: bool = False  # presses the page's Start button
    question: Message | None = None
    answer: Message | None = None

    def build_study(self) -> Study:
        study = replace(get_example(self.example).load_study(), models=()) if self.example else Study()
        study = study.with_models_added(*self.models)
        for key, value in self.settings.items():
            study = study.with_setting(SETTINGS[key], value)
        return study


@dataclass(frozen=True)
class Lesson:
    title: Message
    steps: tuple[LessonStep, ...]


@cache
def load_lessons() -> tuple[Lesson, ...]:
    return tuple(
        _parse_lesson(tomllib.loads(path.read_text("utf-8")))
        for path in sorted((RESOURCE_DIRECTORY / "lessons").glob("*.toml"))
    )


def _parse_lesson(document: dict[str, Any]) -> Lesson:
    """A step inherits the previous step's example, models and page unless it sets them."""
    steps, inherited = [], dict[str, Any]()
    for step in document["step"]:
        texts = {key: Message.from_resource(step[key]) for key in ("text", "question", "answer") if key in step}
        steps.append(LessonStep(**inherited | step | texts))
        inherited = {key: getattr(steps[-1], key) for key in ("example", "models", "show")}
    return Lesson(Message.from_resource(document["title"]), tuple(steps))
