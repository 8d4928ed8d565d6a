"""Decides whether this machine can do a job, and how, before anything is downloaded or loaded."""

from dataclasses import dataclass
from typing import Self

import psutil
import torch

from facedouble.errors import InputError

GB = 1e9
_USABLE = 0.9  # of a card's memory; the rest goes to CUDA itself and to fragmentation
_MOST_CPU_FLOPS = 5e12  # in one pass of a network: about a minute on a few cores, and a job takes dozens
_TRAINED_BYTES = 16  # for each trained parameter: itself, its gradient and AdamW's two moments, all in fp32
_OFFLOADED_SHARE = 0.1  # of the weights stays on the card: the embeddings, and the block at work
_TRAINING_ADVICE = "Train with --lora, take a smaller --preset, or shard over larger GPUs with Accelerate's FSDP."


def has_bf16() -> bool:
    return torch.cuda.is_available() and torch.cuda.is_bf16_supported(including_emulation=False)


@dataclass(frozen=True)
class Machine:
    device: torch.device
    memory: float  # bytes free on the device
    host_memory: float
    bf16: bool = False

    @classmethod
    def here(cls) -> Self:
        host = psutil.virtual_memory().available
        if not torch.cuda.is_available():
            return cls(torch.device("cpu"), host, host)
        device = torch.device("cuda", torch.cuda.current_device())
        return cls(device, torch.cuda.mem_get_info(device)[0], host, has_bf16())

    @property
    def dtype(self) -> torch.dtype:
        """Never fp16: these models were trained in bf16, and may overflow its range."""
        return torch.bfloat16 if self.bf16 else torch.float32


@dataclass(frozen=True)
class Demand:
    """What a model asks for one sample. Sizes are estimates, counted in numbers rather than bytes."""

    name: str
    parameters: float
    activations: float  # alive at once in a pass without gradients
    vae_activations: float  # untiled; the VAE stays in fp32
    flops: float  # of one pass


@dataclass(frozen=True)
class Plan:
    device: torch.device
    dtype: torch.dtype
    offload: bool = False  # the weights stay in main memory, and go to the card a block at a time
    tile_vae: bool = False


def plan_inference(demand: Demand, machine: Machine) -> Plan:
    advice = "Use --engine mesh, which needs no GPU."
    weights, working = (count * machine.dtype.itemsize for count in (demand.parameters, demand.activations))
    offload = machine.device.type != "cpu" and weights + working > _USABLE * machine.memory
    if offload:
        check_host_memory(f"{demand.name}, which is too large for this GPU alone,", weights, machine)
        weights *= _OFFLOADED_SHARE
    _check(demand, machine, weights + working, advice)
    return Plan(machine.device, machine.dtype, offload, _must_tile(demand, machine, weights))


def plan_training(
    demand: Demand, machine: Machine, trained: float, kept: float, shards: int = 1, advice: str = _TRAINING_ADVICE
) -> Plan:
    """`trained` parameters get gradients, `kept` activations wait for the backward pass, and FSDP makes `shards`."""
    held = (trained * _TRAINED_BYTES + (demand.parameters - trained) * machine.dtype.itemsize) / shards
    _check(demand, machine, held + (kept + demand.activations) * machine.dtype.itemsize, advice)
    return Plan(machine.device, machine.dtype, tile_vae=_must_tile(demand, machine, held))


def check_host_memory(what: str, needed: float, machine: Machine) -> None:
    if needed > machine.host_memory:
        raise InputError(
            f"{what} needs about {needed / GB:.0f} GB of main memory, and {machine.host_memory / GB:.0f} GB is free. "
            "Close other programs, or use a larger machine."
        )


def _check(demand: Demand, machine: Machine, needed: float, advice: str) -> None:
    if machine.device.type == "cpu" and demand.flops > _MOST_CPU_FLOPS:
        raise InputError(
            f"{demand.name} needs an NVIDIA GPU, and PyTorch finds none: each pass is {demand.flops / 1e12:,.0f} "
            "TFLOP. Use a machine with one and a CUDA build of PyTorch; the mesh engine and --preset tiny need none."
        )
    if needed > _USABLE * machine.memory:
        raise InputError(
            f"{demand.name} needs about {needed / _USABLE / GB:.0f} GB on the {machine.device} device, and "
            f"{machine.memory / GB:.0f} GB is free. {advice}"
        )


def _must_tile(demand: Demand, machine: Machine, held: float) -> bool:
    return held + demand.vae_activations * torch.float32.itemsize > _USABLE * machine.memory
