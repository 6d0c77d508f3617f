"""Every session as redacted, host-neutral turns: the ground truth that notes cite."""

from afterword.store.archive.catalogue import Session
from afterword.store.archive.erase import erase_session, erase_turns
from afterword.store.archive.search import TurnHit
from afterword.store.archive.store import Archive

__all__ = ["Archive", "Session", "TurnHit", "erase_session", "erase_turns"]
