"""The painter and its critics in one safetensors file, with how long they have been trained."""

from pathlib import Path

from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import nn

VERSION = "1"


def save(path: Path, painter: nn.Module, critics: nn.Module, steps: int, core_seconds: float) -> None:
    both = nn.ModuleDict({"painter": painter, "critics": critics})
    tensors = {name: tensor.half().contiguous() for name, tensor in both.state_dict().items()}
    partial = path.with_suffix(".partial")
    save_file(tensors, partial, {"version": VERSION, "steps": str(steps), "core_seconds": f"{core_seconds:.0f}"})
    partial.replace(path)


def load(path: Path, painter: nn.Module, critics: nn.Module | None = None) -> tuple[int, float]:
    """Returns the steps and core-seconds so far."""
    tensors = load_file(path)
    for prefix, network in (("painter.", painter), ("critics.", critics)):
        if network is not None:
            network.load_state_dict({k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)})
    with safe_open(path, "pt") as file:
        return int(file.metadata()["steps"]), float(file.metadata()["core_seconds"])
