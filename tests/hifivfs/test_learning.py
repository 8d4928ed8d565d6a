from livingswap import makings

makings.skip_without_diffusion()
# ruff: noqa: E402

import subprocess
import sys
from dataclasses import replace

import pytest
import torch
from hifivfs import fittings

from facedouble import InputError
from facedouble.diffusion.checkpoints import Checkpoint
from facedouble.engines.hifivfs.learner import ABLATIONS
from facedouble.engines.hifivfs.model import Weights
from facedouble.engines.hifivfs.networks import first_networks
from facedouble.engines.hifivfs.objective import Draws, Objective
from facedouble.engines.hifivfs.presets import PRESETS
from facedouble.engines.hifivfs.recognition import FrozenRecogniser
from facedouble.engines.hifivfs.small_coder import SmallCoder

TINY, CPU = PRESETS["tiny"].settings, torch.device("cpu")


def draws_at(step, clips):
    generators = [torch.Generator().manual_seed(seed) for seed in range(clips)]
    return Draws.of(torch.zeros(clips, 4, 40, 7, 7), generators, torch.randn(5, 512), TINY, step)


@pytest.mark.parametrize(("warm", "paired"), [(False, False), (True, False), (True, True)])
def test_each_loss_reaches_exactly_its_own_networks(warm, paired):
    """The paper's way, and the tiny preset's."""
    torch.manual_seed(0)
    settings = TINY if paired else replace(TINY, face=None, paired=False)
    networks = first_networks(settings, 8, 512)
    for weight in networks.parameters():  # away from the zeros that they start at
        weight.data += torch.randn_like(weight) / 50
    shapes = {"clean": (4, 40, 7, 7), "surround": (4, 41, 7, 7), "detail": (8, 7, 7), "embedding": (512,)}
    shapes["swap"] = shapes["clean"]
    batch = {name: torch.randn(2, *shape) for name, shape in shapes.items()}
    batch["alignment"] = torch.eye(2, 3).expand(2, 4, 2, 3)
    draws = replace(draws_at(TINY.warm_up + warm, 2), same=torch.tensor([0.0, 1.0]), identified=torch.ones(2))
    coder = SmallCoder.fit(torch.randn(9, 3, 70, 70) / 4, TINY)
    objective = Objective(settings, coder, FrozenRecogniser(fittings.recogniser_file(512), "", CPU))

    def reached(term):
        networks.zero_grad()
        term.backward(retain_graph=True)
        return {name.split(".")[0] for name, w in networks.named_parameters() if w.grad is not None and w.grad.any()}

    denoiser = {"unet", "tokenizer"} | ({"encoder", "injection"} if warm else set()) | ({"small"} if paired else set())
    terms = objective.terms(networks, batch, draws)
    assert {name: reached(term) for name, term in terms.items()} == {
        **dict.fromkeys(["denoising", "identity"], denoiser),
        **{name: {"encoder", "decoder"} for name in ("attribute", "reconstruction", "triplet", "adversarial")},
        **{name: {"discriminator"} for name in ("discriminator", "r1")},
    }
    networks.zero_grad()
    sum(terms.values()).backward()
    assert all(weight.grad is not None for weight in networks.parameters())  # which data parallelism insists on


def test_the_frame_mask_opens_after_warm_up_and_half_the_clips_keep_their_identity():
    assert not draws_at(TINY.warm_up, 20).frame_mask.any()
    draws = draws_at(TINY.warm_up + 1, 400)
    assert draws.frame_mask.mean().item() == pytest.approx(0.9, abs=0.03)
    assert draws.same.mean().item() == pytest.approx(0.5, abs=0.07)


def test_the_four_ablations_train_and_load(tmp_path):
    fittings.train(tmp_path, ablate=list(ABLATIONS), steps=1)
    model, weights = Weights(tmp_path).load(), Checkpoint.open(tmp_path, "hifivfs").read("weights")
    assert weights["encoder.stem.weight"].shape[1:] == (3, 10, 10) and not model.settings.triplet
    assert not any(name.startswith("discriminator") for name in weights)
    for one, tokens in ((model, 1), (Weights(fittings.checkpoint()).load(), 49)):
        assert one.networks.tokens(one.recogniser(torch.zeros(1, 3, 112, 112))).shape == (1, tokens, 32)


def test_a_run_resumes_exactly(tmp_path):
    def stop(stage, step, steps):
        if step == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fittings.train(tmp_path, save_every=2, progress=stop)
    resumed, whole = (
        Checkpoint.open(out, "hifivfs") for out in (fittings.train(tmp_path).output, fittings.checkpoint())
    )
    torch.testing.assert_close(resumed.read("weights"), whole.read("weights"), rtol=0, atol=0)


def test_the_pytorch_side_imports_without_the_media_and_tracking_libraries():
    heavy = {"av", "numba", "ai_edge_litert", "facedouble.media", "facedouble.tracking"}
    code = f"import sys, facedouble.engines.hifivfs.learner; assert not {heavy} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"preset": "14b"}, "svd, tiny"),
        ({"ablate": ["inpainting"]}, "no-latent, id-plus, no-adversarial, no-detailed-identity"),
        ({"lora": 4}, "LivingSwap only"),
        ({"size": 40}, "multiple of 16"),
        ({"frames": 1}, "2 or more"),
        ({"distil": True}, "--start-from"),
    ],
)
def test_bad_options_are_named_and_leave_nothing(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        fittings.train(tmp_path / "out", **options)
    assert not list(tmp_path.iterdir())
