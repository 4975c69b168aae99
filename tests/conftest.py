import sys

from hypothesis import HealthCheck, settings
from teamc.compiler.model.team.lower import RECURSION_LIMIT

# The front end raises it on first use, which Hypothesis objects to in the middle of a test.
sys.setrecursionlimit(RECURSION_LIMIT)
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
