from livingswap import makings

makings.skip_without_diffusion()
# ruff: noqa: E402

import itertools
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from hifivfs import fittings

import facedouble
from facedouble import InputError
from facedouble.diffusion.checkpoints import Checkpoint, write_tensors
from facedouble.diffusion.hardware import Plan
from facedouble.engines.hifivfs import model
from facedouble.engines.hifivfs.codenoising import Noisy, co_denoised

import scenes


def mixing(window):
    latents = torch.stack([frame.latents for frame in window])
    return latents + latents.mean()


@pytest.mark.parametrize("count", [1, 2, 6, 7, 10, 11, 23])
def test_streaming_equals_co_denoising_the_whole_clip_at_once(count):
    whole = torch.randn(count, 1, 1, 1)
    stream = (Noisy(latents, None, None) for latents in whole.clone())
    for _ in range(3):
        stream = co_denoised(stream, mixing, 6, 2)
        total, weight = torch.zeros_like(whole), torch.zeros_like(whole)
        for first in range(0, max(count - 2, 1), 4):
            part = whole[first : first + 6]
            tent = torch.tensor([1.0, 2, 3, 3, 2, 1])[: len(part), None, None, None]
            total[first : first + 6] += tent * (part + part.mean())
            weight[first : first + 6] += tent
        whole = total / weight
    torch.testing.assert_close(torch.stack([frame.latents for frame in stream]), whole)


def squares(numbers):
    mask, pose = np.full((32, 32), 255, np.uint8), np.zeros((32, 32, 3), np.uint8)
    return ((np.full((32, 32, 3), number, np.uint8), mask, pose) for number in numbers)


def test_an_endless_shot_is_read_only_a_window_a_step_ahead():
    loaded, read = model.Weights(fittings.checkpoint()).load(), itertools.count()
    loaded = replace(loaded, settings=replace(loaded.settings, steps=3, guidance=1))
    made = loaded.swap(squares(read), loaded.recogniser(torch.zeros(1, 3, 112, 112)))
    assert len(list(itertools.islice(made, 40))) == 40
    assert next(read) <= 40 + 3 * loaded.settings.frames


def test_bf16_gives_nearly_the_same_picture(monkeypatch):
    def picture():
        loaded = model.Weights(fittings.checkpoint()).load()
        loaded = replace(loaded, settings=replace(loaded.settings, steps=2))
        return next(loaded.swap(squares([90]), loaded.recogniser(torch.zeros(1, 3, 112, 112))))

    plain = picture()
    monkeypatch.setattr(model, "plan_to_run", lambda *_: Plan(torch.device("cpu"), torch.bfloat16))
    assert 0 < np.abs(picture() - plain).mean() < 0.02


def test_a_shot_is_swapped_and_labelled_without_the_decoder_and_discriminator(portrait, tmp_path):
    copy = Checkpoint.open(shutil.copytree(fittings.checkpoint(), tmp_path / "copy"), "hifivfs")
    weights = copy.read("weights")
    write_tensors(copy.file("weights"), {k: v for k, v in weights.items() if not k.startswith(("decoder", "discrim"))})
    plate, options = makings.clips() / "person2.mp4", {"engine": "hifivfs", "checkpoint": copy.folder, "lossless": True}
    report = facedouble.swap(plate, portrait, tmp_path / "out.mkv", start=2, end=6, **options)
    assert (report.engine, report.people[0].swapped) == ("hifivfs", [(2, 6)])
    assert facedouble.verify(report.output).label
    before, after = scenes.frames_of(plate), scenes.frames_of(report.output)
    assert np.flatnonzero(scenes.change_at(before, after, (96, 100), 0.8)).tolist() == [2, 3, 4, 5, 6]
    assert np.array_equal(before[:, :, :20], after[:, :, :20])


def test_a_made_up_face_needs_no_portrait(tmp_path):
    still = scenes.save(tmp_path / "in.png", next(makings.acting(2)))
    report = facedouble.swap(still, "synthetic", engine="hifivfs", checkpoint=fittings.checkpoint())
    assert report.people[0].swapped == [(0, 0)]


def test_without_a_checkpoint_it_says_how_to_train_one(plate, portrait, tmp_path):
    with pytest.raises(InputError, match="facedouble train hifivfs"):
        facedouble.swap(plate, portrait, tmp_path / "out.mkv", engine="hifivfs")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["weights", "recogniser", "coder"])
def test_a_damaged_checkpoint_is_named(tmp_path, name):
    copy = Checkpoint.open(shutil.copytree(fittings.checkpoint(), tmp_path / "copy"), "hifivfs")
    write_tensors(copy.file(name), {"onnx": torch.ones(9, dtype=torch.uint8)})
    with pytest.raises(InputError, match=rf"{name}\.safetensors: missing or damaged"):
        model.Weights(copy.folder).load()
