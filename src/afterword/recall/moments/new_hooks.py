"""Telling the person, once, that `setup` has more hooks for their host than it gave it before."""

from contextlib import suppress

from afterword.home import notices
from afterword.home.errors import InputError
from afterword.home.marks import get_mark, set_mark
from afterword.hosts.registry import HOSTS
from afterword.recall.moments.session import Session
from afterword.text.plain import digest


def announce_new_hooks(session: Session) -> None:
    """Look at the host's settings once for each set of hooks that a release wants."""
    home, host = session.home, HOSTS[session.event.host]
    mark, wanted = f"moments.hooks.{host.name}", digest(repr(host.hooks()))
    if session.is_self_check or get_mark(home, mark) == wanted:
        return
    from afterword.hosts.wiring import lacks_hooks  # the settings editors are slow to import

    with suppress(InputError, OSError):  # `doctor` names a file that cannot be read
        if lacks_hooks(home, host):
            message = (
                f"This release has new hooks for {host.title}, for files, tools and subagents. "
                f"Run `afterword setup --host {host.name}` to add them."
            )
            session.write(lambda _: notices.announce(home, f"hooks/{host.name}", message))
    session.write(lambda _: set_mark(home, mark, wanted))
