from livingswap import makings

makings.skip_without_diffusion()
# ruff: noqa: E402

from dataclasses import replace

import numpy as np
import pytest
import torch

from facedouble.engines.livingswap import flow, networks
from facedouble.engines.livingswap.condition import Coder, condition_for
from facedouble.engines.livingswap.cosine_coder import CosineCoder
from facedouble.engines.livingswap.model import LivingSwap
from facedouble.engines.livingswap.presets import PRESETS

SETTINGS = replace(PRESETS["tiny"].settings, identity=True)
CODER = Coder(CosineCoder(), torch.device("cpu"))
GIVEN = makings.reference()


def encoded(frames):
    return CODER.encode(CODER.pixels(frames))


def parts(reference=GIVEN, **changes):
    """Inactive latents, reactive latents and mask."""
    return condition_for(reference, replace(SETTINGS, **changes), CODER).control.split([12, 12, 16], dim=1)


def test_the_order_is_identity_start_plate_end_and_the_plate_is_not_masked():
    inactive, reactive, mask = parts()
    wanted = [encoded(frames) for frames in (GIVEN.identity[None], GIVEN.start[None], GIVEN.plate, GIVEN.end[None])]
    torch.testing.assert_close(inactive + reactive, torch.cat(wanted, dim=2))  # this coder is linear
    assert mask.amax(dim=(0, 1, 3, 4)).tolist() == [0, 0, 1, 1, 1, 0]


def test_the_papers_chunk_has_24_latent_frames():
    assert parts(makings.reference(frames=81))[0].shape[2] == 1 + 1 + 21 + 1


def test_each_ablation_takes_away_its_own_part():
    whole = parts()[0]
    assert torch.equal(parts(identity=False)[0], whole[:, :, 1:])
    assert torch.equal(parts(keyframes=False)[0], whole[:, :, [0, 2, 3, 4]])
    other_face = replace(GIVEN, plate=np.where(GIVEN.mask[..., None], 255 - GIVEN.plate, GIVEN.plate))
    assert all(map(torch.equal, parts(other_face, inpainting=True), parts(inpainting=True)))
    assert not torch.equal(parts(other_face)[1], parts()[1])
    assert torch.equal(parts(replace(other_face, pose=GIVEN.plate), inpainting=True)[1], parts()[1])


def test_only_the_keyframes_turn_gray():
    gray, colour = parts(grayscale=True)[0], parts()[0]
    luminance = np.dstack([GIVEN.end @ np.float32([0.299, 0.587, 0.114])] * 3)
    torch.testing.assert_close(gray[:, :, -1:], encoded(luminance[None]), atol=1e-4, rtol=0)
    assert [torch.equal(*both) for both in zip(gray.unbind(2), colour.unbind(2), strict=True)] == [1, 0, 1, 1, 1, 0]


def test_frames_that_the_vae_would_drop_are_an_error():
    with pytest.raises(ValueError, match=r"4k \+ 1"):
        encoded(GIVEN.plate[:8])


def test_the_loss_is_the_velocitys_error_on_the_plate_alone():
    clean, noise = torch.tensor([5.0, 2, 4]).view(1, 1, 3, 1, 1), torch.tensor([9.0, -2, 0]).view(1, 1, 3, 1, 1)
    on_plate = torch.tensor([False, True, True]).view(1, 1, 3, 1, 1)
    # At σ = 1/4 the noisy latents are 1 and 3, so this answers 251 and 253 where the velocity is −4.
    loss = flow.flow_loss(lambda noisy, timestep: noisy + timestep, clean, noise, torch.tensor([0.25]), on_plate)
    assert loss == (255**2 + 257**2) / 2


def test_the_sampler_follows_the_path_that_training_shows():
    settings, seen = replace(PRESETS["14b"].settings, steps=6), []
    condition = condition_for(GIVEN, settings, CODER)
    truth = encoded(makings.reference(seed=1).plate)
    clean, noise = condition.around(truth), torch.randn(condition.pictures.shape)

    def right_on_the_plate_alone(latents, timestep):
        seen.append((latents - torch.lerp(clean, noise, timestep / 1000)).abs().max())
        return torch.where(condition.on_plate, noise - clean, 99)

    torch.testing.assert_close(
        flow.sample(right_on_the_plate_alone, condition, noise, settings), truth, atol=1e-3, rtol=0
    )
    assert len(seen) == 6 and max(seen) < 0.02


def test_untrained_tiny_returns_its_input():
    model = LivingSwap(
        SETTINGS, networks.first_transformer(SETTINGS, torch.float32), CODER, flow.Prompts(*torch.zeros(2, 1, 1, 8))
    )
    assert np.abs(model.complete(GIVEN) - CODER.decode(encoded(GIVEN.plate))).mean() < 1 / 255
