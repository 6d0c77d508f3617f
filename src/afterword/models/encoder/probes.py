"""Known sentences, for checking a model and for finding the centre of its vectors."""

PROBES = (
    ("Why is my database query so slow?", "Adding an index makes SQL lookups much faster."),
    ("How do I undo my last commit?", "git reset moves the branch back to an earlier revision."),
    ("What should I cook tonight?", "A quick recipe for dinner: pasta with tomato sauce."),
    ("The puppy keeps barking at night.", "Dogs that howl in the dark often need more exercise."),
)
"""Each question with its answer, which must score above every other: a damaged model returns noise."""

BACKGROUND = (
    "Retries\nThe client retries a failed request three times, and waits longer after each.",
    "Expenses\nSend receipts within thirty days. A manager approves anything over the limit.",
    "List open ports\nShow each listening socket with its process: `ss -tlnp`",
    "We chose PostgreSQL over a document store, because the reports need joins.",
    "TypeError: cannot read properties of undefined (reading 'length')",
    "Onboarding\nIn your first week, meet your team, set up your laptop and ship a small change.",
    "How do I centre an element inside its parent with CSS?",
    "Disk alert\nWhen the volume is nearly full, delete old logs and then enlarge it.",
    "Can you tidy this function and add a test for the empty case?",
    "The river floods each spring, so the old town was built on the hill.",
    "Release checklist\n1. Update the changelog\n2. Tag the commit\n3. Publish the package",
    "She prefers short answers, with the conclusion first.",
    "def parse(line):\n    return [part.strip() for part in line.split(',')]",
    "Meeting notes\nThe launch moves to March. Marketing needs the final prices by Friday.",
    "A hash table finds a key in constant time, at the price of some memory.",
    "The container exits at once because its entry point is not executable.",
    "Which plants grow well in a shaded garden?",
    "Access\nEveryone uses two-factor authentication. Keys are rotated every ninety days.",
    "Split a window in the editor, and move between the panes with the keyboard.",
    "Interviews\nAsk every candidate the same questions, and write down evidence, not impressions.",
    "The model overfits: training loss falls while validation loss rises.",
    "Convert a video to another format without encoding it again.",
    "Die Sicherung läuft jede Nacht und wird dreißig Tage aufbewahrt.",
    "配置文件修改之后，需要重新启动服务才能生效。",
)
"""Texts with nothing in common, whose mean vector is what a model gives to any text. Model-written."""
