"""Reading the hosts' transcripts, and API message lists, as redacted host-neutral turns."""

from typing import TYPE_CHECKING

from afterword.home.exports import lazy_names

__all__ = [
    "TranscriptReader",
    "Turn",
    "last_message",
    "past_transcripts",
    "read_transcript",
    "transcripts_in",
    "turns_from_messages",
]

if TYPE_CHECKING:
    from afterword.hosts.transcripts.messages import turns_from_messages
    from afterword.hosts.transcripts.reader import (
        TranscriptReader,
        last_message,
        past_transcripts,
        read_transcript,
        transcripts_in,
    )
    from afterword.hosts.transcripts.turn import Turn
else:
    __getattr__ = lazy_names(
        __name__,
        {
            "TranscriptReader": "reader",
            "Turn": "turn",
            "last_message": "reader",
            "past_transcripts": "reader",
            "read_transcript": "reader",
            "transcripts_in": "reader",
            "turns_from_messages": "messages",
        },
    )
