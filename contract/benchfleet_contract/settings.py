"""The BENCHFLEET_* variables that every process reads."""

from pathlib import Path

from platformdirs import user_data_path
from pydantic import Field, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="BENCHFLEET_", env_ignore_empty=True)

    home: Path = Field(default_factory=lambda: user_data_path("benchfleet"))
    lock_folder: Path | None = None
    url: str | None = None
    token: str | None = None
    database_url: str | None = None
    broker_url: str | None = None
    worker_token: str | None = None
    notify_urls: str | None = None
    public_url: str | None = None
    repository_url: str | None = None
    lease_s: float = Field(30, gt=0)
    max_upload_gb: float = Field(32, gt=0)
    max_stored_gb: float = Field(500, gt=0)
    max_queued_jobs: int = Field(500_000, gt=0, lt=2**63)
    builds_gb: float = Field(20, gt=0)
    keep_artifacts_days: float = Field(30, ge=0, le=36_500)
    keep_logs_days: float = Field(90, ge=0, le=36_500)
    health_interval_hours: float = Field(24, ge=0, le=24 * 365)
    model_folders: str = ""
    fetch_allow: str = ""
    hf_repositories: str = ""
    offline: bool = False
    anonymous_read: bool = False

    @field_validator("home", "lock_folder")
    @classmethod
    def _absolute(cls, folder: Path | None) -> Path | None:
        return folder and folder.expanduser().absolute()
