"""The networks of fine-grained attribute learning (section 7). They see one frame at a time."""

import itertools

import torch
from diffusers.models.attention_processor import Attention
from diffusers.models.resnet import ResnetBlock2D
from torch import nn
from torch.utils.checkpoint import checkpoint

from facedouble.engines.hifivfs.presets import Settings

_HEAD = 64  # channels, as in SVD
_GROUPS = 8
_IDENTITY_TOKENS = 4  # attention to a single token would ignore its query, and add the same to every spot


class _Block(nn.Module):
    """A residual block, then attention: to the frame itself, or to a `context` of that width. It starts at rest."""

    def __init__(self, width: int, context: int | None) -> None:
        super().__init__()
        self.recompute = False
        self.residual = ResnetBlock2D(in_channels=width, temb_channels=None, groups=_GROUPS)  # type: ignore[arg-type]
        head = min(width, _HEAD)
        self.attention = Attention(width, context, width // head, dim_head=head, norm_num_groups=_GROUPS)
        for parameter in (*self.residual.conv2.parameters(), *self.attention.to_out.parameters()):  # type: ignore[union-attr]
            nn.init.zeros_(parameter)

    def forward(self, x: torch.Tensor, context: torch.Tensor | None) -> torch.Tensor:
        return checkpoint(self._run, x, context, use_reentrant=False) if self.recompute else self._run(x, context)

    def _run(self, x: torch.Tensor, context: torch.Tensor | None) -> torch.Tensor:
        x = self.residual(x, None)
        return x + self.attention(x, context)


class _Layer(nn.Module):
    def __init__(self, entry: nn.Module, width: int, settings: Settings, context: int | None = None) -> None:
        super().__init__()
        self.entry, self._attends = entry, context is not None
        self.blocks = nn.ModuleList(_Block(width, context) for _ in range(settings.attribute_blocks))

    def forward(self, x: torch.Tensor, context: torch.Tensor | None = None) -> torch.Tensor:
        x = self.entry(x)
        for block in self.blocks:
            x = block(x, context if self._attends else None)
        return x


class Encoder(nn.Module):
    """E_attr. A layer that widens also halves the picture."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        (channels, stride), widths = _space(settings), settings.attribute_widths
        self.stem = nn.Conv2d(channels, widths[0], stride, stride)
        entries = [nn.Identity() if a == b else nn.Conv2d(a, b, 2, 2) for a, b in itertools.pairwise(widths)]
        self.layers = nn.ModuleList(map(_Layer, [nn.Identity(), *entries], widths, itertools.repeat(settings)))

    def low(self, frames: torch.Tensor) -> torch.Tensor:
        """f_low, at the latents' size."""
        return self.layers[0](self.stem(frames))

    def forward(self, frames: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """f_low and f_attr."""
        features = low = self.low(frames)
        for layer in self.layers[1:]:
            features = layer(features)
        return low, features


class Decoder(nn.Module):
    """Dec: frames from f_attr and an embedding for each, which all its layers but the last attend to."""

    def __init__(self, settings: Settings, identity_width: int) -> None:
        super().__init__()
        (channels, stride), widths = _space(settings), settings.attribute_widths[::-1]
        self.tokens = nn.Linear(identity_width, _IDENTITY_TOKENS * widths[0])
        entries = [nn.Identity() if a == b else nn.ConvTranspose2d(a, b, 2, 2) for a, b in itertools.pairwise(widths)]
        contexts = [*[widths[0]] * len(entries), None]
        self.layers = nn.ModuleList(
            map(_Layer, [nn.Identity(), *entries], widths, itertools.repeat(settings), contexts)
        )
        self.head = nn.ConvTranspose2d(widths[-1], channels, stride, stride)

    def forward(self, features: torch.Tensor, embeddings: torch.Tensor) -> torch.Tensor:
        tokens = self.tokens(embeddings * embeddings.shape[1] ** 0.5).unflatten(1, (_IDENTITY_TOKENS, -1))
        for layer in self.layers:
            features = layer(features, tokens)
        return self.head(features)


class Discriminator(nn.Module):
    """Dis: the encoder's structure, and a convolution to two channels, both of which we take as logits."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.body, self.head = Encoder(settings), nn.Conv2d(settings.attribute_widths[-1], 2, 1)

    def forward(self, frames: torch.Tensor) -> torch.Tensor:
        return self.head(self.body(frames)[1])


@torch.no_grad()
def start_as_inverses(encoder: Encoder, decoder: Decoder) -> None:
    """Where no layer halves the picture, the pair then begins by copying, and has only the change to learn."""
    decoder.head.weight.copy_(nn.init.orthogonal_(encoder.stem.weight))
    for layer in (encoder.stem, decoder.head):
        nn.init.zeros_(layer.bias)  # type: ignore[arg-type]


def recompute_blocks(network: nn.Module) -> None:
    """Gradient checkpointing."""
    for module in network.modules():
        if isinstance(module, _Block):
            module.recompute = True


def _space(settings: Settings) -> tuple[int, int]:
    """The channels of a frame, and how many of its spots lie along one latent."""
    return (settings.unet["out_channels"], 1) if settings.latent_attributes else (3, settings.stride)
