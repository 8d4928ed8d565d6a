"""Muon (Jordan et al., 2024): momentum, orthogonalised. It needs far fewer steps here than Adam does."""

import torch
from torch import Tensor

MOMENTUM = 0.93
QUINTIC = (3.4445, -4.775, 2.0315)  # Newton–Schulz coefficients, which push every singular value towards one
ITERATIONS = 5
ADAM_SIZE = 0.2  # the typical size of Adam's update, matched so that both can share a rate
# Half precision is several times quicker on a CPU that has instructions for it, and far slower on any other.
HALF = torch.cpu._is_avx512_bf16_supported()
PRECISION = torch.bfloat16 if HALF else torch.float32


class Muon(torch.optim.Optimizer):
    """For convolution kernels, which torch's own Muon refuses."""

    def __init__(self, kernels: list[torch.nn.Parameter], rate: float, decay: float) -> None:
        super().__init__(kernels, {"lr": rate, "decay": decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for kernel in group["params"]:
            velocity = self.state[kernel].setdefault("velocity", torch.zeros_like(kernel))
            velocity.lerp_(kernel.grad, 1 - MOMENTUM)
            update = _orthogonal(kernel.grad.lerp(velocity, MOMENTUM).flatten(1))
            kernel.mul_(1 - group["lr"] * group["decay"])
            kernel.sub_(update.view(kernel.shape), alpha=group["lr"] * ADAM_SIZE * update.shape[1] ** 0.5)


def _orthogonal(wide: Tensor) -> Tensor:
    first, third, fifth = QUINTIC
    wide = (wide / (wide.norm() + 1e-9)).to(PRECISION)
    for _ in range(ITERATIONS):
        gram = wide @ wide.T
        wide = torch.addmm(wide, torch.addmm(gram, gram, gram, beta=third, alpha=fifth), wide, beta=first)
    return wide.float()
