import errno
from pathlib import Path

import pytest

from houghkit.data import list_images
from houghkit.data.files import atomic_write, check_writable, output_paths
from houghkit.errors import DataError, OutputError
from tests.plugins.formats.labelled import write


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(errno.ENOSPC, "disk full")])
def test_a_failed_write_harms_nothing(tmp_path, fault):
    path = write(tmp_path / "out", "earlier")

    def fail():
        with atomic_write(path) as file:
            file.write(b"half")
            raise fault

    with pytest.raises((KeyboardInterrupt, OutputError)):
        fail()
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "earlier")


def test_check_writable(tmp_path):
    file = write(tmp_path / "file", "")
    check_writable(file)
    check_writable(tmp_path / "new" / "out.json")
    check_writable(tmp_path, folder=True)
    assert list(tmp_path.iterdir()) == [file]
    (tmp_path / "link").symlink_to(file)
    for path, options, cause in [
        (tmp_path, {}, "is a folder"),
        (file / "out", {}, "not a folder"),
        (file, {"folder": True}, "not a folder"),
        (file, {"inputs": [file]}, "overwrite the input"),
        (tmp_path / "link", {}, "a link"),
        (tmp_path / ("x" * 300), {}, "too long"),
    ]:
        with pytest.raises(OutputError, match=cause):
            check_writable(path, **options)


def test_outputs_are_distinct_and_stay_in_their_folder(tmp_path):
    names = [
        "b.jpg",
        "a.jpg",
        "a.png",
        "x/a.jpg",
        "y/x/A.jpg",
        "../../c.jpg",
        "..\\d",
        "..",
        "a.jpg",
    ]
    paths = output_paths(tmp_path, [Path(name) for name in [*names, "é" * 300]], ".png")
    assert paths[0].name == "b.png"
    assert len({path.name.lower() for path in paths}) == len(names) + 1
    assert {write(path, "").resolve().parent for path in paths} == {tmp_path}
    with pytest.raises(OutputError, match="overwrite the input"):
        output_paths(tmp_path, paths[:1], ".png")


def test_list_images(tmp_path):
    with pytest.raises(DataError, match="holds no images"):
        list_images(tmp_path)
    for name in ("b.JPG", "a/c.tif", "._b.JPG", ".cache/d.png", "__MACOSX/b.jpg", "notes.txt"):
        write(tmp_path / name, "")
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    assert list_images(tmp_path) == [tmp_path / "a" / "c.tif", tmp_path / "b.JPG"]
