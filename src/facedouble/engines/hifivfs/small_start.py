"""What the tiny preset has in place of SVD's pre-training, which would take it far longer than its minutes.

It is told where each identity token lies, and how to remove Gaussian noise. It learns what to draw, and how sure it is.
"""

from typing import Any

import torch
from diffusers.models.attention import BasicTransformerBlock
from diffusers.models.attention_processor import AttnProcessor2_0
from torch import nn

from facedouble.engines.hifivfs.presets import Settings
from facedouble.engines.hifivfs.recognition import CELLS

_NEAR = 4.0  # logits that a token loses for each squared cell of distance; its neighbours then count for little
_FIRST_LOG_SPREAD = -1.5  # about what is left unknown of a latent after training


class _NearbyTokens(AttnProcessor2_0):
    """Leans each spot's attention to the token of the same place in the face. The weights can overrule it."""

    def __call__(self, attn: Any, hidden_states: torch.Tensor, encoder_hidden_states: Any = None, **_: Any) -> Any:  # type: ignore[override]
        lean = None
        if hidden_states.shape[1] == encoder_hidden_states.shape[1] == CELLS**2:
            cells = torch.cartesian_prod(*[torch.arange(CELLS).to(hidden_states)] * 2)
            lean = (-_NEAR * (cells[:, None] - cells).square().sum(dim=2)).expand(len(hidden_states), -1, -1)
        return super().__call__(attn, hidden_states, encoder_hidden_states, lean)


class SmallStart(nn.Module):
    """Takes the place of the UNet's last layers, and gives a mean and two spreads for `edm.about_a_mean`."""

    def __init__(self, unet: Any, settings: Settings) -> None:
        super().__init__()
        channels, width = settings.unet["out_channels"], unet.conv_in.out_channels
        unet.conv_out = nn.Identity()
        for block in unet.modules():
            if isinstance(block, BasicTransformerBlock):
                block.attn2.set_processor(_NearbyTokens())  # type: ignore[union-attr, arg-type]
        self.places = nn.Parameter(torch.randn(width, CELLS, CELLS) / 4)  # an aligned face has its parts in set places
        self.plate = nn.Conv2d(settings.attribute_widths[0], channels, 1, bias=False)
        self.kept = nn.Parameter(torch.ones(channels, CELLS, CELLS))  # how much of the plate shows at each
        self.mean = nn.Conv2d(width, channels, 3, padding=1)
        self.spreads = nn.Conv2d(width, 2 * channels, 1)
        for parameter in (*self.mean.parameters(), *self.spreads.parameters()):
            nn.init.zeros_(parameter)

    def forward(self, features: torch.Tensor, low: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """All are clips × frames × channels × 7 × 7."""
        clips, features = features.shape[:2], features.flatten(0, 1)
        mean = self.kept * self.plate(low.flatten(0, 1)) + self.mean(features)
        spreads = (self.spreads(features).float() + _FIRST_LOG_SPREAD).clamp(-8, 4).exp()
        return tuple(part.unflatten(0, clips) for part in (mean.float(), *spreads.chunk(2, dim=1)))

    @torch.no_grad()
    def start_by_copying(self, stem: nn.Conv2d) -> None:
        """With the attribute encoder's orthogonal `stem`, its first answer is the plate, so every change is learnt."""
        self.plate.weight.copy_(stem.weight.transpose(0, 1))
