import os

import pytest

from veritool import InputError, ToolError, builtin_fs_tools


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "root"
    (root / "src").mkdir(parents=True)
    (root / "src" / "app.py").write_text("x = 1\nneedle = 2\n")
    (tmp_path / "root-other").mkdir()
    (tmp_path / "root-other" / "outside.txt").write_text("needle outside")
    (root / "file").symlink_to(tmp_path / "root-other" / "outside.txt")
    (root / "folder").symlink_to(tmp_path / "root-other")
    (root / "inner").symlink_to("src/app.py")
    (root / "loop").symlink_to("loop")
    (root / "blob").write_bytes(b"needle\0")
    os.mkfifo(root / "pipe")
    return root


def test_list_read_and_search(root):
    list_dir, read_file, search_files = builtin_fs_tools(root)
    assert list_dir("src") == ["src/app.py"] and "src/" in list_dir()
    assert read_file("src/../inner") == read_file(str(root / "src/app.py")) == "x = 1\nneedle = 2\n"
    assert search_files("NEEDLE") == search_files("needle", "src/app.py") == ["src/app.py:2: needle = 2"]


@pytest.mark.parametrize(
    "path",
    ["..", "../root-other/outside.txt", "src/../..", "file", "folder", "folder/..", "loop/../file", "a\0b"],
)
def test_no_tool_leaves_the_root(root, path):
    list_dir, read_file, search_files = builtin_fs_tools(root)
    for tool in (list_dir, read_file, lambda path: search_files("needle", path)):
        for spelling in (path, f"{root}/{path}"):
            with pytest.raises(ToolError):
                tool(spelling)


def test_a_link_that_appears_after_the_check_is_not_followed(root, monkeypatch):
    read_file = builtin_fs_tools(root)[1]
    monkeypatch.setattr(os.path, "realpath", os.path.abspath)
    with pytest.raises(ToolError):
        read_file("folder/outside.txt")


@pytest.mark.parametrize(("path", "cause"), [("pipe", "regular"), ("blob", "not text"), ("no", "not exist")])
def test_what_cannot_be_read_says_why(root, path, cause):
    with pytest.raises(ToolError, match=cause):
        builtin_fs_tools(root)[1](path)


def test_a_long_file_comes_in_pages_and_matches_are_capped(root):
    (root / "long").write_text("".join(f"{number:9}\n" for number in range(1, 6001)), encoding="utf-16")
    _, read_file, search_files = builtin_fs_tools(root)
    assert read_file("long").endswith("5000\n\n[cut short: read on from line 5001]")
    assert read_file("long", line=5001).split() == [str(number) for number in range(5001, 6001)]
    assert search_files("1", "long")[200:] == ["[more are left out]"]


def test_the_root_must_be_a_folder(tmp_path):
    with pytest.raises(InputError, match="not a folder"):
        builtin_fs_tools(tmp_path / "none")
