"""Runs an analysis on dummies if it can't use absorbed factors."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import Any

from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.linear_model.fit import DummiesRequiredError
from nnsel_gui.core.progress import Step
from nnsel_gui.study.study import Study


@dataclass(frozen=True, eq=False)
class DummyFallback[S]:
    """Wraps an analysis' two functions, so that both get the same form of the workspace.

    An analysis gets absorbed factors only if it `supports_absorption`, and only until it raises DummiesRequiredError.
    """

    _iter_steps: Callable[[Workspace], Iterator[Step[S]]]
    _summarize: Callable[[S, Workspace], Any]
    supports_absorption: bool
    compute_run_key: Callable[[Study], str]

    def iter_steps(self, workspace: Workspace) -> Iterator[Step[S]]:
        try:
            yield from self._iter_steps(self._select_workspace(workspace))
        except DummiesRequiredError:
            workspace.dummy_run_keys.add(self._get_key(workspace))
            yield from self._iter_steps(workspace.with_dummies())

    def summarize(self, state: S, workspace: Workspace) -> Any:
        return self._summarize(state, self._select_workspace(workspace))

    def _select_workspace(self, workspace: Workspace) -> Workspace:
        keys = workspace.dummy_run_keys
        uses_dummies = not self.supports_absorption or (keys and self._get_key(workspace) in keys)
        return workspace.with_dummies() if uses_dummies else workspace

    def _get_key(self, workspace: Workspace) -> Hashable:
        return self, self.compute_run_key(workspace.study), workspace.method_ids
