from tests.android.conftest import phone, rig  # noqa: F401
from tests.worker.conftest import coordinator, start_worker  # noqa: F401
