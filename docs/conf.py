"""Builds the manual's site: `sphinx-build -W -c docs . build/site`.

The sources are the pages as GitHub shows them, so the menu and the references are added as they are read.
"""

import re
import shutil
import subprocess
import sysconfig

project = html_title = "teamc"
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "docs/*.md"]
exclude_patterns = [".*", "build"]
extensions = ["myst_parser", "sphinx.ext.autodoc"]

myst_heading_anchors = 3
smartquotes = False
highlight_language = "text"

default_role = "literal"  # Docstrings put code in single backticks.
autodoc_default_options = {"members": True, "undoc-members": True}
autodoc_inherit_docstrings = False
autodoc_member_order = "bysource"
autodoc_mock_imports = ["jax", "jaxmarl", "stable_baselines3"]
autodoc_preserve_defaults = True
add_module_names = False
python_use_unqualified_type_names = True
maximum_signature_line_length = 100
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_copy_source = html_show_copyright = False


def menu(readme):
    """One group for each row of the README's table of pages."""
    for caption, links in re.findall(r"^\| (.*?) \| (\[.*) \|$", readme.partition("## Manual")[2], re.M):
        pages = "".join(f"{title} <{page}>\n" for title, page in re.findall(r"\[(.*?)\]\((.*?)\.md\)", links))
        yield f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{pages}```\n"


def reference(page):
    """The docstrings of each name that the page lists under its module."""
    for module, names in re.findall(r"^- `([\w.]+)`: (.*)", page, re.M):
        yield f"\n### `teamc.{module}`\n\n```{{eval-rst}}\n.. module:: teamc.{module}\n\n"
        for name in re.findall(r"`(\w+)`", names):
            kind = "data" if name.isupper() else "class" if name[0].isupper() else "function"
            yield f".. auto{kind}:: {name}\n"
            if name == "Machine":
                yield "   :inherited-members:\n"
        yield "```\n"


def options(page):
    """The help of each command in the page's first table."""
    program = shutil.which("teamc", path=sysconfig.get_path("scripts"))
    cells = re.findall(r"^\| (.*?) \|", page.partition("\n## ")[0], re.M)
    yield "\n## Every option\n"
    for command in re.findall(r"`(\w+)`", " ".join(cells)):
        text = subprocess.check_output([program, command, "--help"], encoding="utf-8")
        yield f"\n### `teamc {command}`\n\n```text\n{text}```\n"


def complete(app, name, source):
    if addition := {"README": menu, "docs/api": reference, "docs/cli": options}.get(name):
        source[0] += "".join(addition(source[0]))


def add_index(app, error):
    if not error:
        shutil.copy(app.outdir / "README.html", app.outdir / "index.html")


def setup(app):
    app.connect("source-read", complete)
    app.connect("build-finished", add_index)
