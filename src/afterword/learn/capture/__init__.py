"""Sessions into notes: rules after every turn, and one model call when a session has ended."""

from afterword.learn.capture.backlog import Estimate, Status, enqueue, estimate, status
from afterword.learn.capture.report import Report
from afterword.learn.capture.run import capture_messages, capture_queued, capture_transcripts, distil, run_due

__all__ = [
    "Estimate",
    "Report",
    "Status",
    "capture_messages",
    "capture_queued",
    "capture_transcripts",
    "distil",
    "enqueue",
    "estimate",
    "run_due",
    "status",
]
