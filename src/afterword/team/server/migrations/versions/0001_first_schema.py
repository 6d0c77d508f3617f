"""Members, tokens, notes, search tables and logs."""

import sqlalchemy as sa
from alembic import op
from pgvector.sqlalchemy import HALFVEC
from sqlalchemy.dialects.postgresql import ARRAY

revision = "0001"
down_revision = None

_Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    """Create everything."""
    _accounts()
    _notes()
    _search()
    _logs()


def _accounts() -> None:
    op.create_table(
        "facts", sa.Column("name", sa.Text, primary_key=True), sa.Column("value", sa.Text, nullable=False)
    )
    op.create_table(
        "members",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("active", sa.Boolean, nullable=False),
    )
    op.create_table(
        "memberships",
        sa.Column("member", sa.Text, sa.ForeignKey("members.name"), primary_key=True),
        sa.Column("group_name", sa.Text, primary_key=True),
    )
    op.create_table(
        "tokens",
        sa.Column("id", _Id, primary_key=True),
        sa.Column("hash", sa.Text, nullable=False, unique=True),
        sa.Column("member", sa.Text, sa.ForeignKey("members.name"), nullable=False, index=True),
        sa.Column("label", sa.Text, nullable=False),
        sa.Column("read_only", sa.Boolean, nullable=False),
        sa.Column("created", sa.Double, nullable=False),
        sa.Column("parent", _Id, sa.ForeignKey("tokens.id", ondelete="CASCADE"), index=True),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "oauth_clients",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("registration", sa.Text, nullable=False),
        sa.Column("expires", sa.Double),
    )
    op.create_table(
        "oauth_secrets",
        sa.Column("hash", sa.Text, primary_key=True),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("client", sa.Text, sa.ForeignKey("oauth_clients.id", ondelete="CASCADE"), nullable=False),
        sa.Column("grant_id", _Id, sa.ForeignKey("tokens.id", ondelete="CASCADE"), index=True),
        sa.Column("details", sa.Text, nullable=False),
        sa.Column("expires", sa.Double, nullable=False),
        sa.Column("spent", sa.Boolean, nullable=False),
    )


def _notes() -> None:
    op.create_table(
        "audiences",
        sa.Column("id", _Id, primary_key=True),
        sa.Column("name", sa.Text, nullable=False, unique=True),
        sa.Column("position", sa.BigInteger, nullable=False),
        sa.Column("indexed", sa.Boolean, nullable=False),
    )
    op.create_table(
        "audience_groups",
        sa.Column("group_name", sa.Text, primary_key=True),
        sa.Column("audience", _Id, sa.ForeignKey("audiences.id"), primary_key=True),
    )
    op.create_table("lanes", sa.Column("audience", _Id, sa.ForeignKey("audiences.id"), primary_key=True))
    op.create_table(
        "notes",
        sa.Column("id", _Id, primary_key=True),
        sa.Column("key", sa.Text, nullable=False, unique=True),
        sa.Column("author", sa.Text, sa.ForeignKey("members.name"), nullable=False),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("audience", _Id, sa.ForeignKey("audiences.id"), nullable=False),
        sa.Column("position", sa.BigInteger, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("pushed", sa.BigInteger, nullable=False),
        sa.Column("project", sa.Text, nullable=False),
        sa.Column("content", sa.Text),
        sa.Column("entry", sa.BigInteger),
        sa.Column("move", sa.Text),
        sa.Column("target", sa.BigInteger),
        sa.Column("wording", sa.Text),
        sa.Column("links", sa.Text),
        sa.Column("shown", sa.Text),
        sa.Column("needs_vectors", sa.Boolean, nullable=False),
    )
    op.create_index("notes_by_source", "notes", ["author", "source"])
    op.create_index("notes_by_position", "notes", ["audience", "position"])
    for name, columns, condition in (
        ("notes_by_target", ["target"], "target IS NOT NULL"),
        ("notes_pending", ["audience", "pushed"], "state = 'pending'"),
        ("notes_needing_vectors", ["audience", "id"], "needs_vectors"),
    ):
        op.create_index(
            name, "notes", columns, postgresql_where=sa.text(condition), sqlite_where=sa.text(condition)
        )


def _search() -> None:
    if op.get_bind().dialect.name == "sqlite":
        op.execute("CREATE VIRTUAL TABLE note_terms USING fts5(terms, detail=none)")
    else:
        op.execute("CREATE EXTENSION IF NOT EXISTS vector")
        op.create_table(
            "note_terms",
            sa.Column("rowid", _Id, primary_key=True, autoincrement=False),
            sa.Column("terms", ARRAY(sa.BigInteger), nullable=False),
        )
        # Every look-up scans the list of recent insertions, so it is kept short.
        op.execute(
            "CREATE INDEX note_terms_search ON note_terms USING gin (terms) "
            "WITH (gin_pending_list_limit = 64)"
        )
    op.create_table(
        "note_vectors",
        sa.Column("note", _Id, sa.ForeignKey("notes.id"), primary_key=True),
        sa.Column("audience", sa.BigInteger, nullable=False, index=True),
        sa.Column("embedding", sa.LargeBinary().with_variant(HALFVEC(), "postgresql"), nullable=False),
    )
    op.create_table(
        "note_passages",
        sa.Column("note", _Id, sa.ForeignKey("notes.id"), primary_key=True),
        sa.Column("vectors", sa.LargeBinary, nullable=False),
    )


def _logs() -> None:
    op.create_table(
        "journal",
        sa.Column("id", _Id, primary_key=True),
        sa.Column("time", sa.Double, nullable=False),
        sa.Column("run", sa.Text, nullable=False, index=True),
        sa.Column("note", _Id, sa.ForeignKey("notes.id"), nullable=False),
        sa.Column("pushed", sa.BigInteger, nullable=False),
        sa.Column("move", sa.Text, nullable=False),
        sa.Column("target", _Id, sa.ForeignKey("notes.id")),
        sa.Column("by_model", sa.Boolean, nullable=False),
        sa.Column("undone", sa.Boolean, nullable=False),
        sa.UniqueConstraint("note", "pushed", name="journal_once"),
    )
    op.create_table(
        "audit",
        sa.Column("id", _Id, primary_key=True),
        sa.Column("time", sa.Double, nullable=False),
        sa.Column("actor", sa.Text, nullable=False),
        sa.Column("token", sa.BigInteger),
        sa.Column("action", sa.Text, nullable=False),
        sa.Column("detail", sa.Text, nullable=False),
    )
