"""Passes, holdouts and fields are the same for an engine that reads ahead and has a soft matte."""

import numpy as np
from film.plates import FACE, SIZE, clip, stored
from livingswap import makings
from media.footage import make_image, pictures

import facedouble

makings.skip_without_diffusion()


def test_livingswap_gives_every_pass_of_an_interlaced_plate(tmp_path):
    plate = clip(tmp_path / "a.mkv", pixel_format="gbrp16le", frames=5, tags={"field_order": 2})
    upper = np.zeros((SIZE[1], SIZE[0], 1), np.uint8)
    upper[: SIZE[1] // 2] = 255
    passes = {name: tmp_path / name for name in ("matte", "layer", "stmap")}
    holdout = make_image(tmp_path / "upper.png", upper)
    report = facedouble.swap(
        plate, FACE, engine="livingswap", checkpoint=makings.checkpoint(), holdout=holdout, **passes
    )
    before, after = pictures(plate), pictures(report.output)
    matte, layer, st = map(stored, passes.values())
    changed = (after != before).any(axis=-1)
    assert changed[:, ::2].any() and changed[:, 1::2].any() and not changed[:, : SIZE[1] // 2].any()
    assert matte[changed].min() > 0
    assert np.abs(layer[..., :3] * layer[..., 3:] + before * (1 - layer[..., 3:]) - after).max() < 1e-4
    assert np.abs(st[:, SIZE[1] // 2 + 10, SIZE[0] // 2 + 4, 0] - 0.5).max() < 0.1
