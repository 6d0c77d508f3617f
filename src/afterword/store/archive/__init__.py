"""Every session as redacted, host-neutral turns: the ground truth that notes cite."""

from typing import TYPE_CHECKING

from afterword.home.exports import lazy_names

__all__ = ["Archive", "Session", "TurnHit", "erase_session", "erase_turns"]

if TYPE_CHECKING:
    from afterword.store.archive.catalogue import Session
    from afterword.store.archive.erase import erase_session, erase_turns
    from afterword.store.archive.search import TurnHit
    from afterword.store.archive.store import Archive
else:
    __getattr__ = lazy_names(
        __name__,
        {
            "Archive": "store",
            "Session": "catalogue",
            "TurnHit": "search",
            "erase_session": "erase",
            "erase_turns": "erase",
        },
    )
