"""Brings the files outside docs/ that the manual links to into the site, so that one link works there and on GitHub.

The README becomes the home page, other Markdown becomes a page, and any other file is shown as code.
"""

import os
import posixpath
import re
from pathlib import Path

from mkdocs.exceptions import PluginError
from mkdocs.structure.files import File, InclusionLevel

ROOT = Path(__file__).resolve().parents[2]
DOCS, HOME = ROOT / "docs", ROOT / "README.md"
LINK = re.compile(r"^```.*?^```|(?<=\]\()(?!\w+:)([^)#\s]+)", re.MULTILINE | re.DOTALL)
"""The path in a relative link, as a group. A block of code matches without one, since nothing in it is a link."""

_sources = {}
"""The file that each page is made from, by the page's place in the site."""


def place_of(path):
    """Return where a file of the repository lies among the site's sources."""
    if path == HOME:
        return "index.md"
    if path.is_relative_to(DOCS):
        return path.relative_to(DOCS).as_posix()
    return f"repository/{path.relative_to(ROOT).as_posix().removesuffix('.md')}.md"


def target_of(link, source):
    """Return the file that a link in a source file leads to."""
    target = Path(os.path.normpath(source.parent / link))
    if not target.is_file():
        raise PluginError(f"{source.relative_to(ROOT)} links to {link}, which is not a file")
    return target


def as_page(path):
    """Return a file as Markdown. Code is left out of the search, where it would bury the manual."""
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".md":
        return text
    language = {".tmx": "xml"}.get(path.suffix, path.suffix[1:])
    heading = f"---\nsearch: {{exclude: true}}\nhide: [toc]\n---\n# {path.relative_to(ROOT).as_posix()}"
    return f"{heading}\n\n````{language}\n{text}````\n"


def on_files(files, config):
    _sources.clear()
    _sources.update({page.src_uri: DOCS / page.src_uri for page in files.documentation_pages()})
    waiting = [HOME, *(target for source in _sources.values() for target in _targets_in(source))]
    for path in waiting:
        place = place_of(path)
        if place not in _sources and not path.is_relative_to(DOCS):
            _sources[place] = path
            files.append(File.generated(config, place, content=as_page(path), inclusion=InclusionLevel.NOT_IN_NAV))
            waiting += _targets_in(path)


def _targets_in(source):
    links = LINK.findall(source.read_text(encoding="utf-8")) if source.suffix == ".md" else []
    return [target_of(link, source) for link in links if link]


def on_page_markdown(markdown, page, **_):
    source, folder = _sources[page.file.src_uri], posixpath.dirname(page.file.src_uri)
    if source.suffix != ".md":
        return markdown

    def moved(link):
        return posixpath.relpath(place_of(target_of(link[1], source)), folder or ".") if link[1] else link[0]

    return LINK.sub(moved, markdown)
