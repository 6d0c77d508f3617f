"""The real encoder, pointer and language model, trained for under a minute."""

from afterword.latent.evaluation import evaluate
from afterword.latent.exams import folder_exam
from afterword.latent.folder import Folder
from afterword.latent.plan import Plan
from afterword.latent.training import Training


def test_after_a_short_run_vectors_alone_answer_from_notes_never_seen(home, tmp_path, folder):
    training = Training(home, tmp_path / "short.safetensors", Plan(steps=50, batch=4))
    training.run()
    asked = Folder(home, folder[0]).questions(folder[1])
    results = evaluate(training.memory, arms=["right"], real=folder_exam(asked, [], 8, 0, sentences=True))
    right, wrong = results["arms"]["right"], results["arms"]["wrong"]
    assert results["carries_information"], results
    assert right["abstained"] < 0.3 < 0.5 < wrong["abstained"], results
    assert results["gold_first"]["mean"] > 0.8, results
