"""Dig's settings. Each is named DIG_ and its field, in the environment or in a `.env` file."""

import base64
import io
import ipaddress
import os
import re
from datetime import datetime, time
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from dig import share
from dig.problems import Problem, explain
from dig.text.window import MIN_TOKENS, Window

CERTIFICATE_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS")
STANDARD_VARIABLES = ("TZ", "HTTPS_PROXY", "NO_PROXY", *CERTIFICATE_VARIABLES)


def _address(*schemes: str) -> AfterValidator:
    def check(url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in schemes or parts.port == 0 or not (parts.hostname or parts.scheme == "unix"):
            raise ValueError(f"Write a whole address that starts with {schemes[0]}://")
        return url

    return AfterValidator(check)


def _matching(pattern: str, advice: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text, re.ASCII):
            raise ValueError(advice)
        return text

    return AfterValidator(check)


def _absolute(path: Path) -> Path:
    try:
        return path.expanduser().absolute()
    except RuntimeError:
        raise ValueError("The home folder that ~ stands for is not known. Write the whole path") from None


Place = Annotated[Path, AfterValidator(_absolute)]
WebAddress = Annotated[str, _address("http", "https")]
BaseAddress = Annotated[WebAddress, AfterValidator(lambda url: url.rstrip("/"))]
Secret = Annotated[
    str, _matching("[!-~]+", "It may hold only ASCII letters, digits and signs, with no space. Copy it again")
]
HOST = r"[\w.-]+|[\da-fA-F.]*(:[\da-fA-F.]*){2,}"
Host = Annotated[str, _matching(HOST, "Write only an address, such as 0.0.0.0. The port goes into DIG_PORT")]
Umask = Annotated[str, _matching("(0?0[0-7]{2})?", "Write three octal digits that start with 0, such as 022")]


class AttemptSettings(BaseModel):
    """The settings that an attempt's process is given. The login is the only secret among them."""

    model_config = ConfigDict(validate_default=True, str_strip_whitespace=True, protected_namespaces=())

    state_dir: Place = Path("~/.local/state/dig")
    output_dir: Place = Path("research_output")
    allowlist: Place | None = None
    procedure: Place | None = None
    harness: Literal["claude", "pi"] = "claude"
    claude_token: Secret | None = Field(None, repr=False)
    claude_token_file: Place | None = None
    anthropic_api_key: Secret | None = Field(None, repr=False)
    model: str | None = None
    model_url: BaseAddress | None = None
    model_key: Secret | None = Field(None, repr=False)
    pi_dir: Place | None = None
    context_tokens: int | None = None
    searxng_url: BaseAddress | None = None
    contact: Annotated[str, Field(pattern=r"^[ -~]{1,200}$")] | None = None
    browser_socket: Place | None = None
    extra_usage: bool = False
    quota_reserve: float = Field(0, ge=0, lt=1)
    silence_seconds: float = Field(300, gt=0, le=86400)

    @field_validator("context_tokens")
    @classmethod
    def _check_window(cls, tokens: int | None) -> int | None:
        if tokens is not None and tokens < MIN_TOKENS:
            raise ValueError(f"Dig needs a model with a window of at least {MIN_TOKENS} tokens")
        return tokens

    @model_validator(mode="after")
    def _check_login(self) -> Self:
        """Refuse logins that clash. Drop the other harness's, so that no attempt gets a needless secret."""
        if self.harness == "pi":
            self.claude_token = self.claude_token_file = self.anthropic_api_key = None
        else:
            self.model_key = None
        logins = [name for name in ("claude_token", "claude_token_file", "anthropic_api_key") if getattr(self, name)]
        if len(logins) > 1:
            raise ValueError(f"{' and '.join(map(_variable, logins))} are set together. Keep the one that should pay")
        if (self.claude_token or self.claude_token_file) and self.model_url and not _is_loopback(self.model_url):
            raise ValueError(
                "DIG_MODEL_URL names another machine, and a subscription token is never sent to one. "
                "Unset it, or give that server's key in DIG_ANTHROPIC_API_KEY instead of the token"
            )
        return self

    @property
    def pi_folder(self) -> Path:
        return self.pi_dir or self.state_dir / "pi"

    @property
    def login_file(self) -> Path | None:
        """The file whose change may mend a login."""
        is_stored = self.harness == "pi" and not (self.model_key or self.model_url)
        return self.pi_folder / "auth.json" if is_stored else self.claude_token_file

    @property
    def has_search(self) -> bool:
        return bool(self.searxng_url) or self.harness == "claude"

    def window(self, model: str | None) -> Window:
        """A model's context window, to which all that Dig sends is sized. Without the setting it is a safe guess."""
        guess = 64_000 if self.model_url and model else 128_000 if self.harness == "pi" else 200_000
        return Window(self.context_tokens or guess)

    def working_folder(self, job_id: str) -> Path:
        return self.state_dir / "jobs" / job_id


class Settings(AttemptSettings):
    host: Host = "127.0.0.1"
    port: int = Field(8644, ge=1, le=65535)
    url: BaseAddress | None = None
    public_url: BaseAddress | None = None
    api_key: Secret | None = Field(None, repr=False)
    owner_user: str | None = None
    redis_url: Annotated[str, _address("redis", "rediss", "unix")] | None = Field(None, repr=False)
    workers: int = Field(1, ge=0, le=16)
    max_unfinished: int = Field(100, ge=1)
    max_schedules: int = Field(20, ge=0, le=1000)
    umask: Umask | None = Field(None, validation_alias="UMASK")  # the name that NAS owners know
    webhook_url: WebAddress | None = Field(None, repr=False)
    webhook_secret: Secret | None = Field(None, repr=False)
    push_urls: str = Field("", repr=False)
    push_all_users: bool = False
    quiet_hours: str | None = None

    @field_validator("quiet_hours")
    @classmethod
    def _check_quiet_hours(cls, hours: str | None) -> str | None:
        if hours:
            _span(hours)
        return hours

    @model_validator(mode="after")
    def _check_webhook(self) -> Self:
        if self.webhook_url and not _is_signing_secret(self.webhook_secret or ""):
            raise ValueError(
                "DIG_WEBHOOK_URL needs DIG_WEBHOOK_SECRET, of 24 bytes or more in base64. "
                "Make one with: echo whsec_$(openssl rand -base64 32)"
            )
        return self

    @property
    def address(self) -> str:
        """Where clients find the API."""
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return self.url or f"http://{f'[{host}]' if ':' in host else host}:{self.port}"

    def is_quiet(self, now: datetime) -> bool:
        if not self.quiet_hours:
            return False
        start, end = _span(self.quiet_hours)
        clock = now.astimezone().time()
        return start <= clock < end if start <= end else not end <= clock < start


def load() -> Settings:
    from pydantic_settings import BaseSettings  # an attempt is handed its settings, and starts sooner without this

    class Environment(  # type: ignore[misc]
        Settings, BaseSettings, env_prefix="DIG_", env_file=".env", env_file_encoding="utf-8-sig", extra="ignore"
    ):
        pass

    try:
        _check_lines(Path(".env"))
        settings = Environment(_env_ignore_empty=True)
    except ValidationError as error:
        raise Problem(explain(e | {"loc": tuple(map(_variable, e["loc"]))} for e in error.errors())) from None
    except UnicodeDecodeError:
        raise Problem("The file .env cannot be read. Save it as UTF-8.") from None
    _check_state_is_private(settings)
    return settings


def standard_variables() -> dict[str, str]:
    """What `.env` sets, and the environment does not, of the variables that libraries and the harness read."""
    from dotenv import dotenv_values

    in_file = {name.upper(): value for name, value in dotenv_values(".env", encoding="utf-8-sig").items()}
    return {
        name: str(Path(os.path.expanduser(value)).absolute()) if name in CERTIFICATE_VARIABLES else value  # noqa: PTH111
        for name in STANDARD_VARIABLES
        if (value := in_file.get(name)) and not (os.environ.get(name) or os.environ.get(name.lower()))
    }


def _check_state_is_private(settings: Settings) -> None:
    """Refuse a state folder inside the share. This is no validator, since looking at a share can hang."""
    try:
        shared = share.within_time(settings.output_dir.resolve, seconds=2)
    except OSError:
        shared = settings.output_dir
    for name, folder in {"DIG_STATE_DIR": settings.state_dir, "DIG_PI_DIR": settings.pi_folder}.items():
        if folder.resolve().is_relative_to(shared):
            raise Problem(f"{name} is private, so it must not lie in the shared folder DIG_OUTPUT_DIR.")


def _check_lines(path: Path) -> None:
    """Refuse a line that cannot be parsed, or a misspelt name: either would leave a setting at its default."""
    from dotenv.parser import parse_stream

    names = [_variable(field) for field in Settings.model_fields]
    for line in parse_stream(io.StringIO(path.read_text("utf-8-sig") if path.is_file() else "")):
        name = (line.key or "").upper()
        if (line.error and "DIG_" in line.original.string) or (name.startswith("DIG_") and line.value is None):
            raise Problem(f".env cannot be read near line {line.original.line}. Write each setting as NAME=value.")
        if name.startswith("DIG") and name not in names and (meant := get_close_matches(name, names, 1, 0.88)):
            raise Problem(f"{name} in .env is not a setting. Did you mean {meant[0]}?")


def _variable(field: object) -> str:
    return "UMASK" if str(field).upper() == "UMASK" else f"DIG_{field}".upper()


def _is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return "\\" not in url and (host == "localhost" or ipaddress.ip_address(host).is_loopback)
    except ValueError:
        return False


def _is_signing_secret(secret: str) -> bool:
    try:
        return len(base64.b64decode(secret.removeprefix("whsec_"), validate=True)) >= 24
    except ValueError:
        return False


def _span(hours: str) -> tuple[time, time]:
    match = re.fullmatch(r"([01]?\d|2[0-4])(?::([0-5]\d))?\s*[-–~〜～]\s*([01]?\d|2[0-4])(?::([0-5]\d))?", hours)
    if not match:
        raise ValueError("Write two times of day, such as 22:00-07:00")
    start_hour, start_minute, end_hour, end_minute = (int(part or 0) for part in match.groups())
    return time(start_hour % 24, start_minute), time(end_hour % 24, end_minute)
