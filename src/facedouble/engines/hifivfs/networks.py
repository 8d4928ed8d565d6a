"""All that HiFiVFS trains, as one module."""

from collections.abc import Callable
from typing import Any, TypeVar

import torch
from accelerate import init_empty_weights
from torch import nn

from facedouble.diffusion.checkpoints import CHECKPOINT, Checkpoint
from facedouble.diffusion.euler import Denoiser
from facedouble.engines.hifivfs import attributes, edm
from facedouble.engines.hifivfs.presets import Settings
from facedouble.engines.hifivfs.recognition import Identity
from facedouble.engines.hifivfs.small_start import SmallStart
from facedouble.engines.hifivfs.unet import ADDED_TIME, UNet, stock_unet, widen

T = TypeVar("T")


class Networks(nn.Module):
    """`channels` and `width` are the recogniser's. The decoder and discriminator are there only for `learning`."""

    def __init__(self, unet: UNet, settings: Settings, channels: int, width: int, learning: bool) -> None:
        super().__init__()
        self._detailed = settings.detailed_identity
        self.unet: Any = widen(unet)
        if not settings.backbone:  # in so narrow a UNet, a norm at the very end would lose the light
            self.unet.conv_norm_out = self.unet.conv_act = nn.Identity()  # type: ignore[assignment]
        self.tokenizer = nn.Conv2d(channels if self._detailed else width, settings.unet["cross_attention_dim"], 1)
        self.encoder = attributes.Encoder(settings)
        # From zero, so that the UNet feels nothing at the step where the frame mask opens.
        self.injection = nn.Conv2d(settings.attribute_widths[0], unet.conv_in.out_channels, 1, bias=False)
        nn.init.zeros_(self.injection.weight)
        self.small = SmallStart(unet, settings) if settings.face else None
        if learning:
            self.decoder = attributes.Decoder(settings, width)
        if learning and settings.adversarial:
            self.discriminator = attributes.Discriminator(settings)

    def forward(self, work: Callable[["Networks"], T]) -> T:
        """Data parallelism and mixed precision reach only what runs inside `forward`."""
        return work(self)

    def tokens(self, identity: Identity) -> torch.Tensor:
        """The detailed identity tokenizer (section 4.3): faces × 49 × width, or one token of f_gid in the ablation."""
        features = identity.detail if self._detailed else identity.embedding[..., None, None]
        return self.tokenizer(features.to(self.tokenizer.weight)).flatten(2).transpose(1, 2)

    def denoiser(
        self, surround: torch.Tensor, low: torch.Tensor, tokens: torch.Tensor, guidance: float = 1
    ) -> Denoiser:
        """D for clips × frames of `surround` and f_low. Guidance steers away from having no identity."""
        added = self.injection(low.flatten(0, 1)).unflatten(0, low.shape[:2])
        added = added + self.small.places if self.small else added
        times = added.new_tensor(ADDED_TIME).expand(len(added), -1)

        def under(context: torch.Tensor) -> Denoiser:
            def network(scaled: torch.Tensor, c_noise: torch.Tensor) -> torch.Tensor:
                joined = torch.cat([scaled.to(added), surround.to(added), added], dim=2)
                return self.unet(joined, c_noise, context, times).sample

            if small := self.small:
                return edm.about_a_mean(lambda scaled, c_noise: small(network(scaled, c_noise), low))
            return edm.preconditioned(network)

        return edm.guided(under(tokens), under(torch.zeros_like(tokens)), guidance)


def first_networks(settings: Settings, channels: int, width: int) -> Networks:
    networks = Networks(stock_unet(settings), settings, channels, width, learning=True)
    attributes.start_as_inverses(networks.encoder, networks.decoder)
    if networks.small and settings.latent_attributes:
        networks.small.start_by_copying(networks.encoder.stem)
    return networks


def unfilled(settings: Settings, channels: int, width: int, learning: bool) -> Networks:
    """With its parameters on the meta device."""
    with init_empty_weights():
        return Networks(UNet(**settings.unet), settings, channels, width, learning)


def trained_networks(checkpoint: Checkpoint, channels: int, width: int, learning: bool = False) -> Networks:
    """Unless it is for `learning`, the decoder's and the discriminator's weights are not even read."""
    networks = unfilled(checkpoint.settings_as(Settings), channels, width, learning)
    try:
        networks.load_state_dict(checkpoint.read("weights", networks.state_dict()), assign=True)
    except RuntimeError as error:
        raise CHECKPOINT.damaged(checkpoint.file("weights")) from error
    return networks
