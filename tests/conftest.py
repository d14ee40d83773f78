import os

from hypothesis import settings

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
for variable in [name for name in os.environ if name.startswith("BENCHFLEET_")]:
    del os.environ[variable]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
