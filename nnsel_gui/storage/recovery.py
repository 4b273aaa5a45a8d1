"""One window's copy of its unsaved work. The table is written once; an edit rewrites the rest."""

import hashlib
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from nnsel_gui.core.progress import Step, forward_progress
from nnsel_gui.storage.archive import ArrayStore, iter_read_steps, iter_write_steps, translate_read_errors
from nnsel_gui.storage.content import SavedPages, deserialize_study, deserialize_table, serialize_study
from nnsel_gui.storage.serialization import encode_value
from nnsel_gui.storage.stored_settings import NO_RESETS, SettingResets
from nnsel_gui.study.study import Study


@dataclass(frozen=True)
class SessionSnapshot:
    study: Study
    pages: SavedPages
    project_path: Path | None  # where it was last saved
    base_revision: str | None = None  # of `project_path`, when the study was read from or saved to it
    resets: SettingResets = NO_RESETS  # made while the copy was read


@dataclass(frozen=True)
class RecoveryStore:
    """`work.zip` refers to a table file, which is written before it and deleted after it."""

    directory: Path

    @property
    def _snapshot_path(self) -> Path:
        return self.directory / "work.zip"

    @property
    def modified_time(self) -> datetime | None:
        try:
            return datetime.fromtimestamp(self._snapshot_path.stat().st_mtime)
        except OSError:
            return None

    def iter_save_steps(self, snapshot: SessionSnapshot) -> Iterator[Step[bool]]:
        self.directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        data = snapshot.study.data
        arrays: ArrayStore = {}
        content_id = data and data.source.content_id
        table_path = self._get_table_path(content_id or "")
        if data and not table_path.exists():
            content = {"table": encode_value(data.source, arrays)}
            yield from forward_progress(iter_write_steps(table_path, content, arrays))
        arrays = {}
        content = serialize_study(snapshot.study, snapshot.pages, arrays)
        content |= {"token": content_id, "project": snapshot.project_path and str(snapshot.project_path)}
        content["base_revision"] = snapshot.base_revision
        yield from forward_progress(iter_write_steps(self._snapshot_path, content, arrays))
        for stale_path in set(self.directory.glob("table-*.zip")) - {table_path}:
            stale_path.unlink(missing_ok=True)
        yield Step(True)

    def iter_open_steps(self) -> Iterator[Step[SessionSnapshot]]:
        content, arrays = yield from forward_progress(iter_read_steps(self._snapshot_path))
        with translate_read_errors(self._snapshot_path):
            table = None
            if content["data"]:
                stored, table_arrays = yield from forward_progress(
                    iter_read_steps(self._get_table_path(content["token"]))
                )
                table = deserialize_table(stored["table"], table_arrays)
            project_path = Path(content["project"]) if content["project"] else None
            study, pages, resets = deserialize_study(content, table, arrays)
            snapshot = SessionSnapshot(study, pages, project_path, content.get("base_revision"), resets)
        yield Step(snapshot)

    def delete_snapshot(self) -> None:
        """Delete the snapshot, but keep the table file for the next one."""
        self._snapshot_path.unlink(missing_ok=True)

    def delete_directory(self) -> None:
        self.delete_snapshot()
        shutil.rmtree(self.directory, ignore_errors=True)

    def _get_table_path(self, content_id: str) -> Path:
        return self.directory / f"table-{hashlib.sha256(ascii(content_id).encode()).hexdigest()[:16]}.zip"
