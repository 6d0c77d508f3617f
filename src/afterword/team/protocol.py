"""What a laptop and the team server say to each other. The version is in the route: `/v1/sync`.

Notes travel as fields, never as files, so a header key that is not named here cannot leave a laptop
or be planted on one. That is what keeps sources and quoted evidence at home.
"""

import hashlib
import unicodedata
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from afterword.store.skills.folder import Skill, SkillError, SkillFile, make_skill
from afterword.store.vault.note import Origin
from afterword.text.plain import visible, well_formed
from afterword.text.secrets import has_secret, redact

ME = "me"
"""The audience of one person's own machines."""
EVERYONE = "everyone"
"""The group that every member is in."""
_LATER_FIELDS = {"rule", "triggers", "checks", "recurrence", "pinned", "approved"}
"""What the first release neither sends nor stores."""

UNKNOWN_TOKEN = "This Afterword server does not know the token; it may have been revoked."
"""The detail of a 401. A client tells it from a proxy's, and empties its mirror only for this."""

MAX_NOTE_BYTES = 256_000
MAX_REQUEST_BYTES = 8_000_000
MAX_BATCH = 200
MAX_GROUPS = 20

NoteId = Annotated[str, Field(pattern=r"^[^\x00-\x1f]{1,200}$")]
Key = Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9-]{0,63}$")]
"""The server's name for one member's note in one audience. It is safe as a file name."""
Name = Annotated[str, Field(pattern=r"^[^\x00-\x1f]{1,200}$")]
Text = Annotated[str, AfterValidator(well_formed)]


class Message(BaseModel):
    """The base of all messages. Unknown fields are ignored, so that either side may be the newer one."""

    model_config = ConfigDict(frozen=True)


class File(Message):
    """One file of a skill. Only text is shared, since only text can be scanned for secrets."""

    path: Text
    text: Text
    executable: bool = False


class Content(Message):
    """All that is shared of a note or a skill."""

    title: Text
    body: Text
    type: Text = "reference"
    description: Text = ""
    asked_as: tuple[Text, ...] = ()
    project: Text | None = None
    origin: Origin = "agent"
    rule: Text = ""
    guard: tuple[Text, ...] = ()
    triggers: tuple[Text, ...] = ()
    checks: tuple[Text, ...] = ()
    errors: tuple[Text, ...] = ()
    files: tuple[Text, ...] = ()
    tags: tuple[Text, ...] = ()
    created: Text = ""
    updated: Text = ""
    skill: tuple[File, ...] = Field(default=(), description="The files, if this is a skill.")
    recurrence: Text = Field(default="", description="Set if it was learned in several sessions.")
    pinned: bool = Field(default=False, description="Counts only on its author's own machines.")
    approved: bool = Field(default=False, description="Counts only on its author's own machines.")

    def digest(self, *, as_first_release: bool = False) -> str:
        """A hash of what is said. Dates are left out, since confirming a note moves them."""
        unset = {name for name in _LATER_FIELDS if as_first_release or not getattr(self, name)}
        said = self.model_dump_json(exclude={"created", "updated", *unset})
        return hashlib.sha256(said.encode()).hexdigest()[:32]

    def acts(self) -> bool:
        """Whether it would tell or stop an agent unasked, once approved."""
        has_fields = bool(self.rule or self.guard or self.triggers or self.checks)
        return not self.skill and (has_fields or normal_name(self.type) == "feedback")

    def is_personal(self) -> bool:
        """Whether it is about the person. Feedback for one project is that project's convention."""
        kind = normal_name(self.type)
        return kind == "user" or (kind == "feedback" and not self.project)

    def size(self) -> int:
        """Bytes on the wire."""
        return len(self.model_dump_json().encode())

    def as_skill(self) -> Skill:
        """The skill that these files make. Raises `SkillError` if they make none."""
        return make_skill(SkillFile(file.path, file.text.encode(), file.executable) for file in self.skill)

    def cleaned(self) -> Self:
        """A copy without secrets or invisible characters."""
        return self.model_validate({name: _clean(value) for name, value in self})


class Push(Message):
    """The current state of one of the sender's notes. It replaces any earlier one, in any audience."""

    id: NoteId
    audience: tuple[Name, ...] = Field(min_length=1)
    content: Content


