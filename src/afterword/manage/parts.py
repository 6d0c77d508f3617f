"""Everything that a home stores. Forgetting, its preview, export and restore all walk this list.

A new table or file gets a part here. Tests hold that each has one, and that only its owner runs SQL on it.
"""

from afterword.home import marks
from afterword.learn.dream import backlog
from afterword.manage import leftovers
from afterword.manage.evals import questions
from afterword.recall.moments import session
from afterword.store import check_records, map_cache, recall_log, scratch
from afterword.store.archive import exported as exported_archive
from afterword.store.incidents.erase import erase as erase_incidents
from afterword.store.part import Part
from afterword.store.repository import records as repositories
from afterword.store.vault import exported as exported_vault
from afterword.team import erase as team

PARTS = (
    # Forgetting takes the notes and turns themselves from these three, in an order that survives a kill.
    Part(
        owner="store.vault",
        tables=("known_notes", "journal", "tombstones", "buried_turns", "former_notes", "found_notes"),
        files=("vault",),
        erase=leftovers.skipped_lessons,
        exported=True,
        restore=exported_vault.restore,
    ),
    Part(
        owner="store.archive",
        tables=("sessions", "captures", "erased_sessions"),
        files=("archive",),
        erase=None,
        exported=True,
        restore=exported_archive.restore,
    ),
    # A second copy of what state.db has, which a restore writes again.
    Part(owner="store.archive.refusals", files=("refused.json",), erase=None, exported=False),
    # A cache of the archive, which erases it along with a turn or a session.
    Part(owner="store.archive.own_words", tables=("prompt_sentences",), erase=None, exported=False),
    Part(owner="store.archive.forks", tables=("archived_turns",), erase=None, exported=True),
    Part(
        owner="store.repository.records",
        tables=("repositories", "worktrees", "repository_edits"),
        files=("repositories",),
        erase=repositories.erase,
        exported=False,
    ),
    Part(owner="store.index", files=("index",), erase=None, exported=False),
    Part(owner="store.map_cache", files=("index/map*",), erase=map_cache.erase, exported=False),
    Part(
        owner="store.recall_log",
        tables=("recalls", "recall_notes"),
        erase=recall_log.erase,
        exported=True,
        restore=recall_log.restore,
    ),
    Part(
        owner="store.incidents",
        tables=("incidents", "recurrences", "incident_scans"),
        erase=erase_incidents,
        exported=False,
    ),
    Part(owner="store.check_records", tables=("check_records",), erase=check_records.erase, exported=True),
    Part(owner="store.scratch", tables=("scratch",), erase=scratch.erase, exported=True),
    Part(owner="store.skills", tables=("skill_reviews",), erase=None, exported=True),
    Part(owner="store.skills", tables=("skill_copies",), files=("backups",), erase=None, exported=False),
    Part(owner="recall.moments.session", tables=("session_state",), erase=session.erase, exported=False),
    Part(owner="recall.moments.sentinel", files=("sentinel.toml",), erase=None, exported=True),
    Part(owner="recall.ranking", files=("ranker.json",), erase=None, exported=True),
    Part(
        owner="learn.dream.backlog",
        tables=("dream_queue", "dream_seen", "dream_reads", "dream_pages"),
        erase=backlog.erase,
        exported=True,
    ),
    Part(owner="learn.capture.spool", files=("spool",), erase=None, exported=False),
    Part(owner="manage.evals", tables=("eval_questions", "eval_runs"), erase=questions.erase, exported=True),
    Part(owner="manage.transfer.pages", tables=("imported_notes",), erase=None, exported=True),
    Part(
        owner="manage.transfer",
        files=("run/import", "run/restore-*"),
        erase=leftovers.unpacked,
        exported=False,
    ),
    Part(
        owner="team",
        tables=("team_mirror", "team_sent"),
        files=("team", "team.json"),
        erase=team.erase,
        exported=False,
    ),
    Part(owner="team", tables=("team_answers", "team_copies"), erase=None, exported=True),
    Part(owner="latent", files=("latent/memory.safetensors",), erase=None, exported=True),
    Part(owner="latent", files=("index/latent",), erase=leftovers.latent_vectors, exported=False),
    Part(owner="models.llm.ledger", tables=("model_calls",), erase=None, exported=True),
    Part(owner="runtime", files=("logs", "run", "bin"), erase=leftovers.logs, exported=False),
    Part(owner="home.notices", tables=("notices",), erase=leftovers.notices, exported=False),
    Part(owner="home.marks", tables=("marks",), erase=None, exported=True, restore=marks.restore),
    Part(owner="home.projects", tables=("project_names",), erase=None, exported=True),
    Part(owner="home.state", tables=("migrations",), files=("state.db*",), erase=None, exported=False),
    Part(owner="home.kept_environment", files=("environment.json",), erase=None, exported=False),
    Part(owner="home.config", files=("config.toml",), erase=None, exported=True),
)
