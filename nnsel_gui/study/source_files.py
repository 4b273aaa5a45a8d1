"""The files that a study was read from, which no output may replace."""

import os
from pathlib import Path, PureWindowsPath

from nnsel_gui.readers.statistical import list_catalogue_paths
from nnsel_gui.study.study import Study


def list_source_paths(study: Study, opened_path: Path | None = None) -> tuple[Path, ...]:
    """Return the `protected_paths` for `atomic.replacing`. Some of them may not exist.

    Parameters
    ----------
    study
        Its data file is listed, with that file's SAS catalogues.
    opened_path
        Absolute path of the project or data file that the user opened, which is listed too.
        Omit it when saving a project, since a project may replace itself.
    """
    paths = [opened_path] if opened_path else []
    data_path = study.data.origin.get("path") if study.data else None
    if isinstance(data_path, str):
        paths.append(Path(data_path))
        if opened_path:
            # A project that was moved, even from another system, reloads the data file beside it.
            name = PureWindowsPath(data_path).name
            paths += [opened_path.parent / name, Path(os.path.realpath(opened_path)).parent / name]
    catalogues = [catalogue for path in paths for catalogue in list_catalogue_paths(path)]
    return tuple(dict.fromkeys([*paths, *catalogues]))
