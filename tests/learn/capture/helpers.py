import gzip
import json

from afterword.hosts.events import HookEvent
from afterword.hosts.registry import HOSTS
from afterword.learn import capture
from afterword.runtime.spooler import Spooler
from afterword.store.vault.store import Vault

HEAP = "FATAL ERROR: JavaScript heap out of memory"
FIX = "NODE_OPTIONS=--max-old-space-size=6144 npm run build"


def fixes_the_build(session):
    return session.user("Build the storefront.").shell("npm run build", HEAP, 134).shell(FIX, "Compiled")


def lesson(quote, body, **fields):
    return {"evidence": [{"quote": quote}], "title": body.rstrip("."), "body": body, **fields}


def reply(*lessons):
    return {"lessons": list(lessons)}


def shown(prompt, kind="notes"):
    """The notes, or the placeholders, that a prompt holds."""
    return json.JSONDecoder().raw_decode(prompt, prompt.index('{\n "date"'))[0][kind]


def run(recaller, *sessions):
    return capture.capture_transcripts(recaller, [session.path for session in sessions])


def event_of(session, name, **fields):
    place = {"session": session.key, "cwd": session.cwd, "transcript": str(session.path)}
    return HookEvent(host="claude", moment=HOSTS["claude"].events[name], name=name, **place, **fields)


def hook(home, session, name="SessionEnd"):
    Spooler(home).add(event_of(session, name))


def notes(home):
    return sorted(Vault(home).notes(), key=lambda note: note.title)


def files_holding(home, text):
    def content(path):
        return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()

    paths = (path for path in home.root.rglob("*") if path.is_file())
    return [path for path in paths if text.lower().encode() in (bytes(path) + content(path)).lower()]
