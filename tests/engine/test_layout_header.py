"""The kernel's header is generated, and must follow the Python that declares the layout."""

from tools import write_layout


def test_the_committed_header_is_current():
    assert write_layout.HEADER.read_text() == write_layout.header_text(), "run: python tools/write_layout.py"
