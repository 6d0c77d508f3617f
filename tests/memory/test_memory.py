import asyncio
import inspect
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from afterword import AfterwordError, AsyncMemory, Memory
from afterword.home.config import set_config
from afterword.home.marks import set_mark
from afterword.recall.moments.brief import PRELOAD
from afterword.store.vault.changes import Add
from afterword.store.vault.note import Draft
from afterword.store.vault.store import Vault

LESSON = "Invoices are numbered per tenant. Auditors want each sequence free of gaps."
QUESTION = "how are invoices numbered for a tenant?"


@pytest.fixture
def memory(home, make_repository):
    set_config(home.config_file, "encoder.model", "none")
    return Memory(cwd=make_repository())


def test_a_notes_life(memory):
    assert memory.recall(QUESTION).hits == [] and memory.context(QUESTION) == ""
    saved = memory.remember(LESSON, type="decision")
    assert (saved.move, saved.title) == ("add", "Invoices are numbered per tenant")
    assert memory.remember(LESSON).move == "confirm"
    assert [hit.note.id for hit in memory.recall(QUESTION).hits] == [saved.id]
    assert str(saved.path) in memory.context(QUESTION)
    assert memory.context(QUESTION, exclude=[saved.id]) == ""
    assert memory.get(saved.id).body == LESSON == memory.notes()[0].body
    assert saved.title in memory.brief() and "Auditors" in memory.ask(QUESTION).text
    memory.forget(saved.id)
    assert memory.search(QUESTION) == [] and not saved.path.exists()


def test_the_encoder_finds_other_words():
    memory = Memory()
    memory.index()
    for text in ("The staging database is wiped every Sunday night.", "Our logo must stay orange.", LESSON):
        memory.remember(text)
    assert "staging" in memory.search("test records vanish after weekends")[0].note.title


def test_homes_and_projects_stay_apart(memory, tmp_path, make_repository):
    note = memory.remember(LESSON)
    travelling = memory.remember("Use rg in place of grep for invoices.", everywhere=True)
    blog = Memory(cwd=make_repository("blog", "git@github.com:acme/blog.git"))
    assert [hit.note.id for hit in blog.search(QUESTION)] == [travelling.id]
    with pytest.raises(AfterwordError, match="another project"):
        blog.get(note.id)
    assert Memory(tmp_path / "other", cwd=tmp_path / "shop").search(QUESTION) == []


def test_text_from_outside_waits_for_review(memory):
    saved = memory.remember(LESSON, origin="external")
    assert "status: proposed" in saved.path.read_text() and memory.search(QUESTION) == []
    with pytest.raises(AfterwordError, match="no origin"):
        memory.remember(LESSON, origin="root")


def test_a_message_list_is_captured_once(memory):
    messages = [
        {"role": "user", "content": "Remember that refunds over 500 euros need a second approver."},
        {"role": "assistant", "content": "Noted."},
    ]
    for _ in range(2):
        memory.capture(messages, session="chat-1", from_person=True)
    (note,) = memory.notes()
    assert "second approver" in note.body and note.origin == "user" and len(note.sources) == 1


def test_threads_share_one_memory(memory):
    def write_and_find(number):
        saved = memory.remember(f"Warehouse w{number}x ships from dock d{number}y.")
        return memory.search(f"w{number}x")[0].note.id == saved.id

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(write_and_find, range(24)))
    assert len(memory.notes()) == 24


FORKING = f"""
import atexit, os
from afterword import Memory

def search():
    print(Memory().search({QUESTION!r})[0].similarity is not None, flush=True)

Memory().remember({LESSON!r})
Memory().index()
search()
if os.fork():
    os.wait()
    atexit.register(search)
else:
    search()
    os._exit(0)
"""


def test_search_by_meaning_works_in_a_forked_child_and_at_exit(home):
    assert (
        subprocess.check_output([sys.executable, "-c", FORKING], text=True, timeout=120).split()
        == ["True"] * 3
    )


def test_the_async_twin_has_every_method(memory):
    async def use(twin):
        saved = await twin.remember(LESSON)
        return saved, await asyncio.gather(*(twin.search(QUESTION) for _ in range(4)))

    saved, results = asyncio.run(use(AsyncMemory()))
    assert [hits[0].note.id for hits in results] == [saved.id] * 4
    for name in (name for name in vars(Memory) if not name.startswith("_")):
        assert inspect.iscoroutinefunction(getattr(AsyncMemory, name))


def test_the_core_imports_no_extra():
    modules = ("cli.main", "runtime.service", "runtime.worker", "memory")
    code = f"import sys, {', '.join(f'afterword.{name}' for name in modules)}; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "afterword.memory" in loaded
    assert not loaded & {"torch", "transformers", "sqlalchemy", "anthropic", "openTSNE"}


def test_a_note_that_one_project_has_corrected_is_gone_only_there(memory, home):
    old = memory.remember(LESSON, everywhere=True)
    correction = Draft(
        title="One sequence",
        body="All share one.",
        project="github.com/acme/shop",
        supersedes=(str(old.path),),
    )
    Vault(home).apply(Add(correction), actor="test")
    set_mark(home, PRELOAD, [old.id])
    memory.index()
    assert old.title not in memory.brief() and old.title in Memory().brief()
    assert Memory().get(old.id).body == LESSON
    with pytest.raises(AfterwordError, match="not active"):
        memory.get(old.id)
