from scripts.surface import SNAPSHOT, surface


def asks_less(new, old):
    """Whether `new` is `old` with its last arguments made optional, which breaks no caller."""
    name, _, needed = new.removesuffix(")").partition(" requires (")
    return new != name and old.startswith(f"{name} requires ({needed}{', ' * bool(needed)}")


def test_the_public_surface_only_grows():
    released, current = set(SNAPSHOT.read_text().splitlines()), surface()
    gone = [line for line in sorted(released - current) if not any(asks_less(new, line) for new in current)]
    assert gone == [], "a program may rely on these, so they must stay"
    assert sorted(current - released) == [], "run `make docs` to add these to the snapshot"
