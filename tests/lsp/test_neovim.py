"""The manual's lines for Neovim, in Neovim itself if it is installed."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.manual import blocks

SESSION = """
vim.cmd.edit("task.team")
vim.wait(60000, function() return #vim.diagnostic.get(0) > 0 end)
local found = vim.diagnostic.get(0)[1]
vim.lsp.buf.format({ timeout_ms = 60000 })
io.write(vim.json.encode({ found.code, found.col, vim.api.nvim_buf_get_lines(0, 0, -1, true) }))
vim.cmd("quitall!")
"""


@pytest.mark.skipif(not shutil.which("nvim"), reason="Neovim is not installed")
def test_neovim_shows_an_error_and_formats(tmp_path):
    (setup,) = blocks("editor", "lua")
    (tmp_path / "init.lua").write_text(setup)
    (tmp_path / "session.lua").write_text(SESSION)
    (tmp_path / "task.team").write_text("props 𠮷;check:𠮷&zu#😀", encoding="utf-8")
    places = {f"XDG_{kind}_HOME": str(tmp_path) for kind in ("CONFIG", "DATA", "STATE")}
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = ["nvim", "--headless", "-u", "init.lua", "-c", "luafile session.lua"]
    ran = subprocess.run(
        command, cwd=tmp_path, env=os.environ | places | {"PATH": path}, capture_output=True, timeout=150
    )
    assert json.loads(ran.stdout) == ["unknown-name", 22, ["props 𠮷", "check: 𠮷 & zu  #😀"]]
