"""The Python of the pages on the API and the runtime runs, beside a built buttons task."""

import re
import shutil
import sys

import pytest
from commands import BUTTONS
from places import ROOT
from teamc.compiler import build


@pytest.mark.parametrize("page", ["cli", "environments", "machine-files", "runtime", "testing"])
def test_each_snippet_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    build(shutil.copy(BUTTONS, tmp_path), "buttons_rm")
    text = (ROOT / "docs" / f"{page}.md").read_text(encoding="utf-8")
    snippets = re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    assert snippets
    try:
        for snippet in snippets:
            exec(snippet, {"__name__": "snippet"})
    finally:
        for name in [name for name in sys.modules if name.startswith("buttons_rm")]:
            del sys.modules[name]
