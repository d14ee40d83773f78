import pytest

from benchfleet_contract.devices import DeviceReport
from benchfleet_contract.errors import InputError
from benchfleet_worker.config import WorkerConfig, load_config


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "worker.yaml").write_text(text, encoding)
        return load_config(tmp_path / "worker.yaml")

    return load


def phone(serial):
    return DeviceReport(key=f"android:{serial}", suggested_name="pixel", kind="android")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_serials_stay_text_and_later_entries_win(load, encoding):
    text = (
        "serials: [0123]\r\ndevices:\r\n  android: {cooldown: 30, labels: {rack: 3}}\r\n  0123: {cooldown: 0}"
    )
    config = load(text, encoding)
    assert (config.takes(phone("0123")), config.takes(phone("123"))) == (True, False)
    settings = config.settings_for(phone("0123"))
    assert (settings.cooldown, settings.labels) == (0, {"rack": "3"})


@pytest.mark.parametrize("text", ["", "# nothing yet\n", "---\n", "devices:\n  # later\ncache:\n"])
def test_what_is_left_empty_keeps_its_default(load, text):
    assert load(text) == WorkerConfig()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("kinds: [cpu]\ncahce: {}", "line 2: unknown key 'cahce'. Did you mean 'cache'"),
        ("cache:\n  host_gbs: 1", "line 2: unknown key 'host_gbs'. Did you mean 'host_gb'"),
        ("devices:\n  cpu:\n    cooldwn: 1", "line 3: unknown key 'cooldwn'. Did you mean 'cooldown'"),
        ("cache:\n  host_gb: lots", "line 2: cache.host_gb: .* number"),
        ("kinds: cpu", "line 1: kinds: expected a list"),
        ("kinds: [cpu]\nkinds: [gpu]", "duplicate key"),
        ("cache: [", "line 1: "),
        pytest.param("cache: " + "[" * 2000, "nested deeper", id="deep"),
        ("python: ~nobody-x/py", "there is no program"),
    ],
)
def test_a_mistake_is_named(load, text, message):
    with pytest.raises(InputError, match=f"(?s){message}"):
        load(text)
