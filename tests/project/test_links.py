"""Every relative link in the README and the manual leads to a file, and to a heading if it names one."""

import re
from urllib.parse import unquote, urlsplit

import pytest
from support.manual import PAGES


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ +(.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.strip().lower()).replace(" ", "-") for heading in headings}


def dead_links(page):
    without_code = re.sub(r"`[^`\n]*`", "", prose(page))
    for link in re.findall(r"\]\(([^)\s]+)", without_code):
        url = urlsplit(link)
        if url.scheme:
            continue
        target = page.parent / unquote(url.path) if url.path else page
        if not target.exists() or (url.fragment and url.fragment not in anchors(target)):
            yield link


@pytest.mark.parametrize("page", PAGES)
def test_every_link_resolves(page):
    assert not list(dead_links(PAGES[page]))


def test_the_readme_lists_every_page():
    """The site's menu is made from that list."""
    listed = re.findall(r"(\w[\w-]*)\.md\)", prose(PAGES["README"]).partition("## Manual")[2])
    assert sorted([*listed, "README"]) == sorted(PAGES)


def test_a_missing_file_or_heading_is_found(tmp_path):
    page = tmp_path / "page.md"
    text = "# The `.team` file\n[a](#the-team-file) [b](#other) ![c](gone.svg) [`d`](page.md) `x[1](y)`\n"
    page.write_text(text, encoding="utf-8")
    assert list(dead_links(page)) == ["#other", "gone.svg"]
