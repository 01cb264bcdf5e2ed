import pytest

import houghkit
from houghkit.errors import ModelFileError
from tests.framework.pipeline.archives import edited
from tests.support import train_tiny


@pytest.mark.parametrize(
    "pyramid", [{"top": 0.9}, {"max_top": 0.85}, {"max_top": 0.51, "levels_per_octave": 0.5}]
)
def test_a_single_scale_may_not_exceed_what_the_config_allows(pyramid, tmp_path):
    """The last two are rounded up, past `max_top`, to the level of scale 1."""
    path = tmp_path / "model.hough"
    train_tiny({"pyramid": pyramid | {"levels": 1}}).save(path)
    assert houghkit.load(path).model.scales == (pyramid.get("top", 1),)
    with edited(path, path) as (manifest, _):
        manifest["scales"] = [1.1]
    with pytest.raises(ModelFileError, match="a scale is out of range"):
        houghkit.load(path)
