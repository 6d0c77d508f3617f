from afterword.hosts.transcripts import Turn
from afterword.store.archive import Archive
from afterword.store.archive.own_words import own_words

PREAMBLE = (
    "You are working inside Podium, an app that runs many coding agents side by side.\n"
    "Your work belongs in /work/space-{0}, which was set up for you. Always rename the branch before you "
    "begin, and keep its name short and plain.\n\nNever push to the target branch yourself. Files that you "
    "want other agents to see go into the shared folder, which is ignored by version control. When one "
    "asks for help with the app itself, point them to its menu. "
)
CLOSING = (
    "\n\nWhen you have finished, write a summary of what changed for the people who follow the board. Keep "
    "it under a hundred words, and leave out anything that the diff already shows to a careful reader of it. "
    "Always end with the word done."
)


def say(home, session, *prompts):
    turns = [Turn(role="user", text=prompt, origin="user") for prompt in prompts]
    Archive(home).add_conversation(f"chat/{session}", turns)
    return turns


def test_a_preamble_with_no_mark_is_known_from_its_second_session(home):
    [first] = say(home, "a", PREAMBLE.format(1) + "Why is the basket slow?")
    assert "Podium" in own_words(home, first, "chat/a")
    assert own_words(home, PREAMBLE.format(2) + "Add a date picker", "chat/b") == "Add a date picker"
    say(home, "b", PREAMBLE.format(2) + "Add a date picker")
    assert own_words(home, first, "chat/a") == "Why is the basket slow?"


def test_what_the_person_often_adds_stays_theirs(home):
    requests = [
        f"Mend the {part}. " + "Open it as a draft." * (len(part) % 2) for part in PREAMBLE.split()[:20]
    ]
    for number, turn in enumerate(
        say(home, "a", *(PREAMBLE.format(1) + text + CLOSING for text in requests))
    ):
        assert own_words(home, turn, "chat/a") == requests[number].strip()


def test_a_prompt_that_is_edited_or_said_again_is_no_preamble(home):
    long = PREAMBLE.format(1).strip()
    turns = say(home, "a", long + " Use tabs.", long + " Use spaces.")
    assert [own_words(home, turn, "chat/a") for turn in turns] == [turn.text for turn in turns]
    for session in "bcd":
        [turn] = say(home, session, CLOSING.strip())
    assert own_words(home, turn, "chat/d") == turn.text


def test_an_error_that_is_pasted_again_is_no_preamble(home):
    log = "".join(
        f"\nsrc/app/mod_{name}.py:12: error: Name `{name}` [name-defined]" for name in "abcdefghijkl"
    )
    for session in ("Why?", "Again!", "And now?"):
        [turn] = say(home, session, session + log)
    assert own_words(home, turn) == turn.text


def test_a_search_keeps_pastes_and_a_script_has_no_words(home):
    prompt = "<app_rules>Be brief.</app_rules>\nWhy?\n```\nEADDRINUSE\n```"
    assert own_words(home, prompt) == "Why?"
    assert own_words(home, prompt, with_pastes=True) == "Why?\n```\nEADDRINUSE\n```"
    assert own_words(home, Turn(role="user", text="Always use tabs.", origin="agent")) == ""
