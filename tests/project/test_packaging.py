"""An editable install finds every file, so only this notices one that a wheel would lack."""

import tomllib

from support.places import ROOT

SETUP = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["setuptools"]


def test_every_source_and_data_file_goes_into_the_wheel():
    packaged = {
        file
        for package in SETUP["packages"]
        for pattern in ("*.py", *SETUP["package-data"]["*"])
        for file in ROOT.joinpath(*package.split(".")[1:]).glob(pattern)
    }
    present = {
        file
        for folder in SETUP["package-dir"].values()
        for file in (ROOT / folder).rglob("[!.]*.*")
        if "__pycache__" not in file.parts
    }
    assert present - packaged == set()
