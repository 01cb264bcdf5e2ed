from types import SimpleNamespace

import pytest

from houghkit.cli import run
from houghkit.testing.scenes import write_dataset
from tests.support import tiny_detector, tiny_scenes


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    """A model, and the data behind it. Tests must not change them."""
    root = tmp_path_factory.mktemp("cli")
    write_dataset(tiny_scenes(), root / "data", "train")
    write_dataset(tiny_scenes(4, seed=1), root / "data", "test")
    tiny_detector().save(root / "tiny.hough")
    images = sorted((root / "data" / "JPEGImages").glob("test-*"))
    return SimpleNamespace(model=root / "tiny.hough", data=root / "data", images=images)


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs a command in an empty folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, status=0):
        returned = run([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert returned == status, printed.err
        return printed

    return invoke
