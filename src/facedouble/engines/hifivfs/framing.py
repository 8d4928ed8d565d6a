"""What a model sees of a square: all of it, or with `Settings.face` the aligned face alone."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch.nn import functional

from facedouble.engines.hifivfs.coders import pixels_of
from facedouble.engines.hifivfs.recognition import aligned, alignments

_FEATHER = 0.1  # of half the aligned face, whose edge cuts the chin


@dataclass(frozen=True)
class Framing:
    matrices: torch.Tensor  # from `alignments`, for each square
    face: int | None
    device: torch.device

    @classmethod
    def of(cls, poses: np.ndarray, face: int | None, device: torch.device) -> Self:
        return cls(alignments(poses).to(device), face, device)

    @property
    def alignment(self) -> torch.Tensor:
        """As `alignments`, for what the model sees."""
        return torch.eye(2, 3).expand_as(self.matrices) if self.face else self.matrices

    def pixels(self, squares: np.ndarray) -> torch.Tensor:
        """From uint8 RGB squares."""
        return self._inward(pixels_of(squares, self.device))

    def hole(self, masks: np.ndarray) -> torch.Tensor:
        """From uint8 masks: frames × 1 × h × w, and 1 where the face is replaced."""
        return (self._inward(torch.tensor(masks, device=self.device)[:, None].float()) > 127).float()

    def laid_on(self, made: torch.Tensor, squares: np.ndarray) -> torch.Tensor:
        """The model's pixels as whole squares, which are the plate's own where it saw nothing."""
        if not self.face:
            return made
        plate, back = pixels_of(squares, self.device), self.matrices[..., :2].inverse()
        matrices = torch.cat([back, -back @ self.matrices[..., 2:]], dim=2)
        grid = functional.affine_grid(matrices, list(plate.shape), align_corners=False)
        inside = ((1 - grid.abs().amax(dim=3)) / _FEATHER).clamp(0, 1)[:, None]
        return plate.lerp(functional.grid_sample(made.float(), grid, "bicubic", "border", align_corners=False), inside)

    def _inward(self, squares: torch.Tensor) -> torch.Tensor:
        return aligned(squares, self.matrices, self.face) if self.face else squares
