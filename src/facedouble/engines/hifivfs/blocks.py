"""Principal components of overlapping blocks, which the tiny preset's VAE and its recogniser are both made of."""

import torch
from torch.nn import functional


def lapping(side: int, block: int) -> torch.Tensor:
    """The orthogonal matrix that folds a line over its blocks' edges, as in the MDCT, so that errors show no grid."""
    matrix, near = torch.eye(side), torch.arange(block // 2)
    angle = torch.pi / 4 * (1 - (near + 0.5) / len(near))
    for edge in range(block, side, block):
        before, after = edge - 1 - near, edge + near
        matrix[before, before] = matrix[after, after] = angle.cos()
        matrix[before, after], matrix[after, before] = -angle.sin(), angle.sin()
    return matrix


def components(lapped: torch.Tensor, block: int, count: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Of aligned faces less their mean: count × colours × block × block, and the spread along each."""
    faces = lapped[..., block:-block]  # the outer columns are backdrop
    rows = functional.unfold(faces, block, stride=block).transpose(1, 2).flatten(0, 1)
    variances, directions = (part[..., -count:].flip(-1) for part in torch.linalg.eigh(rows.T.cov()))
    return directions.T.reshape(count, -1, block, block), (variances + 1e-4).sqrt()
