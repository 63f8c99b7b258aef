"""The kernel's header is generated, and must follow the Python that declares the layout."""

from tools import write_generated


def test_the_committed_header_is_current():
    assert write_generated.HEADER.read_text() == write_generated.header_text(), "run: python tools/write_generated.py"
