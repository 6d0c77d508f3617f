from random import Random

from afterword.latent.exams import states
from benchmarks.latent_preferences import PHRASES, invent, measure


def test_no_note_states_a_taste_and_held_out_people_share_no_topic_with_training():
    def topics(people):
        text = " ".join(line for person in people for line in (person.question, *person.history))
        return {topic for topic in PHRASES["topics"] if states(text, topic)}

    random = Random(0)
    taught, asked = ([invent(random, 64, held_out=side) for _ in range(20)] for side in (False, True))
    assert topics(asked)
    assert not topics(taught) & topics(asked)
    for person in taught + asked:
        assert (len(person.history), len(set(person.choices))) == (64, 4)
        assert not states(" ".join(person.history), person.choices[0].split()[-1])


def test_text_gets_at_least_the_tokens_of_the_vectors_and_full_context_gets_all(home, plan):
    tokens = {arm: row["prompt_tokens"] for arm, row in measure(home, plan, 2, 4, 16).items()}
    assert tokens["vectors"] + 16 <= tokens["retrieved_text"] < tokens["full_context"]
