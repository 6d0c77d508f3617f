import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest
from safetensors.torch import load_file, save_file

from afterword.home.errors import BusyError, InputError, NewerFormatError, StorageError
from afterword.latent.checkpoint import RECORD_KEY, MismatchError, plan_to_start, read_record, writing_lock
from afterword.latent.design import ADDITIONS, RETIRED
from afterword.latent.models import weights_fingerprint
from afterword.latent.plan import Choices
from afterword.latent.system import LatentMemory
from afterword.latent.training import Training, train


def same_weights(first, second):
    first, second = load_file(first), load_file(second)
    return first.keys() == second.keys() and all(first[name].equal(second[name]) for name in first)


def interrupt(home, path, plan, at):
    def press_control_c(stage, done, total):
        if stage != "Embedding" and done >= at * total:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(home, path, plan, progress=press_control_c)


@pytest.mark.parametrize("at", [0.5, 0.9])
def test_a_resumed_run_ends_with_the_weights_of_one_that_never_stopped(
    home, plan, trained_once, tmp_path, at
):
    path = tmp_path / "stopped.safetensors"
    interrupt(home, path, plan, at)
    assert not read_record(path).finished
    assert LatentMemory.load(home, path).save_verdict(path)  # evaluating must keep the optimiser's state
    assert train(home, path, None).step == plan.steps
    assert same_weights(path, trained_once)


def test_another_seed_gives_other_weights(home, plan, trained_once, tmp_path):
    train(home, tmp_path / "other", replace(plan, seed=1))
    assert not same_weights(tmp_path / "other", trained_once)


def test_a_run_ends_when_its_minutes_are_spent(home, plan, tmp_path, monkeypatch):
    def three_seconds(training):
        training._record.seconds += 3
        return 3.0

    monkeypatch.setattr(Training, "_tick", three_seconds)
    record = train(home, tmp_path / "timed", replace(plan, steps=None, minutes=0.5))
    assert record.finished
    assert 30 <= record.seconds <= 33


def test_only_replace_discards_work(home, plan, checkpoint, tmp_path):
    with pytest.raises(InputError, match="fully trained"):
        plan_to_start(home, checkpoint, Choices(), replace=False)
    interrupt(home, checkpoint, plan, 0.2)
    assert plan_to_start(home, checkpoint, Choices(steps=plan.steps), replace=False) == (plan, True)
    with pytest.raises(InputError, match="other options"):
        plan_to_start(home, checkpoint, Choices(seed=7), replace=False)
    assert not plan_to_start(home, checkpoint, Choices(seed=7), replace=True)[1]


def test_a_checkpoint_has_one_writer(home, plan, checkpoint):
    memory = LatentMemory.load(home, checkpoint)
    with writing_lock(checkpoint):
        assert not memory.save_verdict(checkpoint)
        with pytest.raises(BusyError):
            train(home, checkpoint, plan)
    train(home, checkpoint, replace(plan, steps=1))
    assert not memory.save_verdict(checkpoint)


@pytest.mark.parametrize("off", [*ADDITIONS, *RETIRED, "all"])
def test_training_runs_with_each_addition_off(home, plan, trained_once, tmp_path, off):
    train(home, tmp_path / "off", Choices(without=(off,)).applied_to(plan))
    assert LatentMemory.load(home, tmp_path / "off").record.finished
    # Synthetic facts are single sentences already.
    assert same_weights(tmp_path / "off", trained_once) == (off in ("sentences", *RETIRED))


def test_an_adapter_learns_and_the_model_itself_stays_as_it_was(home, plan, tmp_path):
    training = Training(home, tmp_path / "adapted", Choices(lora=2).applied_to(plan))
    record = training.run()
    assert weights_fingerprint(training.memory.reader.model) == record.identity.model_fingerprint
    assert LatentMemory.load(home, tmp_path / "adapted").weights["adapter"][0][1].weight.any()


def rewrite_record(path, change):
    record = read_record(path).model_dump()
    change(record)
    save_file(load_file(path), path, {RECORD_KEY: json.dumps(record)})


def test_a_checkpoint_refuses_other_models_and_follows_a_moved_one(home, checkpoint, make_model):
    assert LatentMemory.load(home, checkpoint, model=make_model()).record.finished
    with pytest.raises(MismatchError, match="weights are not those"):
        LatentMemory.load(home, checkpoint, model=make_model(seed=1))
    with pytest.raises(MismatchError, match="chat template"):
        LatentMemory.load(home, checkpoint, model=make_model(chat=None))
    rewrite_record(checkpoint, lambda record: record["plan"].update(encoder=make_model("bert", seed=1)))
    with pytest.raises(MismatchError, match="the encoder"):
        LatentMemory.load(home, checkpoint)


def test_a_checkpoint_from_before_the_pointer_loads_without_one_and_goes_on(home, plan, tmp_path):
    def as_first_written(record):
        record["format"] = 1
        record["plan"]["design"].update(align=True, blur=True)
        del record["best_arm"], record["plan"]["pointer"], record["plan"]["folder"]
        del record["plan"]["design"]["copy"]

    path = tmp_path / "old"
    interrupt(home, path, Choices(without=("copy",)).applied_to(plan), 0.5)
    rewrite_record(path, as_first_written)
    memory = LatentMemory.load(home, path)
    assert (memory.pointer, memory.record.arm) == (None, "hybrid")
    assert plan_to_start(home, path, Choices(without=("align",)), replace=False)[1]
    assert train(home, path, None).finished


def test_a_newer_or_damaged_checkpoint_is_named_as_such(home, checkpoint):
    rewrite_record(checkpoint, lambda record: record["plan"]["design"].update(blocks=3))
    with pytest.raises(StorageError, match="damaged"):
        LatentMemory.load(home, checkpoint)
    rewrite_record(checkpoint, lambda record: record.update(format=3))
    with pytest.raises(NewerFormatError):
        read_record(checkpoint)
    checkpoint.write_bytes(checkpoint.read_bytes()[:-100])
    with pytest.raises(StorageError, match="damaged"):
        read_record(checkpoint)


def test_two_processes_train_one_checkpoint(models, tmp_path):
    launch = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    command = [*launch, "--nproc-per-node=2", "-m", "afterword", "latent", "train", "--steps=20", "--json"]
    done = subprocess.run(
        [*command, *models, "--checkpoint", tmp_path / "shared"],
        env={**os.environ, "ACCELERATE_USE_CPU": "true"},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["processes"] == 2
    assert read_record(tmp_path / "shared").step == 20
