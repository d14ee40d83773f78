import pytest

from tests.support.lab import Lab


@pytest.fixture
def lab(tmp_path, postgres, redis_server):
    settings = {"BENCHFLEET_DATABASE_URL": postgres.new_database(), "BENCHFLEET_BROKER_URL": redis_server.url}
    with Lab(tmp_path, BENCHFLEET_LEASE_S="6", **settings) as started:
        yield started
