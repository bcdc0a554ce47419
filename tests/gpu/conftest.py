import os

import pytest

import facette as fc
from facette.gpu import device


@pytest.fixture(scope="module", autouse=True)
def opengl():
    """CI must have it."""
    try:
        return device.context()
    except fc.Error as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))
