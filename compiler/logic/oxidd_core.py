"""oxidd's compiled module, loaded without its package, whose look-up of its version is a tenth of our start.

The module's name is private, so pyproject.toml bounds the version, and a test holds it to the public names.
"""

import sys
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from types import ModuleType
from typing import TYPE_CHECKING

__all__ = ["BDDFunction", "BDDManager", "BooleanOperator", "DDMemoryError"]

_NAME = "oxidd._oxidd"


def _core() -> ModuleType:
    if _NAME not in sys.modules:
        package = find_spec("oxidd")
        spec = package and PathFinder.find_spec(_NAME, package.submodule_search_locations)
        if not (spec and spec.loader):
            raise ModuleNotFoundError(f"No module named {_NAME!r}", name=_NAME)
        sys.modules[_NAME] = module_from_spec(spec)  # The package finds it there, if anyone imports that.
        spec.loader.exec_module(sys.modules[_NAME])
    return sys.modules[_NAME]


if TYPE_CHECKING:
    from oxidd.bdd import BDDFunction, BDDManager
    from oxidd.util import BooleanOperator, DDMemoryError
else:
    globals().update({name: getattr(_core(), name) for name in __all__})
