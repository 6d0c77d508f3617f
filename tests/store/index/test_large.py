"""What only a very large index does, with the limits lowered. It must agree with the plain way."""

import random
from itertools import product

import numpy as np
import pytest

from afterword.home.projects import EVERYWHERE, Scope
from afterword.models.encoder.embedding import Embedding
from afterword.models.encoder.prepare import prepare_encoder
from afterword.store.index import nearest, selection
from afterword.store.index.exchange import pack
from afterword.store.index.filling import keep
from afterword.store.index.nearest import Scan
from afterword.store.index.selection import AllBut, Selection
from afterword.store.index.space import unit
from afterword.store.vault.folders import add_folder


@pytest.mark.parametrize("many", [20_000, 30])
def test_what_is_left_out_is_what_the_condition_refuses(shelf, tmp_path, monkeypatch, many):
    monkeypatch.setattr(selection, "_MANY", many)
    dice, trees = random.Random(0), [shelf.folder, shelf.home.vault, tmp_path / "api", tmp_path / "web"]
    for tree in trees[2:]:
        tree.mkdir()
        add_folder(shelf.home, tree, tree.name)
    paths = [shelf.write("0.md", "Plain.")]
    for number in range(1, 60):
        field = dice.choice(["status: proposed", "project: api", f"supersedes: {dice.choice(paths)}", "", ""])
        paths.append(shelf.write(f"{number}.md", f"---\n{field}\n---\nText.", dice.choice(trees)))
    shelf.index.refresh()
    scopes, kinds = [Scope(), Scope.of("api"), Scope.of("gone"), EVERYWHERE], set()
    with shelf.index.database.reading() as db:
        keys = {key for (key,) in db.execute("SELECT key FROM notes")}
        for chosen in (Selection(*each) for each in product(scopes, [None, ("vault",)])):
            rows = db.execute(f"SELECT key FROM notes WHERE {chosen.condition}", chosen.parameters)
            selected, left_out = {key for (key,) in rows}, chosen.left_out(db)
            assert keys - left_out == {key for key in keys if key not in left_out} == selected
            assert len(left_out) == len(keys - selected) > 0
            kinds.add(type(left_out))
    assert (AllBut in kinds) == (many == 30)


def test_a_shortlist_finds_the_nearest_notes_with_their_exact_cosines(shelf, monkeypatch):
    prepare_encoder()
    matrix, dice = shelf.fill({n: f"Note {n}." for n in range(400)}).index.matrix(), np.random.default_rng(0)
    query = unit(dice.normal(size=matrix.space.dimensions).astype(np.float32))
    with shelf.index.database.reading() as db:
        digests = dict(db.execute("SELECT key, digest FROM passages"))
    near = {key: 0.3 + key / 1000 if key % 40 == 0 else 0 for key in digests}
    noise = unit(dice.normal(size=(401, len(query))).astype(np.float32))
    vectors = {key: matrix.space.centre + noise[key] + near[key] * query for key in digests}
    keep(
        shelf.index.database, matrix.model, {digests[k]: pack(Embedding(v, [1])) for k, v in vectors.items()}
    )
    with shelf.index.database.reading() as db:
        state = matrix.current(db)

    def answers(left_out, limit):
        scan = Scan(state, query, left_out)
        return scan.nearest(limit), [scan.cosines(rows) for rows in scan.rows_of([1, 40]).values()]

    cases = [
        (frozenset(), 10),
        (frozenset([400]), 9),
        (frozenset(), 300),
        (AllBut(frozenset([1, 40]), 400), 5),
    ]
    exact = [answers(*case) for case in cases]
    assert set(exact[0][0]) == set(range(40, 401, 40)) and list(exact[3][0]) == [40, 1]
    for name, value in {"EXACT_ROWS": 100, "SHORTLIST": 40, "_SAMPLED": 2}.items():
        monkeypatch.setattr(nearest, name, value)
    monkeypatch.setattr(Scan, "_all", counted := _counted(Scan._all))
    for case, (found, cosines) in zip(cases, exact, strict=True):
        assert answers(*case) == (pytest.approx(found), cosines)
    assert counted.calls == 1  # for the 300, which no shortlist of 40 can give


def _counted(function):
    def counted(*arguments):
        counted.calls += 1
        return function(*arguments)

    counted.calls = 0
    return counted
