"""The real encoder and the real language model, trained for under two minutes."""

from afterword.latent.evaluation import evaluate
from afterword.latent.plan import Plan
from afterword.latent.training import Training


def test_after_a_short_run_the_right_store_beats_the_wrong_one(home, tmp_path):
    training = Training(home, tmp_path / "short.safetensors", Plan(steps=400, batch=4))
    training.run()
    results = evaluate(training.memory, questions=80, chunks=16, arms=["right"])
    right, wrong = results["arms"]["right"], results["arms"]["wrong"]
    # So short a run often fails to write the value out; likelihood shows what it knows sooner.
    assert right["log_loss"] < wrong["log_loss"], results
    assert right["choice"] > wrong["choice"], results
    assert results["right_minus_wrong"]["mean"] > 0, results
    assert results["gold_first"]["mean"] > 0.6, results
