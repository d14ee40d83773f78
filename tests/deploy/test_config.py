import json
import re
import shutil

import pytest

from benchfleet_contract.settings import Settings
from tests.deploy.conftest import MANUAL
from tests.support.parts import ROOT

SECRETS = ["POSTGRES_PASSWORD", "REDIS_PASSWORD", "BENCHFLEET_WORKER_TOKEN"]


@pytest.mark.parametrize(
    ("profiles", "added"),
    [
        ("", set()),
        ("gpu", {"gpu-worker"}),
        ("phone", {"phone-worker"}),
        ("gpu,phone", {"gpu-worker", "phone-worker"}),
    ],
)
def test_each_profile_adds_its_worker(project, profiles, added):
    assert set(project.render(profiles)["services"]) == {"postgres", "redis", "coordinator", "worker"} | added


@pytest.mark.parametrize("secret", SECRETS)
@pytest.mark.parametrize("in_its_place", ["", "{}="], ids=["absent", "empty"])
def test_no_secret_has_a_default(project, secret, in_its_place):
    project.env_file.write_text(
        re.sub(f"{secret}=.*", in_its_place.format(secret), project.env_file.read_text())
    )
    refused = project.config()
    assert refused.returncode != 0
    assert secret in refused.stderr and "docs/how-to/use-docker.md" in refused.stderr


def test_the_manual_writes_private_secrets_and_never_replaces_them(project):
    written = project.env_file.read_text()
    assert len(set(project.secrets.values())) == len(SECRETS)
    assert project.env_file.stat().st_mode & 0o077 == 0
    assert project.write_secrets().returncode != 0
    assert project.env_file.read_text() == written


def test_the_example_has_every_variable_with_its_default_and_no_secret(project):
    used = set(re.findall(r"\$\{(\w+)", (ROOT / "docker-compose.yml").read_text()))
    example = dict(re.findall(r"^#?(\w+)=(.*)$", (ROOT / ".env.example").read_text(), re.MULTILINE))
    assert set(example) == used
    assert [name for name in used if f"`{name}`" not in MANUAL] == []
    assert project.render(**example | project.secrets) == project.render()
    shutil.copy(ROOT / ".env.example", project.env_file)
    assert [example[name] for name in SECRETS] == ["", "", ""]
    assert project.config().returncode != 0


def test_every_setting_reaches_a_service_and_only_the_coordinator_has_the_hubs_token(project):
    services = project.render(HF_TOKEN="hf_secret", BENCHFLEET_FETCH_ALLOW="models.example")["services"]
    passed = {name for service in services.values() for name in service["environment"]}
    # The image sets the home and the locks' folder, and only commands are offline.
    settings = {
        f"BENCHFLEET_{name.upper()}"
        for name in Settings.model_fields.keys() - {"home", "lock_folder", "offline"}
    }
    assert settings - passed == set()
    assert services["coordinator"]["environment"]["BENCHFLEET_FETCH_ALLOW"] == "models.example"
    assert services["coordinator"]["environment"].get("HF_ENDPOINT") is None
    project.env_file.write_text(project.env_file.read_text() + "HF_ENDPOINT=http://mirror\n")
    assert project.render()["services"]["coordinator"]["environment"]["HF_ENDPOINT"] == "http://mirror"
    assert {name for name in services if "hf_secret" in json.dumps(services[name])} == {"coordinator"}


def test_only_the_coordinator_can_use_the_database(project):
    services = project.render()["services"]
    password, network = project.secrets["POSTGRES_PASSWORD"], set(services["postgres"]["networks"])
    knowing = {name for name, service in services.items() if password in json.dumps(service)}
    reaching = {name for name, service in services.items() if network & set(service["networks"])}
    assert knowing == reaching == {"postgres", "coordinator"}


def test_ports_are_on_loopback_until_each_is_widened(project):
    def published(**variables):
        services = project.render(**variables)["services"]
        return {(name, port["host_ip"]) for name in services for port in services[name].get("ports", [])}

    assert published() == {("coordinator", "127.0.0.1"), ("redis", "127.0.0.1")}
    assert published(LAB_ADDRESS="0.0.0.0") == {("coordinator", "0.0.0.0"), ("redis", "127.0.0.1")}
    assert published(LAB_REDIS_ADDRESS="0.0.0.0") == {("coordinator", "127.0.0.1"), ("redis", "0.0.0.0")}


def test_every_service_keeps_its_data_waits_for_health_and_is_not_root(project):
    stages = dict(
        re.findall(r"^FROM \S+ AS (\w+)\n(.*?)(?=^FROM|\Z)", (ROOT / "Dockerfile").read_text(), re.M | re.S)
    )
    for name, service in project.render()["services"].items():
        assert service["init"] and not service.get("privileged"), name
        assert any(volume["type"] == "volume" for volume in service["volumes"]), name
        assert {need["condition"] for need in service.get("depends_on", {}).values()} <= {"service_healthy"}
        if "build" in service:
            assert "USER benchfleet" in stages[service["build"]["target"]], name
        else:
            assert service["user"] == name
