"""Equations 3 to 8. Squared norms are means, so that the paper's weights hold at any size."""

import torch
from torch.nn import functional

from facedouble.diffusion.checkpoints import Tensors

MARGIN = 0.4
_ATTRIBUTE_WEIGHTS = {"adversarial": 1.0, "attribute": 10.0, "triplet": 1.0, "reconstruction": 10.0}
_FAL_WEIGHT, _IDENTITY_WEIGHT = 1.0, 0.1


def attribute_loss(features: torch.Tensor, features_again: torch.Tensor) -> torch.Tensor:
    """Equation 3."""
    return functional.mse_loss(features_again, features) / 2


def reconstruction_loss(remade: torch.Tensor, video: torch.Tensor, same: torch.Tensor) -> torch.Tensor:
    """Equation 4. `same` is 1 for each clip that kept its own identity, and otherwise 0."""
    return (same * (remade - video).square().flatten(1).mean(dim=1)).mean() / 2


def triplet_loss(made: torch.Tensor, own: torch.Tensor, asked: torch.Tensor, same: torch.Tensor) -> torch.Tensor:
    """Equation 5, whose "cosine distance" only makes sense as a similarity. `made` is clips × frames × width."""
    return ((1 - same[:, None]) * (_cosine(made, own) - _cosine(made, asked) + MARGIN).relu()).mean()


def plain_identity_loss(made: torch.Tensor, own: torch.Tensor, asked: torch.Tensor, same: torch.Tensor) -> torch.Tensor:
    """Table 4's ID+, in place of equation 5."""
    return ((1 - same[:, None]) * (1 - _cosine(made, asked))).mean()


def adversarial_loss(fake_logits: torch.Tensor) -> torch.Tensor:
    """Equation 6's L_adv, as the encoder and decoder see it: StarGAN v2's, which does not saturate."""
    return functional.softplus(-fake_logits).mean()


def discriminator_loss(real_logits: torch.Tensor, fake_logits: torch.Tensor) -> torch.Tensor:
    """Equation 6's L_adv, as the discriminator sees it."""
    return functional.softplus(-real_logits).mean() + functional.softplus(fake_logits).mean()


def r1_penalty(real_logits: torch.Tensor, real: torch.Tensor) -> torch.Tensor:
    """StarGAN v2's regulariser: half the squared slope of each real picture's score."""
    (slope,) = torch.autograd.grad(real_logits.flatten(1).mean(dim=1).sum(), real, create_graph=True)
    return slope.square().flatten(1).sum(dim=1).mean() / 2


def attribute_terms(losses: Tensors) -> Tensors:
    """Equation 6, left as terms for the trainer to log and add up."""
    return {name: _ATTRIBUTE_WEIGHTS[name] * loss for name, loss in losses.items()}


def identity_loss(made: torch.Tensor, own: torch.Tensor) -> torch.Tensor:
    """Equation 7."""
    return 1 - _cosine(made, own).mean()


def overall_terms(denoising: torch.Tensor, attributes: Tensors, identity: torch.Tensor) -> Tensors:
    """Equation 8."""
    weighted = {name: _FAL_WEIGHT * term for name, term in attributes.items()}
    return {"denoising": denoising, **weighted, "identity": _IDENTITY_WEIGHT * identity}


def _cosine(frames: torch.Tensor, one: torch.Tensor) -> torch.Tensor:
    return functional.cosine_similarity(frames, one[:, None], dim=-1)
