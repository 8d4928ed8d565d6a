from livingswap import makings

makings.skip_without_diffusion()
# ruff: noqa: E402

import json
import os
import shutil
import signal
import subprocess
import sys

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from typer.testing import CliRunner

import facedouble
from facedouble import FacedoubleError, InputError
from facedouble.cli.learning import app
from facedouble.diffusion.checkpoints import Checkpoint
from facedouble.engines.livingswap.learner import LivingSwapLearner
from facedouble.engines.livingswap.model import Weights

QUICK = "preset='tiny', size=32, frames=9, steps=4, excerpts=2"

# It dies with step 4's files written and its record not yet replaced.
KILLED = f"""
import os, signal, sys
import facedouble.engines.livingswap.learner, facedouble.training.run
assert not {{"av", "numba", "ai_edge_litert", "facedouble.media", "facedouble.tracking"}} & set(sys.modules)
from facedouble.diffusion.records import Format
write = Format.write
Format.write = lambda *given: os.kill(os.getpid(), signal.SIGKILL) if given[2]["step"] == 4 else write(*given)
facedouble.train("livingswap", *sys.argv[1:], {QUICK}, save_every=2)
"""

# Each of two processes. They meet through a file, so that nothing listens beyond the loopback.
ONE_OF_TWO = f"""
import os, sys, torch, facedouble
torch.distributed.init_process_group("gloo", "file://" + sys.argv[3], world_size=2, rank=int(os.environ["RANK"]))
facedouble.train("livingswap", *sys.argv[1:3], {QUICK})
"""


def saved(folder, name="weights"):
    return Checkpoint.open(folder, "livingswap").read(name)


def logged(folder):
    return EventAccumulator(str(folder / "logs")).Reload()


def losses(folder):
    return [event.value for event in logged(folder).Scalars("loss")]


def stop_at(last):
    def progress(stage, step, steps):
        if step == last:
            raise KeyboardInterrupt

    return progress


@pytest.mark.skipif(sys.platform == "win32", reason="it has no SIGKILL")
def test_a_killed_run_resumes_exactly_and_its_pytorch_side_imports_alone(tmp_path):
    out = tmp_path / "out"
    run = subprocess.run([sys.executable, "-c", KILLED, makings.pairs().output, out], capture_output=True, text=True)
    assert run.returncode == -signal.SIGKILL, run.stderr
    assert Checkpoint.open(out, "livingswap").step == 2
    assert makings.train(out).steps == 4
    for name in ("weights", "optimiser"):
        torch.testing.assert_close(saved(out, name), saved(makings.checkpoint(), name), rtol=0, atol=0)
    assert losses(out) == losses(makings.checkpoint())
    assert [folder.name for folder in out.glob("step-*")] == ["step-000004"]


@pytest.mark.skipif(sys.platform != "linux", reason="it names Linux's loopback interface")
def test_two_processes_train_as_one_does(tmp_path):
    command = [sys.executable, "-c", ONE_OF_TWO, makings.pairs().output, tmp_path / "out", tmp_path / "meeting"]
    shared = {"WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2", "ACCELERATE_USE_CPU": "true", "OMP_NUM_THREADS": "1"}
    shared |= {"MASTER_ADDR": "127.0.0.1", "GLOO_SOCKET_IFNAME": "lo"}
    ranks = [subprocess.Popen(command, env=os.environ | shared | {"RANK": r, "LOCAL_RANK": r}) for r in "01"]
    try:
        assert [rank.wait(600) for rank in ranks] == [0, 0]
    finally:
        for rank in ranks:
            rank.kill()
    assert losses(tmp_path / "out") == pytest.approx(losses(makings.checkpoint()), rel=1e-3)
    moment = "vace_blocks.1.attn1.to_out.0.weight/momentum_buffer"
    both, alone = (saved(folder, "optimiser")[moment] for folder in (tmp_path / "out", makings.checkpoint()))
    assert (both - alone).norm() < 0.01 * alone.norm()


@pytest.mark.parametrize("option", [{"cache_latents": False}, {"gradient_checkpointing": True}])
def test_the_cache_and_gradient_checkpointing_change_no_result(tmp_path, option):
    torch.testing.assert_close(saved(makings.train(tmp_path, **option).output), saved(makings.checkpoint()))
    assert (tmp_path / "latents").exists() == option.get("cache_latents", True)


