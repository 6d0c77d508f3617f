"""Every session as redacted, host-neutral turns: the ground truth that notes cite."""

from afterword.archive.catalogue import Session
from afterword.archive.erase import erase_session, erase_turns
from afterword.archive.search import TurnHit
from afterword.archive.store import Archive

__all__ = ["Archive", "Session", "TurnHit", "erase_session", "erase_turns"]
