from livingswap import makings

makings.skip_without_diffusion()
# ruff: noqa: E402

import math

import pytest
import torch
from diffusers import EulerDiscreteScheduler
from torch import tensor

from facedouble.diffusion.euler import euler
from facedouble.engines.hifivfs import edm, losses
from facedouble.engines.hifivfs.presets import PRESETS


def near(value):
    return pytest.approx(value, rel=1e-5)


def test_equation_1():
    # At σ = 3/4: c_in = 4/5, c_skip = 16/25 and c_out = −3/5.
    denoise = edm.preconditioned(lambda scaled, c_noise: scaled + c_noise)
    assert denoise(tensor([5.0]), tensor([0.75])).item() == near(3.2 - 0.6 * (4 + math.log(0.75) / 4))


def test_the_tiny_presets_equation_1():
    # At σ = 1, two frames lie 2 ± 1 from the mean. They keep (2 + 1) / (2 + 1 + 1) of the 2, and half of the ± 1.
    denoise = edm.about_a_mean(lambda scaled, _: (torch.full_like(scaled, 10), tensor(1.0), tensor(1.0)))
    assert denoise(tensor([[13.0, 11.0]]), tensor([1.0])).tolist() == [near([12, 11])]


def test_equation_2():
    denoised = tensor([[1.0, 3.0], [2.0, 2.0]])
    assert edm.denoising_loss(denoised, torch.zeros(2, 2), tensor([1.0, 0.5])).item() == near((2 * 5 + 5 * 4) / 2)


def test_equations_3_and_4():
    made = tensor([[1.0, 3.0], [10.0, 10.0]])
    assert losses.attribute_loss(made[0], torch.zeros(2)).item() == near(2.5)
    assert losses.reconstruction_loss(made, torch.zeros(2, 2), tensor([1.0, 0.0])).item() == near(2.5 / 2)


def test_equations_5_and_7_and_the_id_plus_ablation():
    made, own, asked = tensor([[[4.0, 3.0], [0.0, 2.0]]]), tensor([[1.0, 0.0]]), tensor([[0.0, 1.0]])
    assert losses.triplet_loss(made, own, asked, tensor([0.0])).item() == near((0.8 - 0.6 + 0.4 + 0) / 2)
    assert losses.plain_identity_loss(made, own, asked, tensor([0.0])).item() == near((0.4 + 0) / 2)
    assert losses.triplet_loss(made, own, own, tensor([1.0])) == 0
    assert losses.identity_loss(made, own).item() == near((0.2 + 1) / 2)


def test_the_adversarial_losses():
    odds = tensor([3.0]).log()
    assert losses.adversarial_loss(odds).item() == near(math.log(4 / 3))
    assert losses.discriminator_loss(odds, odds).item() == near(math.log(4 / 3) + math.log(4))
    real = torch.ones(3, 2, requires_grad=True)
    assert losses.r1_penalty(real @ tensor([[3.0], [4.0]]), real).item() == near(12.5)


def test_equations_6_and_8():
    attributes = losses.attribute_terms({"adversarial": 1, "attribute": 2, "triplet": 3, "reconstruction": 4})
    assert sum(losses.overall_terms(5, attributes, 6).values()) == near(5 + (1 + 20 + 3 + 40) + 0.6)


def test_guidance_of_2_doubles_what_the_identity_adds():
    assert edm.guided(lambda x, _: x + 3, lambda x, _: x + 1, 2)(tensor(0.0), None) == 5


def test_the_sampler_is_that_of_svds_own_scheduler():
    def network(scaled, c_noise):
        return torch.sin(scaled + c_noise)

    stock = EulerDiscreteScheduler(
        prediction_type="v_prediction", use_karras_sigmas=True, sigma_min=0.002, sigma_max=700,
        timestep_type="continuous", timestep_spacing="leading",
    )  # fmt: skip
    stock.set_timesteps(25)
    start = latents = torch.linspace(-2, 2, 9)[None] * stock.init_noise_sigma
    for time in stock.timesteps:
        latents = stock.step(network(stock.scale_model_input(latents, time), time), time, latents).prev_sample
    levels = tensor(edm.noise_levels(PRESETS["svd"].settings))[:, None]
    torch.testing.assert_close(euler(edm.preconditioned(network), start, levels), latents, atol=1e-4, rtol=1e-4)