class Cursor(Message):
    """How much a mirror has seen. Each audience counts its own changes, so no other's can be inferred."""

    epoch: str = Field(
        default="", description="Changes when the server is replaced or restored from a backup."
    )
    positions: dict[str, Annotated[int, Field(ge=0, lt=2**62)]] = {}


class SyncRequest(Message):
    """Withdrawals, then pushes, then a pull. Repeating a request changes nothing."""

    withdraw: list[NoteId] = Field(default=[], max_length=MAX_BATCH)
    push: list[Push] = Field(default=[], max_length=MAX_BATCH)
    cursor: Cursor | None = Field(default=None, description="Leave it out to pull nothing.")
    encoder: str = Field(default="", description="Vectors are sent only if the server's encoder is this one.")


class Part(Message):
    """One member's note within a team note."""

    author: str
    id: NoteId
    move: Literal["add", "confirm", "extend", "revise"]


class TeamNote(Message):
    """A note as one member may see it. The first part is the note that the others were merged into."""

    key: Key
    audience: str
    content: Content
    history: str = ""
    parts: tuple[Part, ...] = Field(min_length=1)
    muted: bool = False
    conflicts_with: tuple[Key, ...] = ()
    related: tuple[Key, ...] = ()
    vectors: dict[str, Any] | None = Field(default=None, description="The vector of each passage.")

    @property
    def authors(self) -> str:
        """Everyone who wrote some of it."""
        return ", ".join(dict.fromkeys(part.author for part in self.parts))


class Identity(Message):
    """Whom a token stands for."""

    user: str
    groups: tuple[str, ...]
    read_only: bool


class SyncReply(Message):
    """The answer to a sync. Whatever was pushed and is not in `refused` has been committed."""

    identity: Identity
    epoch: str
    refused: dict[str, str] = {}
    notes: list[TeamNote] = []
    gone: list[Key] = []
    positions: dict[str, int] = Field(
        default={}, description="The next cursor. Drop any audience that it lacks."
    )
    remaining: int = Field(default=0, description="At most this many changes are still to be pulled.")


def normal_name(name: str) -> str:
    """The one spelling of a member's or a group's name."""
    return " ".join(unicodedata.normalize("NFC", visible(name)).casefold().split())


def audience_name(groups: Iterable[str]) -> str:
    """The one spelling of an audience: `eng,legal`. Empty means private."""
    names = {normal_name(part) for group in groups for part in group.split(",")} - {""}
    if EVERYONE in names:
        return EVERYONE
    return ",".join(sorted(names - {ME} or names))


def covers(wider: str, narrower: str) -> bool:
    """Whether all who may read one author's note for `narrower` may read their note for `wider`."""
    if not wider:
        return False
    return wider == EVERYONE or narrower == ME or set(narrower.split(",")) <= set(wider.split(","))


def refusal(push: Push, identity: Identity) -> str | None:
    """Why this member may not share this note, if they may not. Both sides ask."""
    groups = audience_name(push.audience).split(",")
    if identity.read_only:
        return "the token is read-only"
    if push.content.is_personal() and groups != [ME]:
        which = "user note" if normal_name(push.content.type) == "user" else "feedback note with no project"
        return f"a {which} is about you, and can go only to the audience {ME!r}"
    if len(groups) > MAX_GROUPS:
        return f"an audience has at most {MAX_GROUPS} groups"
    for group in groups:
        if group not in (ME, EVERYONE, *identity.groups):
            return f"{identity.user} is in no group named {group!r}"
    if push.content.size() > MAX_NOTE_BYTES:
        return f"it is larger than the limit of {MAX_NOTE_BYTES:,} bytes"
    return _skill_refusal(push.content) if push.content.skill else None


def _skill_refusal(content: Content) -> str | None:
    try:
        content.as_skill()
    except SkillError as error:
        return str(error).rstrip(".")
    # Redacting would change what a script does, and a person has approved these very bytes.
    leaky = next((file.path for file in content.skill if has_secret(visible(file.text))), None)
    return leaky and f"{leaky} seems to hold a secret"


def _clean(value: Any) -> Any:
    if isinstance(value, str):
        return redact(visible(value))
    if isinstance(value, tuple):
        return tuple(map(_clean, value))
    return value


def groups_in(audience: str) -> list[str]:
    """An audience as a note's header and every JSON report spell it."""
    return audience.split(",") if audience else []
