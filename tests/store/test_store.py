"""What follows from a write or an outside edit, whichever way it came."""

from dataclasses import replace

import pytest

from afterword import MemoryFiles
from afterword.home.errors import UnwritableError
from afterword.learn.moves.undo import undo
from afterword.manage.forget import forget_note, plan_note, preview
from afterword.recall.opening import open_store
from afterword.runtime.health.checks import run_checks
from afterword.store import scratch
from afterword.store.flags import BUILT_FROM, COVERS, fingerprint
from afterword.store.vault.changes import Add, Extend, Remove, Rewrite, SetFields
from afterword.store.vault.note import Draft

RESTORING = "Stop the replicas, then run pg_restore with the nightly dump."
JAPANESE = "# メモ\n\n本番環境へのデプロイは金曜日に禁止です。\n\nDeploy with the blue pipeline only.\n"


@pytest.fixture
def copied(desk):
    """The id of a note, and the path of another that was started by duplicating its file."""
    original = desk.add("Refunds", "Refunds over 500 euros need a second approver.")
    copy = desk.home.vault / "db.md"
    copy.write_text(desk.vault.text(original).split("# Refunds")[0] + f"# Restoring\n\n{RESTORING}\n")
    return original, copy


@pytest.mark.parametrize("is_noticed", [True, False])
def test_a_write_to_a_copy_stays_in_the_copy(desk, copied, is_noticed):
    original, copy = copied
    before = desk.vault.text(original)
    if is_noticed:
        desk.store.refresh()
        assert desk.remember(f"{RESTORING} It takes an hour.").path == copy
    assert desk.apply(SetFields(desk.store.note("db.md").id, {"muted": True})).path == copy
    assert desk.vault.text(original) == before and desk.store.note("db.md").muted
    undo(desk.store, actor="test")
    assert desk.vault.text(original) == before and not desk.store.note("db.md").muted


@pytest.mark.parametrize("forgotten, kept", [("refunds.md", "db.md"), ("db.md", "refunds.md")])
def test_forgetting_one_of_two_files_with_an_id_leaves_the_other(desk, copied, forgotten, kept):
    desk.store.refresh()
    other = desk.store.note(kept)
    forget_note(desk.store, forgotten)
    desk.store.refresh()
    assert list(desk.vault.notes()) == desk.store.index.notes() == [other]


def test_doctor_names_two_files_with_an_id_even_if_an_index_had_both(desk, copied):
    desk.store.index.refresh()
    told = [check.detail for check in run_checks(desk.home, canary=False) if "same id" in check.detail]
    assert len(told) == 1 and "db.md" in told[0] and "refunds.md" in told[0]
    assert len({note.id for note in desk.store.index.notes()}) == 2


@pytest.mark.parametrize("encoding", ["shift_jis", "euc_jp", "gbk"])
@pytest.mark.parametrize("more", ["", " It takes → ten minutes."])
def test_a_file_in_another_encoding_keeps_its_bytes(desk, encoding, more):
    path, data = desk.home.vault / "memo.md", JAPANESE.encode(encoding)
    path.parent.mkdir()
    path.write_bytes(data)
    desk.store.refresh()
    outcome = desk.remember(f"Deploy with the blue pipeline only.{more}")
    assert data in path.read_bytes()
    assert not more or "→ ten minutes" in desk.store.note(outcome.id).body
    if outcome.path == path:
        undo(desk.store, actor="test")
    with pytest.raises(UnwritableError, match="save it as UTF-8"):
        desk.apply(Remove("memo.md"))
    assert path.read_bytes() == data


def test_a_western_file_can_be_changed_and_restored(desk):
    path, data = desk.home.vault / "cafe.md", "# Café\n\nThe café closes at six – always.\n".encode("cp1252")
    path.parent.mkdir()
    path.write_bytes(data)
    desk.apply(SetFields("cafe.md", {"pinned": True}))
    assert desk.store.note("cafe.md").pinned and desk.store.note("cafe.md").title == "Café"
    undo(desk.store, actor="test")
    assert path.read_bytes() == data


def test_forgetting_takes_the_scratch_lines_that_it_lists(desk):
    body = "Our client Marlowe is being acquired by Quillfeather in March."
    note = desk.add("Staging database", body)
    staying = ["Migrated batches 1 to 7 on the staging database", "Call the client in March"]
    going = [
        "Marlowe is being acquired by Quillfeather",
        "hush: Marlowe is being acquired by Quillfeather, says Jo at legal",
    ]
    for line in (*staying, *going):
        scratch.append(desk.home, "/", line)
    desk.add("Deals", "See [[staging-database]].")
    listed = preview(desk.store, plan_note(desk.store, note))
    assert [line for line in listed if "scratch" in line] == [f"the scratch line “{line}”" for line in going]
    assert "what points to it in deals.md" in listed
    forget_note(desk.store, note)
    assert [line.text for line in scratch.read(desk.home, "/")] == staying


@pytest.fixture
def port(desk):
    """A note that an overview page restates."""
    note = desk.store.note(desk.add("Gateway port", "The gateway listens on port 7311."))
    extra = {COVERS: [note.id], BUILT_FROM: fingerprint([note])}
    body = "The gateway listens on port 7311 ([[gateway-port]])."
    desk.apply(Add(Draft(title="Gateway: overview", body=body, type="page", extra=extra), "pages"))
    assert "gateway-overview" in desk.prompt("Which port does the gateway listen on?", "claude/first")
    return note


@pytest.mark.parametrize("way", ["write", "hand", "hand, noticed elsewhere", "delete"])
def test_a_page_stops_stating_what_an_edit_took_back(desk, port, way):
    if way == "write":
        desk.apply(Rewrite(port.id, desk.vault.text(port.id).replace("7311", "7422"), port.revision))
    else:
        port.path.unlink() if way == "delete" else desk.edit_by_hand(port.id, "7311", "7422")
        if way == "hand, noticed elsewhere":
            open_store(desk.home).vault.reconcile()
        desk.store.refresh()
    assert "7311" not in desk.prompt("Which port does the gateway listen on?")
    if way == "write":
        assert [outcome.id for outcome in undo(desk.store, actor="test").done] == [port.id]


def test_a_page_outlasts_changes_that_take_nothing_back(desk, port):
    desk.apply(SetFields(port.id, {"tags": ["network"]}))
    desk.apply(Extend(port.id, replace(port, body="It speaks HTTP/2.")))
    assert not desk.store.note("gateway-overview").muted


def test_the_overview_follows_the_memory_tool_and_hand_edits(desk):
    overview, files = desk.home.vault / "MEMORY.md", MemoryFiles(desk.home.root, everywhere=True)
    files.run({"command": "create", "path": "/memories/kiln.md", "file_text": "# Kiln\n\nCone 10.\n"})
    assert "[Kiln]" in overview.read_text()
    desk.edit_by_hand("kiln.md", "# Kiln", "# Furnace")
    desk.store.refresh()
    assert "[Furnace]" in overview.read_text()


def test_a_batch_that_fails_still_indexes_what_it_wrote(desk):
    with pytest.raises(KeyError), desk.store.batch(index_at_end=True):
        desk.add("Kiln", "Cone 10.")
        assert desk.store.index.count() == 0
        raise KeyError
    assert desk.store.index.count() == 1 and "[Kiln]" in (desk.home.vault / "MEMORY.md").read_text()
