"""An engine that draws each frame from its neighbours goes on without a seam too."""

from livingswap import makings

makings.skip_without_diffusion()
# ruff: noqa: E402

import numpy as np
import pytest
from hifivfs import fittings
from long.stopping import Counter, PlugPulledError, stop_at
from media.footage import pictures

import facedouble
from facedouble.jobs.rendering import segments

import scenes

FRAMES, KEPT = 40, 26


@pytest.mark.parametrize(("engine", "maker"), [("livingswap", makings), ("hifivfs", fittings)])
def test_a_resumed_job_has_the_pictures_of_an_unbroken_one(engine, maker, tmp_path, monkeypatch):
    monkeypatch.setattr(segments, "SLOW_FRAMES", KEPT // 2)
    plate = scenes.write_clip(tmp_path / "a.mp4", makings.acting(1, FRAMES))
    job = {"face": "synthetic:3", "engine": engine, "checkpoint": maker.checkpoint(), "lossless": True}
    unbroken = facedouble.swap(plate, output=tmp_path / "unbroken.mkv", **job)
    with pytest.raises(PlugPulledError):
        facedouble.swap(plate, output=tmp_path / "broken.mkv", progress=stop_at(KEPT + 2), **job)
    broken = facedouble.swap(plate, output=tmp_path / "broken.mkv", progress=(counter := Counter()), **job)

    assert counter.rendered == FRAMES - KEPT
    apart = np.abs(pictures(broken.output) - pictures(unbroken.output))[:, 70:130, 66:126].mean(axis=(1, 2, 3)) * 255
    assert apart.max() < 0.1
