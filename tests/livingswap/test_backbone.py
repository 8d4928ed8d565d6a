"""The published models, by way of their configurations and of a small copy in the hub's layout."""

from livingswap import makings

makings.skip_without_diffusion()
# ruff: noqa: E402

import os
import shutil
from dataclasses import replace

import diffusers
import numpy as np
import pytest
import torch
from PIL import Image

from facedouble import InputError, ModelError
from facedouble.diffusion.backbones import Backbone
from facedouble.diffusion.checkpoints import Checkpoint
from facedouble.engines.livingswap import flow, networks, prompt
from facedouble.engines.livingswap.condition import condition_for
from facedouble.engines.livingswap.model import Weights
from facedouble.engines.livingswap.presets import PRESETS


@pytest.fixture(scope="module")
def stock():
    return Weights(makings.backbone()).load()


@pytest.fixture(scope="module")
def pipeline():
    return diffusers.WanVACEPipeline.from_pretrained(makings.backbone())


@pytest.mark.parametrize(
    ("preset", "width", "ffn", "layers", "vace_blocks", "billions"),
    [("1.3b", 1536, 8960, 30, 15, 2.15), ("14b", 5120, 13824, 40, 8, 17.34)],
)
def test_presets_have_the_published_names_and_shapes(preset, width, ffn, layers, vace_blocks, billions):
    transformer = networks.unfilled(PRESETS[preset].settings)
    shapes = {name: tuple(parameter.shape) for name, parameter in transformer.named_parameters()}
    published = {
        "patch_embedding.weight": (width, 16, 1, 2, 2),
        "vace_patch_embedding.weight": (width, 96, 1, 2, 2),
        "condition_embedder.text_embedder.linear_1.weight": (width, 4096),
        f"blocks.{layers - 1}.ffn.net.0.proj.weight": (ffn, width),
        "vace_blocks.0.proj_in.weight": (width, width),
        f"vace_blocks.{vace_blocks - 1}.attn1.to_q.weight": (width, width),
        "proj_out.weight": (64, width),
    }
    assert {name: shapes[name] for name in published} == published
    assert (len(transformer.blocks), len(transformer.vace_blocks)) == (layers, vace_blocks)
    assert transformer.num_parameters() / 1e9 == pytest.approx(billions, abs=0.01)
    assert all(parameter.is_meta for parameter in transformer.parameters())


@pytest.mark.parametrize("steps", [1, 3])
def test_with_our_additions_off_it_is_diffusers_own_pipeline(stock, pipeline, steps):
    given, settings = makings.reference(), replace(stock.settings, keyframes=False, inpainting=False, steps=steps)
    theirs = pipeline(
        video=list(map(Image.fromarray, given.plate)),
        mask=list(map(Image.fromarray, given.mask)),
        reference_images=[Image.fromarray(given.identity)],
        prompt_embeds=stock.prompts.positive,
        negative_prompt_embeds=stock.prompts.negative,
        height=32,
        width=32,
        num_frames=9,
        num_inference_steps=steps,
        generator=torch.Generator().manual_seed(5),
    ).frames[0]
    ours = replace(stock, settings=settings).complete(given, seed=5)
    np.testing.assert_allclose(ours, theirs, atol=1e-5)
    assert np.abs(replace(stock, settings=replace(settings, guidance=1)).complete(given, seed=5) - theirs).max() > 1e-4


def test_the_prompt_is_embedded_as_the_pipeline_does_it(stock, pipeline, monkeypatch):
    monkeypatch.setattr("diffusers.pipelines.wan.pipeline_wan_vace.prompt_clean", str)  # which needs ftfy
    theirs = pipeline.encode_prompt(prompt.POSITIVE, prompt.NEGATIVE, max_sequence_length=prompt.TOKENS)
    for one, other in zip(vars(stock.prompts).values(), theirs, strict=True):
        torch.testing.assert_close(one.float(), other.detach(), atol=0.1, rtol=0)  # ours is in bf16


def test_stock_weights_start_from_the_noised_draft(stock):
    condition = condition_for(makings.reference(), stock.settings, stock.coder)
    assert condition.on_plate.flatten().tolist() == [0, 0, 0, 1, 1, 1]
    draft, noise, asked = torch.ones(1, 16, 3, 4, 4), torch.randn(1, 16, 6, 4, 4), []

    def exact(latents, timestep):
        asked.append(int(timestep))
        return noise - condition.around(draft)

    torch.testing.assert_close(flow.sample(exact, condition, noise, stock.settings, draft), draft, atol=1e-3, rtol=0)
    assert 550 < asked[0] <= 600


def test_the_models_folder_is_searched_by_the_repositorys_name(monkeypatch):
    published = Backbone(PRESETS["1.3b"].settings.backbone)
    with pytest.raises(ModelError, match=r"lacks vae/.*Wan-AI/Wan2\.1-VACE-1\.3B-diffusers"):
        published.part("vae")
    monkeypatch.setenv("FACEDOUBLE_MODELS", os.fspath(makings.backbone().parent))
    assert published.part("vae") == makings.backbone() / "vae"


def test_pickled_weights_are_never_loaded(stock, tmp_path):
    copy = shutil.copytree(makings.backbone(), tmp_path / "pickled")
    shutil.rmtree(copy / "transformer")
    stock.transformer.save_pretrained(copy / "transformer", safe_serialization=False)
    with pytest.raises(ModelError, match="transformer: can't be loaded"):
        Weights(copy).load()


def test_another_kind_of_pipeline_is_refused(tmp_path):
    (tmp_path / "model_index.json").write_text("{}")
    with pytest.raises(InputError, match="not Wan VACE"):
        Weights(tmp_path)


@pytest.mark.parametrize("lora", [None, 2])
def test_a_backbone_trains_whole_or_by_lora_and_then_needs_no_text_encoder(stock, tmp_path, lora):
    copy = shutil.copytree(makings.backbone(), tmp_path / "backbone")
    options = {"preset": "14b", "backbone": copy, "lora": lora, "batch": 1, "excerpts": 1, "frames": 5}
    makings.train(tmp_path / "out", steps=1, **options)
    shutil.rmtree(copy / "text_encoder")
    makings.train(tmp_path / "out", steps=2, **options)
    saved = Checkpoint.open(tmp_path / "out", "livingswap").read("weights")
    loaded, before = Weights(tmp_path / "out").load().transformer.state_dict(), stock.transformer.state_dict()
    assert all(torch.equal(loaded[name], weight) for name, weight in saved.items())
    if lora:
        assert all("lora_" in name for name in saved)
        assert saved["vace_blocks.0.attn1.to_v.lora_B.default.weight"].any()
        assert torch.equal(loaded["blocks.0.attn1.to_q.base_layer.weight"], before["blocks.0.attn1.to_q.weight"])
    else:
        assert not any(torch.equal(saved[name], before[name]) for name in before if name.endswith("weight"))
