"""The sizes of the model, and the settings that a checkpoint records."""

from dataclasses import dataclass, field, replace
from typing import Any

from facedouble.diffusion.recipe import Recipe
from facedouble.weights.table import PIPELINES

NAME = "livingswap"
TIME_STRIDE = 4  # frames in each latent frame but the first, so the VAE takes 4k + 1


@dataclass(frozen=True)
class Settings:
    transformer: dict[str, Any]  # arguments of diffusers' WanVACETransformer3DModel
    backbone: str | None  # its repository on the hub; without one, the VAE is `CosineCoder` and nothing is fetched
    size: int  # of a square, in pixels
    frames: int = 81  # of a chunk
    steps: int = 50  # of the sampler; this and the shift are stock VACE's, as the paper gives neither
    shift: float = 3.0  # how far the noise levels lean towards pure noise
    guidance: float = 1.0  # a fine-tune only ever sees one prompt, so a second has nothing to steer it from
    # The main paper's ablations.
    keyframes: bool = True
    identity: bool = True
    inpainting: bool = False
    grayscale: bool = False  # section G
    lora: int = 0  # the adapter's rank, if there is one
    adapter_only: bool = False  # the checkpoint holds the adapter alone, and the rest is the backbone's
    # Our mode for weights that were never fine-tuned: how much noise the mesh engine's draft starts under.
    draft_noise: float | None = None
    levels: list[float] | None = None  # a distilled student's noise levels, for Euler's method in place of UniPC


@dataclass(frozen=True)
class Preset:
    settings: Settings
    recipe: Recipe = field(default_factory=lambda: Recipe(steps=10_000, batch=16, learning_rate=1e-5))  # the paper's


def _vace(heads: int, ffn: int, layers: int, every: int) -> dict[str, Any]:
    """Whatever is left out is diffusers' default, which is Wan's."""
    vace_layers = list(range(0, layers, every))
    return {"num_attention_heads": heads, "ffn_dim": ffn, "num_layers": layers, "vace_layers": vace_layers}


_TINY = _vace(heads=4, ffn=256, layers=2, every=1) | {
    "attention_head_dim": 32,
    "in_channels": 12,
    "out_channels": 12,
    "vace_in_channels": 12 + 12 + 4 * 4,
    "text_dim": 8,
    "freq_dim": 8,
    "rope_max_seq_len": 64,
}

PRESETS = {
    "14b": Preset(Settings(_vace(40, 13824, 40, every=5), PIPELINES["wan_vace_14b"].source.repository, size=640)),
    "1.3b": Preset(Settings(_vace(12, 8960, 30, every=2), PIPELINES["wan_vace_1.3b"].source.repository, size=512)),
    # So small a model can't learn what faces look like, only how to use its condition, which it does in deep noise.
    "tiny": Preset(
        Settings(_TINY, None, size=64, frames=17, steps=4, shift=30.0, identity=False),
        Recipe(2400, 2, 3e-3, warm_up=30, decay=True, muon=True, excerpts=64, varied=True, recompute=False, at_once=2),
    ),
}
GRAYSCALE_SHARE = 0.5  # of a preset's steps: section G adds 5,000 to the paper's 10,000

# Stock VACE would copy an unmasked face, so it inpaints. The draft keeps the pose and the light at this much noise.
STOCK = replace(PRESETS["1.3b"].settings, guidance=5.0, inpainting=True, draft_noise=0.6)
