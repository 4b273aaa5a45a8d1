import os

import pytest

from nnsel_gui.core.errors import InputError
from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.storage import save_project
from nnsel_gui.storage.loading import iter_load_steps


@pytest.mark.parametrize("create_link", [os.link, os.symlink])
def test_a_project_cannot_replace_its_data_file_through_a_link(tmp_path, create_link):
    (data_path := tmp_path / "a.csv").write_bytes(content := b"x,y\n1,2\n2,3\n3,5\n")
    study = run_to_completion(iter_load_steps(data_path, {})).study
    try:
        create_link(data_path, tmp_path / "link.nnsel")
    except OSError:
        pytest.skip("this account cannot create links")
    with pytest.raises(InputError):
        save_project(tmp_path / "link.nnsel", study)
    assert data_path.read_bytes() == content
