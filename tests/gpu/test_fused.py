"""The fused sampler against diffusers' own pass: on the CPU always, and on a GPU where there is one.

These import only the PyTorch side of the project, so benchmarks/gpu.py can run them where nothing else is installed.
"""

import pytest

pytest.importorskip("diffusers")
pytest.importorskip("peft")

import copy
import shutil
from dataclasses import replace

import numpy as np
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from facedouble.diffusion.compiling import compiled
from facedouble.engines.livingswap import networks
from facedouble.engines.livingswap.condition import Coder, Reference
from facedouble.engines.livingswap.cosine_coder import CosineCoder
from facedouble.engines.livingswap.flow import Prompts, velocity_of
from facedouble.engines.livingswap.fused import FusedVace, folded
from facedouble.engines.livingswap.kernels import Kernels, kernels_for
from facedouble.engines.livingswap.model import FusedLivingSwap, LivingSwap
from facedouble.engines.livingswap.presets import PRESETS
from facedouble.engines.livingswap.sizing import worth_compiling

EXACT = 1e-4  # relative error in fp32; the promise is 1e-3
SMALL = {"num_attention_heads": 2, "attention_head_dim": 16, "ffn_dim": 48, "num_layers": 4, "vace_layers": [0, 2]}
SETTINGS = replace(PRESETS["tiny"].settings, transformer=PRESETS["tiny"].settings.transformer | SMALL, shift=3.0)
GPU = pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU"))


@pytest.fixture(params=["cpu", GPU])
def device(request):
    torch.manual_seed(0)
    with torch.no_grad(), torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        yield torch.device(request.param)


def random_transformer(lora=0, **changes):
    """No gain is left at one and no adapter at zero, or leaving them out would go unseen."""
    transformer = networks.WanVACETransformer3DModel(**SETTINGS.transformer | changes)
    networks.add_adapter(transformer, lora)
    for parameter in transformer.parameters():
        parameter += 0.1 * torch.randn_like(parameter)
    return transformer.eval()


def random_prompts(*lengths):
    return Prompts(*(torch.nn.functional.pad(torch.randn(1, n, 8), (0, 0, 0, 24 - n)) for n in lengths))


def inputs(device, shape=(3, 10, 22)):
    """Control, latents and a timestep."""
    return torch.randn(1, 40, *shape).to(device), torch.randn(1, 12, *shape).to(device), torch.tensor([640]).to(device)


def error(ours, theirs):
    ours, theirs = torch.as_tensor(ours), torch.as_tensor(theirs)
    return float((ours - theirs).norm() / theirs.norm())


@pytest.mark.parametrize(
    ("changes", "guidance"),
    [
        ({}, 1),
        ({}, 5),
        ({"levels": [1.0, 0.9, 0.7, 0.4, 0.0]}, 1),
        ({"lora": 4}, 5),
        ({"lora": 4, "levels": [1.0, 0.9, 0.7, 0.4, 0.0]}, 1),
        ({"draft_noise": 0.6, "inpainting": True}, 5),
    ],
    ids=["fine-tune", "guided", "student", "lora", "lora student", "stock"],
)
def test_a_chunk_comes_out_as_by_diffusers_pass(device, changes, guidance):
    settings, random = replace(SETTINGS, guidance=guidance, **changes), np.random.default_rng(0)
    plate, draft = random.integers(256, size=(2, 5, 16, 16, 3), dtype=np.uint8)
    reference = Reference(plate, plate[..., 0], *draft[:3], draft=draft)
    transformer, coder = random_transformer(settings.lora).to(device), Coder(CosineCoder().to(device), device)
    parts = settings, transformer, coder, random_prompts(5, 9)
    theirs = LivingSwap(*parts).complete(reference)
    assert error(FusedLivingSwap(*parts).complete(reference) - theirs.mean(), theirs - theirs.mean()) < EXACT


