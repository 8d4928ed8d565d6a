"""The sizes of the model, and the settings that a checkpoint records."""

from dataclasses import dataclass
from typing import Any

from facedouble.diffusion.recipe import Recipe

NAME = "hifivfs"


@dataclass(frozen=True)
class Settings:
    """The defaults are the paper's where it gives them, and otherwise SVD's."""

    unet: dict[str, Any]  # arguments of diffusers' UNetSpatioTemporalConditionModel, before it is widened
    backbone: str | None  # its repository on the hub; without one, nothing is fetched
    size: int = 640  # of a square, in pixels
    frames: int = 16  # of a window
    stride: int = 8  # pixels along the side of one latent
    steps: int = 25  # of the sampler
    guidance: float = 2.0
    sigma_range: tuple[float, float] = (700.0, 0.002)  # the sampler's first and last
    log_sigma: tuple[float, float] = (0.7, 1.6)  # its mean and spread in training
    overlap: float = 0.25  # of a window is shared with the next; ours, and a third more work
    warm_up: int = 5000  # steps with the frame mask at zero
    # Section 7 gives three layers of two blocks, but no widths. These start from the UNet's own.
    attribute_widths: tuple[int, ...] = (320, 640, 640)
    attribute_blocks: int = 2
    judged_frames: int = 2  # of a clip go to the recogniser and the discriminator; decoding all 16 would fill a card
    # Table 4's ablations.
    latent_attributes: bool = True
    triplet: bool = True
    adversarial: bool = True
    detailed_identity: bool = True
    # The tiny preset's departures.
    face: int | None = None  # pixels: it sees the aligned face alone, and has a `SmallCoder` and a `SmallStart`
    paired: bool = False  # in training, f_low comes from the data set's swap and not from the decoder's
    levels: list[float] | None = None  # a distilled student's noise levels, in place of the sampler's own

    @property
    def shared_frames(self) -> int:
        return int(self.frames * min(self.overlap, 0.5))


@dataclass(frozen=True)
class Preset:
    settings: Settings
    recipe: Recipe


# Whatever is left out is diffusers' default, which is SVD's.
_SVD = {"in_channels": 8, "out_channels": 4, "block_out_channels": [320, 640, 1280, 1280], "cross_attention_dim": 1024}
_TINY = {
    "in_channels": 80,
    "out_channels": 40,
    "down_block_types": ["CrossAttnDownBlockSpatioTemporal", "DownBlockSpatioTemporal"],
    "up_block_types": ["UpBlockSpatioTemporal", "UpBlockSpatioTemporal"],
    "block_out_channels": [64, 64],
    "layers_per_block": 1,
    "num_attention_heads": [2, 2],
    "cross_attention_dim": 32,
    "addition_time_embed_dim": 2,
    "projection_class_embeddings_input_dim": 6,
}

PRESETS = {
    "svd": Preset(
        Settings(_SVD, "stabilityai/stable-video-diffusion-img2vid-xt"),
        Recipe(steps=55_000, batch=8, learning_rate=1e-5),
    ),
    # One latent lies under each cell of the recogniser's map.
    "tiny": Preset(
        Settings(
            _TINY, None, size=96, frames=4, stride=10, log_sigma=(1.2, 1.4), overlap=0.5, warm_up=10,
            attribute_widths=(48, 48, 48), attribute_blocks=1, judged_frames=1, face=70, paired=True,
        ),
        Recipe(1400, 4, 2e-3, warm_up=40, decay=True, excerpts=8, varied=True, recompute=False, at_once=4),
    ),
}  # fmt: skip
