import subprocess
import sys

import pytest

OURS = "from teamc.compiler.logic import oxidd_core as ours"
PUBLIC = "import oxidd; public = vars(oxidd.bdd) | vars(oxidd.util)"
SAME = "assert all(getattr(ours, name) is public[name] for name in ours.__all__)"


@pytest.mark.parametrize("imports", [(OURS, PUBLIC), (PUBLIC, OURS)])
def test_it_has_the_public_classes_whichever_is_imported_first(imports):
    assert subprocess.run([sys.executable, "-c", "\n".join((*imports, SAME))]).returncode == 0
