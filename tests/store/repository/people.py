"""A person at work in a clone."""

from itertools import count

from afterword.home.projects import project_at, scope_at
from afterword.hosts.events import HookEvent
from afterword.recall.moments.answer import Moments
from afterword.store.repository import editing, records
from tests.desk import Desk

RULE = "Push with --force-with-lease, never with --force."
NOTE = f"""---
type: feedback
rule: {RULE}
guard: [git push --force]
---
# Force pushes

A force push once lost a week.
"""
_SESSIONS = count()


class Person(Desk):
    def __init__(self, home, folder):
        super().__init__(home)
        self.folder, self.project = folder, project_at(folder)

    def learn(self, title, body, **fields):
        """A private note of this project."""
        return self.vault.get(self.add(title, body, project=self.project.name, **fields))

    def publish(self, note, *, by_person=True):
        return editing.add(self.store, self.project, self.vault.get(note.id), by_person=by_person).path

    def write(self, name="force.md", text=NOTE):
        path = self.folder / ".agents" / "memory" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def trust(self):
        records.set_trusted(self.home, self.project, True)

    def hook(self, moment, folder=None, **fields):
        session, cwd = f"claude/s{next(_SESSIONS)}", str(folder or self.folder)
        event = HookEvent(host="claude", moment=moment, name="", session=session, cwd=cwd, **fields)
        return Moments(self.recaller).answer(event)

    def start(self, folder=None):
        return self.hook("start", folder, source="startup")

    def is_stopped(self, command, folder=None):
        return self.hook("before_command", folder, command=command).decision == "deny"

    def found(self, query, folder=None):
        return [hit.note for hit in self.recaller.search(query, scope_at(self.home, folder or self.folder))]
