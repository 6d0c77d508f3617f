"""config.toml: typed settings with defaults, and edits that keep the user's comments."""

import tomllib
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from dataclasses import Field, dataclass, field, fields
from pathlib import Path
from typing import Any

from afterword.home.errors import ConfigError, NewerFormatError
from afterword.home.files import read_text, write_atomic
from afterword.home.settings.capture import ArchiveSettings, CaptureSettings, LlmSettings
from afterword.home.settings.core import RepositorySettings, ServiceSettings, VaultSettings
from afterword.home.settings.dream import DreamSettings
from afterword.home.settings.moments import MomentsSettings
from afterword.home.settings.recall import EncoderSettings, RecallSettings
from afterword.home.settings.team import ServerSettings, TeamSettings

FORMAT = 1
_KINDS = {
    bool: "true or false",
    int: "a whole number, 0 or more",
    float: "a number, 0 or more",
    str: "text",
    tuple: "a list of text",
    dict: "a table",
}


@dataclass(frozen=True)
class Config:
    """All settings. Each section is a table of config.toml; a setting's type is that of its default."""

    vault: VaultSettings = field(default_factory=VaultSettings)
    repository: RepositorySettings = field(default_factory=RepositorySettings)
    service: ServiceSettings = field(default_factory=ServiceSettings)
    encoder: EncoderSettings = field(default_factory=EncoderSettings)
    recall: RecallSettings = field(default_factory=RecallSettings)
    moments: MomentsSettings = field(default_factory=MomentsSettings)
    llm: LlmSettings = field(default_factory=LlmSettings)
    capture: CaptureSettings = field(default_factory=CaptureSettings)
    archive: ArchiveSettings = field(default_factory=ArchiveSettings)
    dream: DreamSettings = field(default_factory=DreamSettings)
    team: TeamSettings = field(default_factory=TeamSettings)
    server: ServerSettings = field(default_factory=ServerSettings)
    unknown_keys: tuple[str, ...] = ()
    """Misspelt keys. They do not stop recall; `doctor` names them."""

    def get(self, key: str) -> Any:
        """The value of a dotted key."""
        section, setting = _find(self, key)
        return getattr(getattr(self, section), setting.name)

    def items(self) -> Iterator[tuple[str, Any]]:
        """Every dotted key with its value."""
        for section, setting in _settings(self):
            yield f"{section}.{setting.name}", getattr(getattr(self, section), setting.name)


def load_config(path: Path) -> Config:
    """Read and check the file. A missing file gives the defaults."""
    try:
        document = tomllib.loads(_read(path))
    except (ValueError, RecursionError) as error:
        raise _not_toml(path, error) from error
    version = document.pop("format", FORMAT)
    if not isinstance(version, int) or version > FORMAT:
        raise NewerFormatError(path)
    defaults = Config()
    values: dict[str, dict[str, Any]] = {}
    for section, setting in _settings(defaults):
        table = document.get(section)
        if isinstance(table, dict) and setting.name in table:
            value = _checked(defaults, section, setting, table.pop(setting.name), path)
            values.setdefault(section, {})[setting.name] = value
    unknown = [
        f"{name}.{key}" if key else name
        for name, table in document.items()
        for key in (table if isinstance(table, dict) else [""])
    ]
    sections = {name: type(getattr(defaults, name))(**given) for name, given in values.items()}
    return Config(**sections, unknown_keys=tuple(unknown))


def set_config(path: Path, key: str, value: object) -> None:
    """Set one dotted key. Text is converted to the setting's type, as typed on a command line."""
    defaults = Config()
    section, setting = _find(defaults, key)
    if isinstance(value, str):
        value = _from_text(value, getattr(getattr(defaults, section), setting.name))
    checked = _checked(defaults, section, setting, value, path)
    stored = list(checked) if isinstance(checked, tuple) else checked
    _edit(path, section, lambda document: document.setdefault(section, {}).update({setting.name: stored}))


def unset_config(path: Path, key: str) -> None:
    """Give one dotted key its default again."""
    section, setting = _find(Config(), key)
    _edit(path, section, lambda document: document.get(section, {}).pop(setting.name, None))


def _edit(path: Path, section: str, change: Callable[[MutableMapping[str, Any]], object]) -> None:
    import tomlkit  # slow to import, and only writers need it

    try:
        document = tomlkit.parse(_read(path) or f"format = {FORMAT}\n")
    except (tomlkit.exceptions.TOMLKitError, RecursionError) as error:
        raise _not_toml(path, error) from error
    if document.get("format", FORMAT) != FORMAT:
        raise NewerFormatError(path)
    if not isinstance(document.get(section, {}), Mapping):
        raise ConfigError(f"{section} must be a table in {path}; replace it with [{section}] in an editor.")
    change(document)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_atomic(path, tomlkit.dumps(document))


def _read(path: Path) -> str:
    try:
        return read_text(path)
    except (FileNotFoundError, NotADirectoryError):
        return ""


def _not_toml(path: Path, error: Exception) -> ConfigError:
    return ConfigError(f"{path} is not valid TOML ({error}); correct it in an editor.")


def _settings(config: Config) -> Iterator[tuple[str, Field[Any]]]:
    for section in fields(config):
        if section.name != "unknown_keys":
            yield from ((section.name, setting) for setting in fields(getattr(config, section.name)))


def _find(config: Config, key: str) -> tuple[str, Field[Any]]:
    for section, setting in _settings(config):
        if key == f"{section}.{setting.name}":
            return section, setting
    raise ConfigError(f"There is no setting {key!r}; `afterword config list` shows them all.")


def _from_text(text: str, default: object) -> object:
    if isinstance(default, str):
        return text
    if isinstance(default, bool):
        return {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}.get(
            text.lower(), text
        )
    if isinstance(default, tuple) and not text.startswith("["):
        return [item.strip() for item in text.split(",") if item.strip()]
    try:
        (value,) = tomllib.loads(f"value = {text}").values()
    except (ValueError, RecursionError):
        return text
    return value


def _checked(defaults: Config, section: str, setting: Field[Any], value: Any, path: Path) -> Any:
    kind = type(getattr(getattr(defaults, section), setting.name))
    if kind is tuple and isinstance(value, list | str):
        value = (value,) if isinstance(value, str) else tuple(value)
    if kind is float and type(value) is int:
        value = float(value)
    choices = setting.metadata.get("choices")
    if (
        type(value) is not kind
        or (kind in (int, float) and not value >= 0)
        or (kind is tuple and not all(isinstance(item, str) for item in value))
        or (choices and value not in choices)
    ):
        wanted = f"one of {', '.join(choices)}" if choices else _KINDS[kind]
        raise ConfigError(f"{section}.{setting.name} must be {wanted}, not {value!r}; correct it for {path}.")
    return value
