from scripts.surface import SNAPSHOT, surface


def test_the_public_surface_only_grows():
    released, current = set(SNAPSHOT.read_text().splitlines()), surface()
    assert sorted(released - current) == [], "a program may rely on these, so they must stay"
    assert sorted(current - released) == [], "run `make docs` to add these to the snapshot"
