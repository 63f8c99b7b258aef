import pytest


@pytest.fixture
def write(tmp_path):
    """Write a file in the test's folder, and return its path."""

    def write(content, name="map.tmx"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
