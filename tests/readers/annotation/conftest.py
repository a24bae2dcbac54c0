import pytest

from tests.readers.annotation.made import read


@pytest.fixture(scope="session")
def human():
    return read(["TP53"], organism="human")
