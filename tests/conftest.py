import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=30,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """A function from a real data set's name to its folder, which skips where that is absent."""

    def find(name):
        if "HOUGHKIT_DATA" not in os.environ:
            pytest.skip("HOUGHKIT_DATA is not set")
        folder = Path(os.environ["HOUGHKIT_DATA"]) / name
        if not folder.is_dir():
            pytest.skip(f"HOUGHKIT_DATA has no {name}")
        return folder

    return find
