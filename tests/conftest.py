import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of public data sets and example files, which are not part of the project."""
    folder = os.environ.get("GEBVKIT_TEST_DATA")
    if not folder:
        pytest.skip("GEBVKIT_TEST_DATA is not set")
    return Path(folder).resolve()
