"""What an export holds, and where."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from zipfile import BadZipFile, ZipFile, is_zipfile

from afterword.home.errors import InputError, NewerFormatError
from afterword.hosts.transcripts.records import record, string
from afterword.manage.parts import PARTS
from afterword.manage.transfer import zips

FORMAT = 1
MANIFEST = "afterword-export.json"
STATE = "state.db"
CONFIG = "config.toml"
VAULT = "vault"
ARCHIVE = "archive"
HOME_FILES = tuple(
    name for part in PARTS if part.exported for name in part.files if name not in (CONFIG, VAULT, ARCHIVE)
)
"""The exported files that are copied as they are."""
_MANIFEST_LIMIT = 100_000


@dataclass(frozen=True)
class Manifest:
    """Says that a zip is an export, and which."""

    created: str
    vault: str
    """Where the vault was. Notes that correct others name them by absolute path."""

    def to_json(self) -> str:
        """The file's text."""
        return json.dumps({"format": FORMAT, **asdict(self)}, indent=2) + "\n"


def is_export(path: Path) -> bool:
    """Whether this file is one of Afterword's own exports."""
    if not (path.is_file() and is_zipfile(path)):
        return False
    with open_export(path) as export:
        return MANIFEST in export.namelist()


def open_export(path: Path) -> ZipFile:
    """Open the zip, under the same limits as any other."""
    return zips.open_zip(path, str(path), zips.Allowance(path.stat().st_size))


def read_manifest(export: ZipFile) -> Manifest:
    """Check every byte of an export. Raises if it is damaged or from a newer release."""
    try:
        with export.open(MANIFEST) as file:
            fields = record(file.read(_MANIFEST_LIMIT))
        version = fields.get("format")
        if isinstance(version, int) and version > FORMAT:
            raise NewerFormatError(export.filename)
        if version != FORMAT or STATE not in export.namelist() or export.testzip():
            raise BadZipFile
    except zips.DAMAGE as error:
        raise InputError(f"{export.filename} is damaged, so nothing was restored; copy it again.") from error
    return Manifest(string(fields, "created"), string(fields, "vault"))
