"""An analysis is one page of results. The window, the command line and reports all run these."""

import hashlib
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from nnsel_gui.analysis.dummy_fallback import DummyFallback
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.progress import Step
from nnsel_gui.i18n import Message
from nnsel_gui.study.settings import Setting
from nnsel_gui.study.structure_settings import STRUCTURE_SETTINGS, TIME_ORDER
from nnsel_gui.study.study import Study


def get_default_dependencies(study: Study) -> list[Any]:
    models = [(model.name, model.formula, model.colour) for model in study.models]
    return [study.data and study.data.fingerprint, models]


@dataclass(frozen=True, kw_only=True, eq=False)
class Analysis[S]:
    """`iter_steps` does the long work, whose state has type S; `summarize` gives the result."""

    id: str  # public (--show), and saved in projects: never rename one
    title: Message
    help: Message  # one sentence; shown while there is no result yet
    # Yields every 50 ms or sooner. Raises InputError or NotApplicableError.
    iter_steps: Callable[[Workspace], Iterator[Step[S]]]
    # Applies the view settings to any step's state. It returns a frozen, picklable dataclass with
    # every number and decision that the page shows, and must be quick.
    summarize: Callable[[S, Workspace], Any] = lambda state, workspace: state
    inputs: tuple[Setting[Any], ...] = ()  # settings whose change needs a new run
    view_settings: tuple[Setting[Any], ...] = ()  # settings that only `summarize` reads
    external_inputs: tuple[Setting[Any], ...] = ()  # inputs whose controls are on another page
    # All else that its result depends on, as JSON. The less, the more edits a result outlives.
    get_dependencies: Callable[[Study], list[Any]] = get_default_dependencies
    command: Literal["compare", "simulate", "subsets"] = "compare"
    methods: tuple[str, ...] = ()  # the ids in --methods that make the command run it
    always_runs: bool = False  # the command runs it whatever --methods says
    runs_by_default: bool = False  # the command runs it when there is no --methods
    requires_manual_start: bool = False  # it has Start, Pause and Stop, and its result is saved
    expands_options: bool = False  # its form starts with the advanced settings showing
    draws_setting: Setting[int] | None = None  # what "Draw more" raises
    supports_absorption: bool = False  # it is correct for fits with absorbed factors; otherwise it gets dummies

    def __post_init__(self) -> None:
        fallback = DummyFallback(self.iter_steps, self.summarize, self.supports_absorption, self.compute_run_key)
        object.__setattr__(self, "iter_steps", fallback.iter_steps)
        object.__setattr__(self, "summarize", fallback.summarize)

    @property
    def settings(self) -> tuple[Setting[Any], ...]:
        return self.inputs + self.view_settings + self.external_inputs + self._structure_inputs

    @property
    def _structure_inputs(self) -> tuple[Setting[Any], ...]:
        """A saved run's key has TIME_ORDER only if its analysis lists it, as in the projects of version 1."""
        return tuple(s for s in STRUCTURE_SETTINGS if s is not TIME_ORDER or not self.requires_manual_start)

    def compute_run_key(self, study: Study) -> str:
        """Equal for two studies just when they give this analysis the same result."""
        inputs = self.inputs + self.external_inputs + self._structure_inputs
        return _compute_digest(study, self.get_dependencies(study), inputs)

    def compute_page_key(self, study: Study) -> str:
        """Equal for two studies just when they give this analysis the same page."""
        return _compute_digest(study, self.get_dependencies(study), self.settings)


def _compute_digest(study: Study, dependencies: list[Any], settings: tuple[Setting[Any], ...]) -> str:
    # Only what differs from the default, so that saved keys outlive the adding of a setting.
    overrides = {s.key: study.settings[s.key] for s in settings if s.key in study.settings}
    parts = [*dependencies, overrides]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
