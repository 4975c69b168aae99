"""Settings that keep Ray on this machine. Ray reads them when it is imported, so import this first."""

import os
import site
from pathlib import Path
from tempfile import TemporaryDirectory

# Without a cluster file in the home folder, Ray asks each cloud's metadata service where it is running.
_home = TemporaryDirectory()
Path(_home.name, "ray_bootstrap_config.yaml").write_text("max_workers: 0\n")

os.environ.update(
    HOME=_home.name,
    USERPROFILE=_home.name,
    PYTHONUSERBASE=site.getuserbase(),  # Workers still find what is installed in the real home.
    RAY_USAGE_STATS_ENABLED="0",
    # On Linux too, this makes its address 127.0.0.1, instead of the one that routes to a public DNS server.
    RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
)

# For `ray.init`. Ray would ask a metadata service about any TPU.
ONE_MACHINE = {"address": "local", "include_dashboard": False, "resources": {"TPU": 0}}
