"""Makes the learning tests' inputs: synthetic people's clips, their pairs, and a small Wan VACE in the hub's layout."""

import functools
import importlib.util
import tempfile
from pathlib import Path

import numpy as np
import pytest

import facedouble

import scenes

FRAMES = 25
LESSON = {"excerpts": 16, "steps": 150}
_SCRATCH = tempfile.TemporaryDirectory()  # several test folders share what is made here, and it goes at exit


def skip_without_diffusion():
    if not all(importlib.util.find_spec(name) for name in ("torch", "diffusers", "accelerate", "peft", "tensorboard")):
        pytest.skip("the diffusion extra is not installed", allow_module_level=True)


def acting(person, frames=FRAMES):
    """A head that drifts and rolls, under a light that swells and fades."""
    for phase in np.arange(frames) / 3 + person:
        frame = scenes.scene((192, 192), (person, (96 + 5 * np.sin(phase / 3), 100), 0.8, 3 * np.sin(phase / 2)))
        yield (frame * (0.8 + 0.15 * np.sin(phase))).astype(np.uint8)


@functools.cache
def clips():
    folder = Path(_SCRATCH.name, "clips")
    folder.mkdir()
    for person in range(1, 5):
        scenes.write_clip(folder / f"person{person}.mp4", acting(person))
    return folder


@functools.cache
def pairs():
    """Three people to train on and one held out, each with two faces. Tests must not change it."""
    return facedouble.pairs(clips(), Path(_SCRATCH.name, "data"), size=64, swaps=2)


def train(output, data=None, **options):
    quick = {"preset": "tiny", "size": 32, "frames": 9, "steps": 4, "excerpts": 2}
    return facedouble.train("livingswap", data or pairs().output, output, **quick | options)


@functools.cache
def checkpoint():
    """Four steps of `tiny`. Tests must not change it."""
    return train(Path(_SCRATCH.name, "checkpoint")).output


@functools.cache
def taught():
    """Enough steps of `tiny` for it to follow its keyframes. Tests must not change it."""
    return train(Path(_SCRATCH.name, "taught"), **LESSON).output


@functools.cache
def backbone():
    import diffusers
    import torch
    import transformers

    torch.manual_seed(0)
    vocabulary = [(piece, -1.0) for piece in ("<pad>", "</s>", "<unk>", "▁", *"abcdefghijklmnopqrstuvwxyz")]
    text = transformers.UMT5Config(vocab_size=len(vocabulary), d_model=8, d_kv=4, d_ff=8, num_layers=1, num_heads=2)
    sizes = {"num_attention_heads": 1, "attention_head_dim": 12, "text_dim": 8, "freq_dim": 8, "ffn_dim": 16}
    folder = Path(_SCRATCH.name, "Wan2.1-VACE-1.3B-diffusers")
    diffusers.WanVACEPipeline(
        tokenizer=transformers.T5Tokenizer(vocab=vocabulary, extra_ids=0),
        text_encoder=transformers.UMT5EncoderModel(text),
        vae=diffusers.AutoencoderKLWan(base_dim=4, dim_mult=[1, 1, 1, 1], num_res_blocks=1),
        scheduler=diffusers.UniPCMultistepScheduler(
            prediction_type="flow_prediction", use_flow_sigmas=True, flow_shift=3
        ),
        transformer=diffusers.WanVACETransformer3DModel(num_layers=2, vace_layers=[0], **sizes),
    ).save_pretrained(folder)
    return folder


def reference(size=32, frames=9, seed=0):
    """Random pictures, and a mask that moves."""
    from facedouble.engines.livingswap.condition import Reference

    random = np.random.default_rng(seed)
    mask = np.zeros((frames, size, size), np.uint8)
    for number in range(frames):
        mask[number, 5 + number : 20 + number, 7:25] = 255
    plate, pictures = (random.integers(256, size=(count, size, size, 3), dtype=np.uint8) for count in (frames, 3))
    return Reference(plate, mask, *pictures)
