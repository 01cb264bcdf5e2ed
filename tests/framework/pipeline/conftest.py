import pytest

from tests.support import tiny_detector, unseen_image


@pytest.fixture(scope="session")
def detector():
    return tiny_detector()


@pytest.fixture(scope="session")
def image():
    return unseen_image()
