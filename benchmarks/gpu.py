"""Runs the GPU tests, times an 81-frame chunk of a 4-step student, and runs diffusion.py at the real sizes.

    python benchmarks/gpu.py [--checkpoint STUDENT] [--toy]

It downloads nothing but a checkpoint's backbone. It needs only pytest, platformdirs and the diffusion extra's packages.
"""

import argparse
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
from diffusers import AutoencoderKLWan

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "src"))  # installing the project would bring its media libraries
# ruff: noqa: E402

import diffusion

from facedouble.diffusion.hardware import GB, Machine
from facedouble.engines.livingswap.condition import Coder, Reference, condition_for
from facedouble.engines.livingswap.flow import noise_levels
from facedouble.engines.livingswap.model import FusedLivingSwap, LivingSwap, Weights
from facedouble.engines.livingswap.presets import Settings
from facedouble.engines.livingswap.sizing import plan_to_run
from facedouble.errors import FacedoubleError
from facedouble.training.distillation import STEPS, student_levels

TIMED_STEPS = {"1.3B": 2, "14B": 1}  # steps cost alike, and a guided one of the 14B should take some ten seconds
_TOY = {"num_attention_heads": 1, "attention_head_dim": 12, "ffn_dim": 16, "num_layers": 2, "vace_layers": [0]}
_TOY_VAE = {"base_dim": 4, "dim_mult": [1, 1, 1, 1], "num_res_blocks": 1}


def run_tests(device: torch.device) -> int:
    """Without the project's conftest.py, which needs the media libraries."""
    tests, chosen = ROOT / "tests" / "gpu", ["-m", "", "-k", "cuda"] if device.type == "cuda" else []
    return pytest.main(["-q", "--confcutdir", str(tests), str(tests), *chosen])


def random_student(settings: Settings, vae: dict, machine: Machine) -> LivingSwap:
    """A student that was trained by LoRA runs the same, as its adapter is merged."""
    settings = replace(settings, levels=student_levels(noise_levels(settings)), steps=STEPS)
    job = diffusion.random_job(settings, machine.device, machine.dtype)
    coder = Coder(AutoencoderKLWan(**vae).to(machine.device), machine.device)
    return FusedLivingSwap(settings, job.transformer, coder, job.prompts, machine.dtype)


def show_chunk(model: LivingSwap) -> None:
    """From squares of pixels to squares of pixels, as the engine calls it."""
    frames, size = model.settings.frames, model.settings.size
    plate = np.random.default_rng(0).integers(256, size=(frames, size, size, 3), dtype=np.uint8)
    reference = Reference(plate, plate[..., 0], *plate[:3], draft=plate if model.settings.draft_noise else None)
    first, second = (diffusion.timed(partial(model.complete, reference))[0] for _ in range(2))
    encoding, condition = diffusion.timed(partial(condition_for, reference, model.settings, model.coder))
    decoding, _ = diffusion.timed(partial(model.coder.decode, condition.within(condition.pictures)))
    seconds = {"First chunk": first, "Later chunks": second, "Of which encoding": encoding, "Decoding": decoding}
    columns = {title: [f"{value:.2f} s"] for title, value in seconds.items()}
    if model.coder.device.type == "cuda":
        columns["Peak memory"] = [f"{torch.cuda.max_memory_reserved() / GB:.1f} GB"]
    diffusion.show([f"{frames} frames at {size}², {model.settings.steps} steps"], columns)


@torch.no_grad()
def show_gains(name: str, settings: Settings, machine: Machine) -> None:
    if plan_to_run(settings, machine).offload:
        print(f"\n{name} is left out, as the stock loop needs it whole on the card.")
        return
    rows = diffusion.rows_for(machine.device, compiling=machine.device.type == "cuda")
    columns = diffusion.time_columns(rows, diffusion.random_job(settings, machine.device, machine.dtype), settings)
    print(f"\n{name}, {settings.steps} steps")
    diffusion.show((row.name for row in rows), columns | {"TFLOP": diffusion.flop_column(rows, settings)})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--checkpoint", type=Path, help="time this one's chunk, in place of random weights'")
    parser.add_argument("--toy", action="store_true", help="tiny sizes, to try the script without a GPU")
    arguments, machine = parser.parse_args(), Machine.here()
    if machine.device.type != "cuda" and not arguments.toy:
        parser.error("PyTorch finds no GPU. Add --toy to try the script on the CPU.")
    sizes = {name: replace(settings, steps=TIMED_STEPS[name]) for name, settings in diffusion.REAL.items()}
    student, vae = diffusion.REAL["1.3B"], {}
    if arguments.toy:
        student, vae = Settings(_TOY, None, size=32, frames=5), _TOY_VAE
        sizes = {"Toy": replace(student, steps=2)}
    card = torch.cuda.get_device_name() if machine.device.type == "cuda" else "CPU"
    print(f"{card}, PyTorch {torch.__version__}, {machine.dtype}")
    # The chunk goes first, so that the peak of memory is its own.
    show_chunk(Weights(arguments.checkpoint).load() if arguments.checkpoint else random_student(student, vae, machine))
    failed = run_tests(machine.device)
    for name, settings in sizes.items():
        torch.compiler.reset()  # or the next size would be compiled for any width, as no user's run is
        show_gains(name, settings, machine)
    return failed


if __name__ == "__main__":
    try:
        sys.exit(main())
    except FacedoubleError as error:
        sys.exit(str(error))
