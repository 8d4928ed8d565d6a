from livingswap import makings

makings.skip_without_diffusion()
# ruff: noqa: E402

import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from hifivfs import fittings

from facedouble.diffusion.checkpoints import Checkpoint
from facedouble.engines.hifivfs import presets
from facedouble.engines.hifivfs.coders import pixels_of
from facedouble.engines.hifivfs.framing import Framing
from facedouble.engines.hifivfs.model import Weights
from facedouble.engines.hifivfs.small_coder import SmallCoder

TINY, CPU = presets.PRESETS["tiny"], torch.device("cpu")


def test_with_all_of_its_components_the_small_vae_loses_nothing():
    faces = torch.randn(30, 3, 28, 28, generator=torch.Generator().manual_seed(0))
    coder = SmallCoder.fit(faces, replace(TINY.settings, face=28, stride=4, unet={"out_channels": 48}))
    torch.testing.assert_close(coder.decode(coder.encode(faces)), faces, atol=1e-4, rtol=0)


@pytest.mark.parametrize("roll", [0, 0.5, -2])
def test_an_aligned_face_is_laid_back_where_it_was_cut(roll):
    turn = 0.6 * np.exp(1j * roll)
    framing = Framing(torch.tensor([[[turn.real, -turn.imag, 0.1], [turn.imag, turn.real, -0.05]]]).float(), 70, CPU)
    rows, columns = np.mgrid[:96, :96]
    squares = np.dstack([2 * rows, 2 * columns, rows + columns]).astype(np.uint8)[None]
    face, plate = framing.pixels(squares), pixels_of(squares, CPU)
    assert (framing.laid_on(face, squares) - plate).abs().max() < 0.01  # a pixel's shift would be 0.016
    change = framing.laid_on(face + 1, squares) - plate
    assert change[0, 0, 46, 53].item() == pytest.approx(1, abs=0.01) and not change[..., :4, :].any()


def test_a_checkpoint_from_before_the_aligned_face_loads_and_resumes(tmp_path, monkeypatch):
    unet = TINY.settings.unet | {
        "in_channels": 48,
        "out_channels": 24,
        "down_block_types": ["DownBlockSpatioTemporal"] * 2,
        "up_block_types": ["UpBlockSpatioTemporal", "CrossAttnUpBlockSpatioTemporal"],
    }
    earlier = replace(TINY.settings, unet=unet, stride=8, steps=2, attribute_widths=(32,) * 3, face=None, paired=False)
    monkeypatch.setitem(presets.PRESETS, "tiny", replace(TINY, settings=earlier))
    fittings.train(tmp_path, steps=1)
    record = json.loads((file := tmp_path / "checkpoint.json").read_text())
    del record["settings"]["face"], record["settings"]["paired"]
    file.write_text(json.dumps(record))
    checkpoint = Checkpoint.open(tmp_path, "hifivfs")
    assert not checkpoint.file("coder").exists()
    assert checkpoint.read("weights")["unet.conv_out.weight"].shape == (24, 64, 3, 3)
    assert Weights(tmp_path).load().settings.face is None
    assert fittings.train(tmp_path, steps=2).steps == 2
