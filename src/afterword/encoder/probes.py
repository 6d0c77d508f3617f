"""Sentences whose order any working model gets right. A damaged one loads well and returns noise."""

PROBES = (
    ("Why is my database query so slow?", "Adding an index makes SQL lookups much faster."),
    ("How do I undo my last commit?", "git reset moves the branch back to an earlier revision."),
    ("What should I cook tonight?", "A quick recipe for dinner: pasta with tomato sauce."),
    ("The puppy keeps barking at night.", "Dogs that howl in the dark often need more exercise."),
)
"""Each question with its answer, which must score above every other answer."""
