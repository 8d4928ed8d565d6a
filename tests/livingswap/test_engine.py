from livingswap import makings

makings.skip_without_diffusion()
# ruff: noqa: E402

import itertools
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch

import facedouble
from facedouble import InputError
from facedouble.diffusion.hardware import Plan
from facedouble.engines.livingswap import model

import scenes

FACE = (96, 100)


@pytest.fixture
def chunks(monkeypatch):
    """Each chunk that the model is given, with what it made."""
    complete, seen = model.LivingSwap.complete, []

    def watched(self, reference, seed=0):
        seen.append((reference, complete(self, reference, seed)))
        return seen[-1][1]

    makings.checkpoint()
    monkeypatch.setattr(model.LivingSwap, "complete", watched)
    return seen


def swap(plate, face, output, **options):
    options = {"engine": "livingswap", "checkpoint": makings.checkpoint(), "lossless": True} | options
    return facedouble.swap(plate, face, output, **options)


def test_a_shot_is_stitched_composited_and_labelled(portrait, tmp_path, chunks):
    plate = makings.clips() / "person2.mp4"
    report = swap(plate, portrait, tmp_path / "out.mkv", start=2, end=21)
    assert (report.engine, report.people[0].swapped) == ("livingswap", [(2, 21)])
    assert facedouble.verify(report.output).label
    before, after = scenes.frames_of(plate), scenes.frames_of(report.output)
    change = scenes.change_at(before, after, FACE, 0.8)
    assert np.flatnonzero(change).tolist() == list(range(2, 22))
    assert change.max() < 25  # four steps leave a model that nearly copies, so a misplaced frame would show
    assert np.array_equal(before[:, :, :20], after[:, :, :20])
    assert len(chunks) >= 3
    for (_, made), (reference, _) in itertools.pairwise(chunks):
        assert np.abs(reference.start - made[-1] * 255).max() <= 0.5


@pytest.mark.parametrize("grayscale", [False, True])
def test_a_retouched_keyframe_ends_one_chunk_and_starts_the_next(portrait, tmp_path, chunks, grayscale):
    plate, keys = scenes.write_clip(tmp_path / "shot.mp4", makings.acting(2, 7)), tmp_path / "keys"
    facedouble.keyframes(plate, portrait, keys, keyframe_interval=3)
    painted = scenes.frames_of(keys / "000003.png")[0]
    painted[100:116, 104:120] = (0, 255, 0)
    shutil.rmtree(keys)
    keys.mkdir()
    scenes.save(keys / "000003.png", painted)
    swap(plate, portrait, tmp_path / "out.mkv", keyframes=keys, grayscale_keyframes=grayscale)
    (first, _), (second, _) = chunks
    green = [
        np.max(k[..., 1] - k[..., 0].astype(int)) > 100 for k in (first.start, first.end, second.start, second.end)
    ]
    assert green[1:3] == [not grayscale] * 2
    assert np.array_equal(first.end, second.start)


def test_parts_that_meet_on_a_keyframe_show_no_seam(portrait, tmp_path, chunks):
    """The first part is given the keyframe too, and the second needs no frames before it."""
    plate = scenes.write_clip(tmp_path / "shot.mp4", makings.acting(2, 17))
    options = {"checkpoint": makings.taught(), "keyframe_interval": 8}
    chunks.clear()  # of training's previews
    for name, start, end in (("whole", 0, 16), ("second", 8, 16), ("first", 0, 8)):
        swap(plate, portrait, tmp_path / f"{name}.mkv", start=start, end=end, **options)
    (_, early), (_, late), (given, second), (_, first) = chunks
    assert np.array_equal(first, early)

    def apart(one, other):
        return np.abs(one - other)[given.mask[0] > 127].mean()

    assert apart(first[-2], second[0]) < 1.5 * apart(early[-2], late[0])
    assert apart(second[-1], late[-1]) < 0.25 * apart(second[-1], given.plate[-1] / 255)


