"""After a call that failed on a path which does not exist: the path that worked before."""

import os
import re
from dataclasses import replace

from afterword.hosts.events import Reply
from afterword.hosts.registry import HOSTS
from afterword.recall.moments import log
from afterword.recall.moments.actions.call import Call
from afterword.recall.moments.actions.paths import from_root
from afterword.recall.moments.actions.table import Table
from afterword.recall.moments.fitting import clipped
from afterword.recall.moments.lines import rule_line
from afterword.recall.moments.session import Session
from afterword.recall.ranking.render import hit_of, wrap
from afterword.store.incidents import path_that_worked
from afterword.text.plain import digest

_MOST_PATHS = 5
_ABSENT = re.compile(r"no such file|does not exist|not found|cannot find|enoent", re.IGNORECASE)


def at_missing_path(table: Table, session: Session, call: Call) -> Reply:
    """Answer each missing path once. Even what the brief has said is repeated: the agent needs it now."""
    for path in _missing(session, call)[:_MOST_PATHS]:
        key, shown = f"missing {digest(path)}", clipped(path, 300)
        found = table.missing(path)[:1]
        worked = path_that_worked(session.home, session.scope, path)
        if worked and _is_suggested(worked, path, session.event.output):
            continue
        lines = [rule_line(note) for _, note in found]
        if worked and os.path.exists(os.path.join(call.root, worked)) and worked not in "".join(lines):
            lines.append(f"Earlier sessions that tried it went on to {clipped(worked, 300)}.")
        if lines and not session.get(key) and session.put({key: "said"}):
            hits = [
                replace(hit_of(note), reason=f"Its trigger is `{clipped(why, 80)}`.") for why, note in found
            ]
            session.add_told(hit.note for hit in hits)
            log.record(session, path, "The path does not exist, and another worked before.", hits)
            return Reply(context=wrap(" ".join([f"{shown} does not exist.", *lines])))
    return Reply()


def _is_suggested(worked: str, missing: str, output: str) -> bool:
    """Whether the host's own error already points to the file."""
    return "did you mean" in output.lower() and os.path.basename(worked) in output.replace(missing, "")


def _missing(session: Session, call: Call) -> list[str]:
    event = session.event
    if call.command:
        # The end of a pipe may hide the failure. Only a word that a complaint repeats is taken for a path.
        ends = f"{event.output[:2000]}\n{event.output[-2000:]}".splitlines()
        said = " ".join(line for line in ends if _ABSENT.search(line))
        paths = [
            call.absolute(word, folder)
            for command, folder in (call.in_folders() if said else ())
            for word in command.core[1:20]
            if word and not word.startswith("-") and word in said
        ]
    else:
        named = call.files or HOSTS[event.host].tool_files(event.arguments)
        paths = [call.absolute(path) for path in named[:_MOST_PATHS]] if event.failed else []
    return [from_root(path, call.root) for path in paths if not os.path.lexists(path)]