def test_a_checkpoint_holds_no_pickle_and_its_samples_are_labelled(tmp_path):
    folder = makings.checkpoint()
    files = [file for file in folder.rglob("*.*") if file.is_file() and file.parent.name != "logs"]
    assert {file.suffix for file in files} == {".json", ".safetensors", ".png"}
    assert len(losses(folder)) == 4
    (tmp_path / "logged.png").write_bytes(logged(folder).Images("sample")[0].encoded_image_string)
    assert facedouble.verify(tmp_path / "logged.png").label


def test_a_loss_that_is_not_finite_stops_the_run_and_keeps_the_last_checkpoint(tmp_path, monkeypatch):
    def spoil_after_three(stage, step, steps):
        if step == 3:
            true = LivingSwapLearner.losses
            monkeypatch.setattr(LivingSwapLearner, "losses", lambda *given: {"flow": true(*given)["flow"] / 0})

    with pytest.raises(FacedoubleError, match=r"not finite at step 4\. The checkpoint of step 2 is kept"):
        makings.train(tmp_path, save_every=2, progress=spoil_after_three)
    assert all(weight.isfinite().all() for weight in saved(tmp_path).values())


def test_a_damaged_video_is_named_and_the_last_checkpoint_is_kept(tmp_path):
    data, out = shutil.copytree(makings.pairs().output, tmp_path / "data"), tmp_path / "out"
    with pytest.raises(KeyboardInterrupt):
        makings.train(out, data, save_every=1, progress=stop_at(1))
    for file in data.glob("train/*/truth.mp4"):
        file.write_bytes(file.read_bytes()[:2000])
    with pytest.raises(InputError, match=r"truth\.mp4: missing or damaged.*facedouble pairs"):
        makings.train(out, data, cache_latents=False)
    assert Checkpoint.open(out, "livingswap").step == 1 and saved(out)


def test_a_run_resumes_only_as_it_began_and_overwrite_starts_afresh(tmp_path):
    out = shutil.copytree(makings.checkpoint(), tmp_path / "out")
    assert makings.train(out).loss is None
    with pytest.raises(InputError, match="trained with keyframes True, not False"):
        makings.train(out, ablate=["no-keyframes"])
    assert makings.train(out, ablate=["no-keyframes"], steps=1, overwrite=True).steps == 1
    assert len(losses(out)) == 1


def test_the_command_fine_tunes_for_grayscale_keyframes_and_records_it(tmp_path):
    flags = ["--data", makings.pairs().output, "--preset", "tiny", "--steps", 1, "--excerpts", 1, "-o", tmp_path]
    flags += ["--start-from", makings.checkpoint(), "--grayscale-keyframes", "--lora", 2, "--json"]
    result = CliRunner().invoke(app, ["train", "livingswap", *map(str, flags)], catch_exceptions=False)
    assert json.loads(result.stdout)["steps"] == 1
    settings = Checkpoint.open(tmp_path, "livingswap").settings
    assert (settings["grayscale"], settings["size"]) == (True, 32)
    layer = "vace_blocks.1.attn1.to_out.0"
    loaded = Weights(tmp_path).load().transformer.state_dict()
    assert loaded[f"{layer}.lora_B.default.weight"].any()
    assert torch.equal(loaded[f"{layer}.base_layer.weight"], saved(makings.checkpoint())[f"{layer}.weight"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"preset": "huge"}, "14b, 1.3b, tiny"),
        ({"ablate": ["everything"]}, "no-keyframes, no-identity, inpainting"),
        ({"ablate": ["no-keyframes"], "grayscale_keyframes": True}, "none to work on"),
        ({"steps": 0}, "--steps must be above 0"),
        ({"learning_rate": float("nan")}, "--learning-rate"),
        ({"frames": 10}, "5, 9, 13"),
        ({"frames": 81}, "no training sample has 81 frames"),
        ({"data": "nowhere"}, "nowhere: not a Face2Face data set"),
        ({"start_from": "nowhere"}, "nowhere: not a facedouble checkpoint"),
    ],
)
def test_bad_options_are_named_and_leave_nothing(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        makings.train(tmp_path / "out", **options)
    assert not list(tmp_path.iterdir())


def test_a_folder_of_other_things_is_never_trained_into(tmp_path):
    (tmp_path / "logs").mkdir()
    with pytest.raises(InputError, match="is not a facedouble checkpoint"):
        makings.train(tmp_path, overwrite=True)
