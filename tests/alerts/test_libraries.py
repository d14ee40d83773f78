from tests.support.nights import QUIET, SLOW, store_nights


def test_a_new_pytorch_is_a_change_of_runtime(bench):
    store_nights(bench, QUIET, environment={"torch": "2.12.0"})
    store_nights(bench, SLOW, environment={"torch": "2.13.0"})
    (alert,) = bench.get("/alerts")
    assert alert["changes"] == [{"what": "torch", "before": "2.12.0", "after": "2.13.0"}]
    assert alert["cause"] == "runtime"
