"""Finding a model's quotes in a session, and stamping the origin of what it built on them.

The origin follows from where the words stand. Nothing that the model says about it counts.
"""

from afterword.store.archive.evidence.tracing import Claim, Evidence, Traced

__all__ = ["Claim", "Evidence", "Traced"]
