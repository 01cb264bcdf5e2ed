import errno
import os
import pickle

import numpy as np
import pytest

import houghkit
from houghkit.components.registry import registry
from houghkit.errors import ModelFileError, OutputError
from houghkit_plugins.codebooks.forest import HoughForest
from tests.framework.pipeline.archives import edited
from tests.support import assert_same_detections


@pytest.fixture
def path(detector, tmp_path):
    detector.save(tmp_path / "tiny.hough")
    return tmp_path / "tiny.hough"


def assert_refused(path, reason):
    with pytest.raises(ModelFileError, match=rf"tiny\.hough.*{reason}"):
        houghkit.load(path)


@pytest.mark.parametrize("length", [0, 2, 100, 5000, -30, -1])
def test_a_file_that_is_cut_short(path, length):
    path.write_bytes(path.read_bytes()[:length])
    assert_refused(path, "cut short")


def test_a_flipped_bit(path):
    content = bytearray(path.read_bytes())
    content[content.index(b"threshold") + 14] ^= 1
    path.write_bytes(content)
    assert_refused(path, "altered")


def test_files_of_other_kinds(path):
    path.write_bytes(pickle.dumps({"weights": [1]}))
    assert_refused(path, "not a houghkit model")
    with path.open("wb") as file:
        np.savez(file, weights=np.ones(3))
    assert_refused(path, "not a houghkit model")
    path.unlink()
    assert_refused(path, "No such file")


def test_a_pickle_inside_is_never_run(path, tmp_path):
    class Marker:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with edited(path, path) as (_, arrays):
        arrays["0"] = np.array([Marker()])
    assert_refused(path, "altered")
    assert not (tmp_path / "ran").exists()


def test_a_scale_that_would_take_hours(path):
    with edited(path, path) as (manifest, _):
        manifest["scales"][0] = 500
    assert_refused(path, "altered: its scales")


def test_a_newer_format(path):
    with edited(path, path) as (manifest, _):
        manifest["format_version"] += 1
    assert_refused(path, "newer release")


def test_a_newer_state(path):
    with edited(path, path) as (manifest, _):
        manifest["heads"][0]["codebook"]["version"] += 1
    assert_refused(path, "newer release of the codebook 'hough-forest'")


def test_a_missing_plugin(path, monkeypatch):
    monkeypatch.delitem(registry().claims, ("codebook", "hough-forest"))
    assert_refused(path, "needs a plugin .* 'hough-forest'")


def test_an_older_state_is_migrated_or_refused(path, monkeypatch, detector, image):
    with edited(path, path) as (manifest, _):
        saved = manifest["heads"][0]["codebook"]
        saved["state"]["tops"] = saved["state"].pop("roots")

    def migrate(self, state, version):
        assert version == saved["version"]
        return {"roots": state.pop("tops"), **state}

    monkeypatch.setattr(HoughForest, "state_version", saved["version"] + 1)
    assert_refused(path, "too old for the codebook 'hough-forest'")
    monkeypatch.setattr(HoughForest, "migrate", migrate)
    assert_same_detections(houghkit.load(path).detect(image), detector.detect(image))


@pytest.mark.parametrize("failing", [(np.lib.format, "write_array"), (os, "fsync")])
def test_a_full_disk_harms_no_earlier_file(path, monkeypatch, detector, failing):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    path.write_bytes(b"the earlier model")
    monkeypatch.setattr(*failing, full)
    with pytest.raises(OutputError, match=r"tiny\.hough: No space left"):
        detector.save(path)
    assert path.read_bytes() == b"the earlier model"
    assert list(path.parent.iterdir()) == [path]
