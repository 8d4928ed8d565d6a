"""The optimisers, and their state and the weights as flat tensors by name, however those are spread over GPUs."""

from typing import Any

import torch
from torch.distributed.checkpoint import state_dict

from facedouble.diffusion.checkpoints import Tensors
from facedouble.diffusion.recipe import Recipe

_WHOLE: dict[str, Any] = {"full_state_dict": True, "cpu_offload": True}
_MUON_RATE = 5.0  # times AdamW's: a step of Muon's is spread over all of a matrix's directions
_MUON_MOMENTUM = 0.9  # less than its default, as the runs that use it are short


def optimisers_for(network: torch.nn.Module, recipe: Recipe) -> list[torch.optim.Optimizer]:
    trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
    matrices = [parameter for parameter in trained if recipe.muon and parameter.ndim == 2]
    others = [parameter for parameter in trained if not (recipe.muon and parameter.ndim == 2)]
    return [
        *([torch.optim.Muon(matrices, weight_decay=0, momentum=_MUON_MOMENTUM)] if matrices else []),
        *([torch.optim.AdamW(others, fused=True)] if others else []),
    ]


def set_rate(optimiser: torch.optim.Optimizer, rate: float) -> None:
    optimiser.param_groups[0]["lr"] = rate if isinstance(optimiser, torch.optim.AdamW) else rate * _MUON_RATE


def weights_of(network: torch.nn.Module, frozen_too: bool) -> Tensors:
    """Every process must call this; only the first gets the tensors."""
    options = state_dict.StateDictOptions(**_WHOLE, ignore_frozen_params=not frozen_too)
    return state_dict.get_model_state_dict(network, options=options)  # type: ignore[return-value]


def moments_of(network: torch.nn.Module, optimisers: list[torch.optim.Optimizer]) -> Tensors:
    """Every process must call this; only the first gets the tensors."""
    whole: Any = state_dict.get_optimizer_state_dict(network, optimisers, options=state_dict.StateDictOptions(**_WHOLE))
    return {f"{owner}/{name}": value for owner, kept in whole.get("state", {}).items() for name, value in kept.items()}


def restore_moments(network: torch.nn.Module, optimisers: list[torch.optim.Optimizer], flat: Tensors) -> None:
    state: dict[str, Tensors] = {}
    for key, value in flat.items():
        owner, name = key.split("/")
        state.setdefault(owner, {})[name] = value
    for optimiser in optimisers:
        # The groups hold only settings and names, which are as the recipe has just made them.
        whole: Any = state_dict.get_optimizer_state_dict(network, optimiser) | {"state": state}
        state_dict.set_optimizer_state_dict(network, optimiser, whole, options=state_dict.StateDictOptions(**_WHOLE))
