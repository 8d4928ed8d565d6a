from livingswap import makings

makings.skip_without_diffusion()
# ruff: noqa: E402

import shutil
from dataclasses import replace

import pytest
import torch
from hifivfs import fittings

import facedouble
from facedouble import InputError
from facedouble.diffusion.checkpoints import Checkpoint
from facedouble.diffusion.hardware import GB, Machine
from facedouble.engines.hifivfs import presets, sizing
from facedouble.engines.hifivfs.model import Weights
from facedouble.engines.hifivfs.networks import first_networks, unfilled
from facedouble.engines.hifivfs.unet import ADDED_TIME, UNet, backbone_in

SVD = presets.PRESETS["svd"]
NARROW = replace(SVD.settings, attribute_widths=(8, 16, 16), size=32, frames=3, steps=2)


def test_at_the_start_the_widened_unet_equals_the_stock_one():
    networks = first_networks(replace(NARROW, **backbone_in(fittings.backbone())), 8, 128)
    stock = UNet.from_pretrained(fittings.backbone() / "unet")
    noisy, surround, low = (torch.randn(2, 3, channels, 8, 8) for channels in (4, 5, 8))
    tokens, sigma = torch.randn(2, 49, 16), torch.ones(2)
    given = torch.cat([noisy / 2**0.5, surround[:, :, :4]], dim=2)
    velocity = stock(given, torch.zeros(2), tokens, torch.tensor([ADDED_TIME] * 2)).sample
    torch.testing.assert_close(networks.denoiser(surround, low, tokens)(noisy, sigma), noisy / 2 - velocity / 2**0.5)


def test_the_svd_preset_has_the_published_names_and_shapes():
    networks = unfilled(SVD.settings, 1024, 128, learning=True)
    shapes = {name: tuple(weight.shape) for name, weight in networks.unet.state_dict().items()}
    assert all(weight.is_meta for weight in networks.parameters())
    assert networks.unet.num_parameters() == 1_524_623_082 + 320 * 3 * 3  # SVD's, and the mask's channel
    assert shapes["conv_in.weight"] == (320, 9, 3, 3)
    assert shapes["down_blocks.0.attentions.0.temporal_transformer_blocks.0.attn2.to_k.weight"] == (320, 1024)
    assert shapes["up_blocks.0.resnets.2.spatial_res_block.conv1.weight"] == (1280, 2560, 3, 3)
    assert [len(layer.blocks) for layer in networks.encoder.layers] == [2, 2, 2]


def test_the_svd_preset_is_refused_on_a_cpu_and_on_a_small_card():
    def card(memory):
        return Machine(torch.device("cuda"), memory * GB, 64 * GB, bf16=True)

    with pytest.raises(InputError, match="needs an NVIDIA GPU"):
        sizing.plan_to_run(SVD.settings, Machine(torch.device("cpu"), 500 * GB, 500 * GB))
    with pytest.raises(InputError, match="smaller --size"):
        sizing.plan_to_train(SVD.settings, SVD.recipe, card(24))
    assert sizing.plan_to_train(SVD.settings, SVD.recipe, card(80)).dtype == torch.bfloat16


def test_a_small_svd_in_the_hubs_layout_trains_with_the_products_recogniser_and_swaps(
    tmp_path, monkeypatch, own_cache, portrait
):
    makings.pairs()
    models = shutil.copytree(own_cache / "models", tmp_path / "models")
    (models / "recogniser.onnx").write_bytes(file := fittings.recogniser_file(128))
    shutil.copytree(fittings.backbone(), models / fittings.backbone().name)
    by_name = replace(NARROW, **backbone_in(fittings.backbone()) | {"backbone": SVD.settings.backbone})
    monkeypatch.setitem(presets.PRESETS, "svd", replace(SVD, settings=by_name))
    monkeypatch.setenv("FACEDOUBLE_MODELS", str(models))
    out = fittings.train(tmp_path / "out", preset="svd", steps=1, batch=1).output
    assert Checkpoint.open(out, "hifivfs").read("recogniser")["onnx"].numpy().tobytes() == file

    (models / "recogniser.onnx").unlink()  # the checkpoint has its own
    stock, trained = UNet.from_pretrained(fittings.backbone() / "unet"), Weights(out).load().networks.unet
    assert 0 < (trained.conv_out.weight - stock.conv_out.weight).abs().max() < 2 * SVD.recipe.learning_rate
    report = facedouble.swap(portrait, portrait, tmp_path / "out.png", engine="hifivfs", checkpoint=out)
    assert facedouble.verify(report.output).label


def test_a_folder_that_is_not_svd_is_named(tmp_path):
    with pytest.raises(InputError, match="not SVD in diffusers' layout"):
        fittings.train(tmp_path / "out", backbone=tmp_path)
