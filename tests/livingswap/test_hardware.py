from livingswap import makings

makings.skip_without_diffusion()
# ruff: noqa: E402

import json
from dataclasses import replace
from types import SimpleNamespace

import huggingface_hub
import pytest
import torch

from facedouble import InputError, ModelError
from facedouble.diffusion.backbones import Backbone
from facedouble.diffusion.hardware import GB, Machine
from facedouble.engines.livingswap import networks
from facedouble.engines.livingswap.presets import PRESETS, STOCK
from facedouble.engines.livingswap.sizing import demand_of, plan_to_run, plan_to_train

LARGE = PRESETS["14b"]


def away(*_, **__):
    raise OSError


def card(gigabytes, host=128, bf16=True):
    return Machine(torch.device("cuda"), gigabytes * GB, host * GB, bf16)


@pytest.mark.parametrize(
    ("settings", "machine", "dtype", "offload", "tile_vae"),
    [
        (LARGE.settings, card(80), torch.bfloat16, False, False),
        (LARGE.settings, card(24), torch.bfloat16, True, False),
        (STOCK, card(10), torch.bfloat16, False, True),
        (STOCK, card(32, bf16=False), torch.float32, False, False),
    ],
)
def test_precision_offloading_and_tiling_fit_the_card(settings, machine, dtype, offload, tile_vae):
    plan = plan_to_run(settings, machine)
    assert (plan.dtype, plan.offload, plan.tile_vae) == (dtype, offload, tile_vae)


@pytest.mark.parametrize(
    ("settings", "machine", "message"),
    [
        (STOCK, Machine(torch.device("cpu"), 512 * GB, 512 * GB), "needs an NVIDIA GPU"),
        (STOCK, card(24, host=8), "text encoder needs about 11 GB of main memory"),
        (LARGE.settings, card(8), r"needs about \d+ GB on the cuda device, and 8 GB is free"),
        (LARGE.settings, card(24, host=16), "35 GB of main memory"),
    ],
)
def test_a_machine_that_cant_do_it_is_told_why(settings, machine, message):
    with pytest.raises(InputError, match=message):
        plan_to_run(settings, machine)


def test_the_papers_run_needs_sharding_or_an_adapter():
    with pytest.raises(InputError, match="--lora"):
        plan_to_train(LARGE.settings, LARGE.recipe, card(80), shards=1)
    assert plan_to_train(LARGE.settings, LARGE.recipe, card(80), shards=8).dtype == torch.bfloat16
    assert plan_to_train(replace(LARGE.settings, lora=32), LARGE.recipe, card(80), shards=1).dtype == torch.bfloat16


def test_the_estimate_of_work_is_near_a_count_of_it():
    from torch.utils.flop_counter import FlopCounterMode

    transformer = networks.unfilled(STOCK).to("meta")
    with torch.device("meta"), torch.no_grad(), FlopCounterMode(display=False) as counter:
        latents, control = torch.zeros(1, 16, 24, 64, 64), torch.zeros(1, 96, 24, 64, 64)
        transformer(latents, torch.zeros(1), torch.zeros(1, 512, 4096), None, control)
    assert demand_of(STOCK, transformer).flops == pytest.approx(counter.get_total_flops(), rel=0.1)


def test_a_download_is_refused_if_the_disk_is_too_small_or_the_hub_is_away(monkeypatch, tmp_path):
    def listing(repository, *, dry_run, allow_patterns, ignore_patterns):
        return [SimpleNamespace(file_size=1e18, will_download=True)]

    monkeypatch.delenv("FACEDOUBLE_MODELS")
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    for stand_in, error, message in ((listing, InputError, "Make room"), (away, ModelError, "FACEDOUBLE_MODELS")):
        monkeypatch.setattr(huggingface_hub, "snapshot_download", stand_in)
        with pytest.raises(error, match=message):
            Backbone(STOCK.backbone).part("vae")


def test_with_the_hub_away_only_whole_parts_come_from_its_cache(monkeypatch, tmp_path):
    stored = tmp_path / "models--Wan-AI--Wan2.1-VACE-1.3B-diffusers"
    snapshot = stored / "snapshots" / ("0" * 40)
    shards = {"weight_map": {"a": "1.safetensors", "b": "2.safetensors"}}
    files = {
        stored / "refs/main": snapshot.name,
        snapshot / "tokenizer/tokenizer_config.json": "{}",
        snapshot / "transformer/config.json": "{}",
        snapshot / "transformer/model.safetensors.index.json": json.dumps(shards),
        snapshot / "transformer/1.safetensors": "",
    }
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    monkeypatch.delenv("FACEDOUBLE_MODELS")
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub, "snapshot_download", away)
    assert Backbone(STOCK.backbone).part("tokenizer") == snapshot / "tokenizer"
    with pytest.raises(ModelError, match="Can't fetch transformer/"):
        Backbone(STOCK.backbone).part("transformer")
    (snapshot / "transformer/2.safetensors").touch()
    assert Backbone(STOCK.backbone).part("transformer") == snapshot / "transformer"
