"""The built site, in the folder that TEAMC_SITE names, is whole and needs no network."""

import os
import re
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

if "TEAMC_SITE" not in os.environ:
    pytest.skip("build the site, and set TEAMC_SITE to its folder", allow_module_level=True)

from bs4 import BeautifulSoup

SITE = Path(os.environ["TEAMC_SITE"]).resolve()


@cache
def html(page):
    return BeautifulSoup((SITE / page).read_text(encoding="utf-8"), "html.parser")


def test_every_link_resolves_and_nothing_remote_is_loaded():
    for page in SITE.rglob("*.html"):
        for tag in html(page).select("[href], [src]"):
            url = urlsplit(tag.get("href") or tag["src"])
            if url.scheme or url.netloc:
                assert tag.name == "a", f"{page.name} loads {tag}"
                continue
            target = (page.parent / unquote(url.path)).resolve() if url.path else page
            assert target.exists(), f"{page.name}: {tag}"
            assert not url.fragment or url.fragment in anchors(target), f"{page.name}: {tag}"
    for style in SITE.rglob("*.css"):
        assert not re.search(r"""(url\(|@import)[\s"']*(https?:)?//""", style.read_text(encoding="utf-8"))


@cache
def anchors(page):
    return {tag["id"] for tag in html(page).select("[id]")}


def test_tasks_are_highlighted():
    assert html("index.html").select(".highlight-team span[class^=k]")


def test_the_reference_has_docstrings_and_can_be_searched():
    step = html("docs/api.html").find(id="teamc.runtime.Machine.step")
    assert "The next state and the reward" in step.find_next_sibling("dd").text
    index = (SITE / "searchindex.js").read_text(encoding="utf-8")
    assert "TupleWrapper" in index and "Glossary" in index
