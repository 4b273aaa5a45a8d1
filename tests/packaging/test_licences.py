from importlib import metadata

import pytest
from installers.licences import find_distribution_notices, select_licences, write_licences


@pytest.mark.parametrize(
    ("distribution", "expected_texts"),
    [
        ("PySide6_Essentials", ["GNU LESSER GENERAL PUBLIC LICENSE"]),
        ("shiboken6", ["GNU LESSER GENERAL PUBLIC LICENSE"]),
        ("python-calamine", ["quick-xml", "encoding_rs", "zlib License", "Apache License"]),
        ("babel", ["LICENSE.unicode"]),
    ],
)
def test_notice_covers_the_contents_of_the_wheel(tmp_path, distribution, expected_texts):
    notices = {distribution: find_distribution_notices(metadata.distribution(distribution))}
    write_licences(tmp_path / "licences", notices)
    notice = (tmp_path / "licences" / f"{distribution}.txt").read_text("utf-8")
    assert [text for text in expected_texts if text not in notice] == []
    assert distribution in (tmp_path / "licences" / "README.txt").read_text("utf-8")


def test_one_licence_is_selected_from_each_required_clause():
    assert select_licences("(Apache-2.0 OR MIT) AND BSD-3-Clause") == ["MIT", "BSD-3-Clause"]


def test_licence_without_a_text_fails_the_build():
    with pytest.raises(SystemExit, match=r"no text for the licence MPL-2\.0"):
        select_licences("MIT AND MPL-2.0")


def test_component_without_a_notice_fails_the_build(tmp_path):
    with pytest.raises(SystemExit, match="libexample"):
        write_licences(tmp_path / "licences", {"libexample": []})
