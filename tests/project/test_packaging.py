"""An editable install finds every file, so only this notices one that a wheel would lack."""

import tomllib

from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
from support.places import ROOT

SETUP = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["setuptools"]


def test_every_source_and_data_file_goes_into_the_wheel():
    patterns = ("*.py", *SETUP["package-data"]["*"])
    assert not [
        file
        for folder in SETUP["package-dir"].values()
        for file in (ROOT / folder).rglob("[!.]*.*")
        if "__pycache__" not in file.parts and not any(map(file.match, patterns))
    ]


def test_pygments_finds_the_lexer():
    assert get_lexer_by_name("team").name == get_lexer_for_filename("a.team").name == "team"
