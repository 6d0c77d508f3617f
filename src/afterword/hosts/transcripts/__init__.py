"""Reading the hosts' transcripts, and API message lists, as redacted host-neutral turns."""

from afterword.hosts.transcripts.messages import turns_from_messages
from afterword.hosts.transcripts.reader import (
    TranscriptReader,
    past_transcripts,
    read_transcript,
    transcripts_in,
)
from afterword.hosts.transcripts.turn import Turn

__all__ = [
    "TranscriptReader",
    "Turn",
    "past_transcripts",
    "read_transcript",
    "transcripts_in",
    "turns_from_messages",
]