def test_noise_and_a_made_up_face_do_not_depend_on_where_a_part_starts(tmp_path, monkeypatch):
    checkpoint, asked = shutil.copytree(makings.checkpoint(), tmp_path / "checkpoint"), []
    record = checkpoint / "checkpoint.json"
    record.write_text(record.read_text().replace('"identity": false', '"identity": true').replace(": 9,", ": 5,"))

    def noted(self, reference, seed):
        asked.append((seed, reference))
        return reference.plate / np.float32(255)

    monkeypatch.setattr(model.LivingSwap, "complete", noted)
    plate = scenes.write_clip(tmp_path / "shot.mp4", makings.acting(2, 7))
    for start in (4, 0):
        swap(plate, "synthetic", tmp_path / f"{start}.mkv", checkpoint=checkpoint, start=start, keyframe_interval=4)
    assert [seed for seed, _ in asked] == [4, 0, 4]
    assert asked[0][1].identity.any() and all(np.array_equal(one.identity, asked[0][1].identity) for _, one in asked)


def test_an_inpainting_checkpoint_is_given_the_pose(tmp_path, chunks):
    checkpoint = makings.train(tmp_path / "inpainting", steps=1, ablate=["inpainting"]).output
    swap(scenes.save(tmp_path / "in.png", next(makings.acting(2))), "synthetic", None, checkpoint=checkpoint)
    assert chunks[-1][0].pose.shape == (1, 32, 32, 3) and chunks[-1][0].pose.any()


def test_stock_weights_swap_a_still_from_the_mesh_engines_draft(portrait, tmp_path, chunks, monkeypatch):
    monkeypatch.setattr(model, "STOCK", replace(model.STOCK, size=32, steps=6))
    report = swap(
        scenes.save(tmp_path / "in.png", next(makings.acting(2))), portrait, None, checkpoint=makings.backbone()
    )
    ((reference, _),) = chunks
    assert facedouble.verify(report.output).label
    assert np.array_equal(reference.draft[0], reference.end) and not np.array_equal(reference.draft, reference.plate)


def test_offloading_bf16_and_tiling_give_nearly_the_same_picture(monkeypatch):
    monkeypatch.setattr(model, "STOCK", replace(model.STOCK, steps=2))
    plain = model.Weights(makings.backbone()).load().complete(makings.reference())
    monkeypatch.setattr(model, "plan_to_run", lambda *_: Plan(torch.device("cpu"), torch.bfloat16, True, True))
    thrifty = model.Weights(makings.backbone()).load()
    assert thrifty.coder.vae.use_tiling and thrifty.transformer.proj_out.weight.dtype == torch.bfloat16
    assert np.abs(thrifty.complete(makings.reference()) - plain).mean() < 0.01


@pytest.mark.skipif(torch.cuda.is_available(), reason="this machine has a GPU")
def test_without_a_gpu_the_published_model_is_refused_before_any_work(plate, portrait, tmp_path):
    with pytest.raises(InputError, match="needs an NVIDIA GPU"):
        swap(plate, portrait, tmp_path / "out.mkv", checkpoint=None)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("file", "damage", "message"),
    [
        ("checkpoint.json", lambda text: text[:40], r"checkpoint\.json: missing or damaged"),
        ("checkpoint.json", lambda text: text.replace(b'"version": 1', b'"version": 2'), "version 2.*Upgrade"),
        ("checkpoint.json", lambda text: text.replace(b"livingswap", b"hifivfs"), "checkpoint of hifivfs"),
        ("checkpoint.json", lambda text: text.replace(b'"ffn_dim": 256', b'"ffn_dim": 64'), "weights.*damaged"),
        ("step-000004/weights.safetensors", lambda data: data[:-9], r"weights\.safetensors: missing or damaged"),
    ],
)
def test_a_bad_checkpoint_is_named(tmp_path, file, damage, message):
    copy = shutil.copytree(makings.checkpoint(), tmp_path / "copy")
    (copy / file).write_bytes(damage((copy / file).read_bytes()))
    with pytest.raises(InputError, match=message):
        model.Weights(copy).load()
