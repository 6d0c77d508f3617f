"""The schema, for SQLite and PostgreSQL alike. A change here needs a new file in `migrations/versions/`."""

from typing import Any

import sqlalchemy as sa
from pgvector.sqlalchemy import HALFVEC
from sqlalchemy.dialects.postgresql import ARRAY

Row = sa.Row[*tuple[Any, ...]]

metadata = sa.MetaData()
_Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")

facts = sa.Table(
    "facts",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("value", sa.Text, nullable=False),
)

members = sa.Table(
    "members",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("active", sa.Boolean, nullable=False),
)

memberships = sa.Table(
    "memberships",
    metadata,
    sa.Column("member", sa.ForeignKey("members.name"), primary_key=True),
    sa.Column("group_name", sa.Text, primary_key=True),
)

tokens = sa.Table(
    "tokens",
    metadata,
    sa.Column("id", _Id, primary_key=True),
    sa.Column("hash", sa.Text, nullable=False, unique=True),
    sa.Column("member", sa.ForeignKey("members.name"), nullable=False, index=True),
    sa.Column("label", sa.Text, nullable=False),
    sa.Column("read_only", sa.Boolean, nullable=False),
    sa.Column("created", sa.Double, nullable=False),
    # An assistant's OAuth grant hangs from the token that consented to it, and goes when that does.
    sa.Column("parent", sa.ForeignKey("tokens.id", ondelete="CASCADE"), index=True),
    sqlite_autoincrement=True,
)

oauth_clients = sa.Table(
    "oauth_clients",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("registration", sa.Text, nullable=False),
    sa.Column("expires", sa.Double),  # until a member first consents
)

oauth_secrets = sa.Table(
    "oauth_secrets",
    metadata,
    sa.Column("hash", sa.Text, primary_key=True),
    sa.Column("kind", sa.Text, nullable=False),  # request, code, access, refresh or grace
    sa.Column("client", sa.ForeignKey("oauth_clients.id", ondelete="CASCADE"), nullable=False),
    sa.Column("grant_id", sa.ForeignKey("tokens.id", ondelete="CASCADE"), index=True),
    sa.Column("details", sa.Text, nullable=False),
    sa.Column("expires", sa.Double, nullable=False),
    sa.Column("spent", sa.Boolean, nullable=False),
)

# Whoever writes a note locks its audience's row and takes the next position from it. So within an
# audience, positions are committed in order, and a cursor can never step over a change.
audiences = sa.Table(
    "audiences",
    metadata,
    sa.Column("id", _Id, primary_key=True),
    sa.Column("name", sa.Text, nullable=False, unique=True),
    sa.Column("position", sa.BigInteger, nullable=False),
    sa.Column("indexed", sa.Boolean, nullable=False),  # has a vector index of its own
)

audience_groups = sa.Table(
    "audience_groups",
    metadata,
    sa.Column("group_name", sa.Text, primary_key=True),
    sa.Column("audience", sa.ForeignKey("audiences.id"), primary_key=True),
)

# Rows that exist to be locked by workers. Locking `audiences` instead would stall pushes during a model call.
# A row for each audience, which a worker locks while it merges or embeds there.
work_claims = sa.Table(
    "lanes", metadata, sa.Column("audience", sa.ForeignKey("audiences.id"), primary_key=True)
)

notes = sa.Table(
    "notes",
    metadata,
    sa.Column("id", _Id, primary_key=True),
    sa.Column("key", sa.Text, nullable=False, unique=True),
    sa.Column("author", sa.ForeignKey("members.name"), nullable=False),
    sa.Column("source", sa.Text, nullable=False),  # its id in the author's vault
    sa.Column("audience", sa.ForeignKey("audiences.id"), nullable=False),
    sa.Column("position", sa.BigInteger, nullable=False),
    sa.Column("state", sa.Text, nullable=False),  # pending, settled, merged or withdrawn
    sa.Column("pushed", sa.BigInteger, nullable=False),  # the position of the author's last change
    sa.Column("project", sa.Text, nullable=False),
    sa.Column("content", sa.Text),  # as the author sent it; the merge never changes it
    sa.Column("entry", sa.BigInteger),  # the journal entry that settled it
    sa.Column("move", sa.Text),
    sa.Column("target", sa.BigInteger),  # the note that it was merged into, or that it contradicts
    sa.Column("wording", sa.Text),  # a model's text for a revision
    sa.Column("links", sa.Text),  # keys of related notes, which may be in other audiences
    sa.Column("shown", sa.Text),  # what readers get: derived from this note and those merged into it
    sa.Column("needs_vectors", sa.Boolean, nullable=False),
    sa.Index("notes_by_source", "author", "source"),
    sa.Index("notes_by_position", "audience", "position"),
)
for _name, _columns, _condition in (
    ("notes_by_target", ["target"], "target IS NOT NULL"),
    ("notes_pending", ["audience", "pushed"], "state = 'pending'"),
    ("notes_needing_vectors", ["audience", "id"], "needs_vectors"),
):
    sa.Index(
        _name,
        *(notes.c[column] for column in _columns),
        postgresql_where=sa.text(_condition),
        sqlite_where=sa.text(_condition),
    )

note_vectors = sa.Table(
    "note_vectors",
    metadata,
    sa.Column("note", sa.ForeignKey("notes.id"), primary_key=True),
    sa.Column("audience", sa.BigInteger, nullable=False, index=True),
    sa.Column("embedding", sa.LargeBinary().with_variant(HALFVEC(), "postgresql"), nullable=False),
)

# The vectors of all passages, in the form that mirrors take. Apart from the above, which searches scan.
note_passages = sa.Table(
    "note_passages",
    metadata,
    sa.Column("note", sa.ForeignKey("notes.id"), primary_key=True),
    sa.Column("vectors", sa.LargeBinary, nullable=False),
)

# In SQLite this is an FTS5 table, whose key has to be called rowid.
note_terms = sa.Table(
    "note_terms",
    metadata,
    sa.Column("rowid", _Id, primary_key=True, autoincrement=False),
    sa.Column("terms", sa.Text().with_variant(ARRAY(sa.BigInteger), "postgresql"), nullable=False),
    sa.Index("note_terms_search", "terms", postgresql_using="gin"),
)

# The journal and the audit log name notes by number or key, so that forgetting leaves no text in them.
journal = sa.Table(
    "journal",
    metadata,
    sa.Column("id", _Id, primary_key=True),
    sa.Column("time", sa.Double, nullable=False),
    sa.Column("run", sa.Text, nullable=False, index=True),
    sa.Column("note", sa.ForeignKey("notes.id"), nullable=False),
    sa.Column("pushed", sa.BigInteger, nullable=False),
    sa.Column("move", sa.Text, nullable=False),
    sa.Column("target", sa.ForeignKey("notes.id")),
    sa.Column("by_model", sa.Boolean, nullable=False),
    sa.Column("undone", sa.Boolean, nullable=False),
    sa.UniqueConstraint("note", "pushed", name="journal_once"),
)

audit = sa.Table(
    "audit",
    metadata,
    sa.Column("id", _Id, primary_key=True),
    sa.Column("time", sa.Double, nullable=False),
    sa.Column("actor", sa.Text, nullable=False),
    sa.Column("token", sa.BigInteger),
    sa.Column("action", sa.Text, nullable=False),
    sa.Column("detail", sa.Text, nullable=False),
)