@pytest.mark.parametrize("lengths", [(5, 9), (9, 5), (24, 3), (0, 0), (23, 1)])
@pytest.mark.parametrize("changes", [{}, {"cross_attn_norm": False, "vace_layers": [0, 1, 3]}])
def test_any_padding_folds_exactly_with_either_kernels(device, lengths, changes):
    transformer, prompts = random_transformer(**changes).to(device), random_prompts(*lengths)
    control, *given = inputs(device, (3, 10, 38))  # more tokens than oneDNN's attention takes at once
    theirs = velocity_of(transformer, control, prompts, 5)(*given)
    assert len(folded(prompts)[0].tokens) == min(max(lengths) + 1, 24)
    for kernels in (Kernels(), kernels_for(device, torch.float32)):
        assert error(FusedVace(transformer, folded(prompts), kernels).velocity(control, 5)(*given), theirs) < EXACT


def test_guidance_costs_under_two_passes_and_nothing_between_equal_prompts(device):
    transformer, differing, (control, *given) = random_transformer().to(device), random_prompts(5, 9), inputs(device)

    def flops(prompts, guidance):
        velocity = FusedVace(transformer, folded(prompts), Kernels()).velocity(control, guidance)
        with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
            velocity(*given)
        return counter.get_total_flops()

    equal = Prompts(differing.negative, differing.negative.clone())
    assert flops(equal, 5) == flops(differing, 1)
    assert 1.5 < flops(differing, 5) / flops(differing, 1) < 1.8  # two of six self-attentions are shared


@pytest.mark.parametrize("offloaded", [False, True])
def test_bf16_is_as_near_to_fp32_as_diffusers_own(device, offloaded):
    exact, prompts, (control, *given) = random_transformer().to(device), random_prompts(5, 9), inputs(device)
    rounded = copy.deepcopy(exact)
    for name, parameter in rounded.named_parameters():
        parameter.data = parameter.to(networks.precision_of(name, torch.bfloat16))
    truth = velocity_of(exact, control, prompts, 5)(*given)
    theirs = velocity_of(rounded, control.bfloat16(), prompts, 5)(*given)
    fused = FusedVace(rounded.cpu() if offloaded else rounded, folded(prompts), kernels_for(device, torch.bfloat16))
    assert error(fused.velocity(control, 5)(*given), truth) < 1.5 * error(theirs, truth)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("g++"), reason="compiling needs g++")
def test_compiled_blocks_give_the_same_at_any_length(device, caplog):
    transformer, prompts = random_transformer().to(device), random_prompts(5, 9)
    fused = FusedVace(transformer, folded(prompts), Kernels(), compiling=True)
    with caplog.at_level("INFO", "facedouble"):
        for frames in (3, 2, 4):
            control, *given = inputs(device, (frames, 10, 22))
            theirs = velocity_of(transformer, control, prompts, 5)(*given)
            assert error(fused.velocity(control, 5)(*given), theirs) < EXACT
    assert "without compiling" not in caplog.text


def test_a_compiler_that_fails_costs_one_try_and_hides_no_fault(monkeypatch):
    tries = []

    def broken(*given):
        tries.append(given)
        raise RuntimeError("no C compiler")

    monkeypatch.setattr(torch, "compile", lambda *_, **__: broken)
    inverse = compiled(lambda number: 1 / number)
    assert (inverse(2), inverse(4), tries) == (0.5, 0.25, [(2,)])
    with pytest.raises(ZeroDivisionError):
        compiled(lambda number: 1 / number)(0)


def test_only_long_sampling_on_a_gpu_is_compiled():
    settings = PRESETS["1.3b"].settings
    transformer, gpu = networks.unfilled(settings), torch.device("cuda")
    assert worth_compiling(settings, transformer, gpu)
    assert not worth_compiling(replace(settings, steps=4), transformer, gpu)
    assert not worth_compiling(settings, transformer, torch.device("cpu"))
