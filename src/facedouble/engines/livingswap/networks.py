"""Builds the transformer and the VAE, from a backbone, from a checkpoint or from nothing."""

from pathlib import Path
from typing import Any

import torch
from accelerate import init_empty_weights
from diffusers.models.autoencoders import AutoencoderKLWan
from diffusers.models.transformers.transformer_wan_vace import WanVACETransformer3DModel

from facedouble.diffusion.backbones import Backbone, config_in, load_part
from facedouble.diffusion.checkpoints import CHECKPOINT, Checkpoint
from facedouble.diffusion.hardware import Plan
from facedouble.engines.livingswap.condition import Coder
from facedouble.engines.livingswap.copying_start import start_by_copying
from facedouble.engines.livingswap.cosine_coder import CosineCoder
from facedouble.engines.livingswap.presets import Settings

# In the DiT's blocks and in VACE's, which are the paper's attribute encoder.
_ADAPTED = r".*blocks\.\d+\.(attn[12]\.to_(q|k|v|out\.0)|ffn\.net\.(0\.proj|2)|proj_in|proj_out)"


def unfilled(settings: Settings) -> WanVACETransformer3DModel:
    """With its parameters on the meta device."""
    with init_empty_weights():
        return WanVACETransformer3DModel(**settings.transformer)


def backbone_in(folder: Path) -> dict[str, Any]:
    """The fields of `Settings` that describe the user's own copy of Wan VACE."""
    config = config_in(folder, "transformer", WanVACETransformer3DModel, "Wan VACE")
    return {"transformer": config, "backbone": str(folder.resolve())}


def first_transformer(settings: Settings, dtype: torch.dtype) -> WanVACETransformer3DModel:
    """As it is before any training, and without an adapter."""
    if settings.backbone:
        return load_part(WanVACETransformer3DModel, Backbone(settings.backbone).part("transformer"), torch_dtype=dtype)
    transformer = WanVACETransformer3DModel(**settings.transformer)
    start_by_copying(transformer)
    return transformer


def trained_transformer(checkpoint: Checkpoint, dtype: torch.dtype) -> WanVACETransformer3DModel:
    settings = checkpoint.settings_as(Settings)
    transformer = first_transformer(settings, dtype) if settings.adapter_only else unfilled(settings)
    add_adapter(transformer, settings.lora)
    weights = {name: weight.to(precision_of(name, dtype)) for name, weight in checkpoint.read("weights").items()}
    try:
        absent, strange = transformer.load_state_dict(weights, strict=False, assign=True)
    except RuntimeError as error:
        raise CHECKPOINT.damaged(checkpoint.file("weights")) from error
    if strange or any("lora_" in name or not settings.adapter_only for name in absent):
        raise CHECKPOINT.damaged(checkpoint.file("weights"))
    return transformer


def precision_of(name: str, dtype: torch.dtype) -> torch.dtype:
    """A parameter's, in a transformer that runs in `dtype`."""
    exact = {*WanVACETransformer3DModel._keep_in_fp32_modules, "lora_A", "lora_B"}
    return torch.float32 if exact & set(name.split(".")) else dtype


def add_adapter(transformer: WanVACETransformer3DModel, rank: int) -> None:
    """With a rank, PEFT freezes everything but a new LoRA."""
    if rank:
        from peft import LoraConfig  # slow to import

        transformer.add_adapter(LoraConfig(r=rank, lora_alpha=rank, target_modules=_ADAPTED))


def merge_adapter(transformer: Any) -> None:
    if hasattr(transformer, "peft_config"):
        transformer.fuse_lora()
        transformer.unload_lora()


def open_coder(settings: Settings, plan: Plan) -> Coder:
    if not settings.backbone:
        return Coder(CosineCoder().to(plan.device), plan.device)
    vae = load_part(AutoencoderKLWan, Backbone(settings.backbone).part("vae"), torch_dtype=torch.float32)
    if plan.tile_vae:
        vae.enable_tiling()
    return Coder(vae.to(plan.device), plan.device)
