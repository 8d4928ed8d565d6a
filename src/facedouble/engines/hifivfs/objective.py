"""One training pass, as in figure 3: attribute learning remakes the clip, and the UNet denoises with its features."""

from dataclasses import dataclass
from typing import Self

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from facedouble.diffusion.checkpoints import Tensors
from facedouble.diffusion.euler import per_example
from facedouble.engines.hifivfs import edm, losses
from facedouble.engines.hifivfs.coders import Coder
from facedouble.engines.hifivfs.networks import Networks
from facedouble.engines.hifivfs.presets import Settings
from facedouble.engines.hifivfs.recognition import FrozenRecogniser, Identity, aligned

_SAME = 0.5  # of clips are remade with their own identity (section 4.2)
_DROPPED = 0.1  # of frames lose f_low, and of clips their identity; the paper gives no rate, and this is the usual one


@dataclass(frozen=True)
class Draws:
    """All that is random in a pass, with a row for each clip."""

    noise: torch.Tensor
    sigma: torch.Tensor
    same: torch.Tensor  # 1 where f_rid is the clip's own identity
    stranger: torch.Tensor  # the embedding that it is otherwise
    frame_mask: torch.Tensor  # M_f
    identified: torch.Tensor  # 0 where the tokens are dropped, which is what guidance needs
    judged: torch.Tensor  # the frames for the recogniser and the discriminator

    @classmethod
    def of(
        cls,
        clean: torch.Tensor,
        generators: list[torch.Generator],
        strangers: torch.Tensor,
        settings: Settings,
        step: int,
    ) -> Self:
        def row(one: torch.Generator) -> tuple[torch.Tensor, ...]:
            return (
                torch.randn(clean.shape[1:], generator=one),
                torch.normal(*settings.log_sigma, (), generator=one).exp(),
                (torch.rand((), generator=one) < _SAME).float(),
                strangers[torch.randint(len(strangers), (), generator=one)],
                _frame_mask(clean.shape[1], one) * (step > settings.warm_up),
                (torch.rand((), generator=one) > _DROPPED).float(),
                torch.randperm(clean.shape[1], generator=one)[: settings.judged_frames],
            )

        return cls(*(torch.stack(column).to(clean.device) for column in zip(*map(row, generators), strict=True)))

    def noised(self, clean: torch.Tensor, sigma: torch.Tensor) -> torch.Tensor:
        return clean + per_example(sigma.to(clean), clean) * self.noise

    def judged_of(self, clips: torch.Tensor) -> torch.Tensor:
        """The judged frames of all clips, in one row."""
        return clips[torch.arange(len(clips))[:, None], self.judged].flatten(0, 1)


def _frame_mask(frames: int, generator: torch.Generator) -> torch.Tensor:
    """Half of the drops take a whole clip, or the UNet would only ever borrow from the frames beside the gap."""
    kept = torch.rand(frames + 1, generator=generator) > _DROPPED / 2
    return (kept[1:] & kept[0]).float()


@dataclass(frozen=True)
class Objective:
    settings: Settings
    coder: Coder
    recogniser: FrozenRecogniser

    def terms(self, networks: Networks, batch: Tensors, draws: Draws) -> Tensors:
        """Equation 8's terms, and the discriminator's own. Each reaches only the networks that should lower it."""
        clean = batch["clean"]
        video = clean if self.settings.latent_attributes else batch["plate"]
        attributes, critic, changed = self._attribute_learning(networks, video, batch, draws)
        low = networks.encoder.low(changed.flatten(0, 1)).unflatten(0, clean.shape[:2])
        tokens = networks.tokens(Identity(batch["detail"], batch["embedding"])) * draws.identified[:, None, None]
        denoise = networks.denoiser(batch["surround"], low * draws.frame_mask[..., None, None, None], tokens)
        denoised = denoise(draws.noised(clean, draws.sigma), draws.sigma)
        shown = self._embeddings(self.coder.decode(draws.judged_of(denoised)), batch, draws)
        return critic | losses.overall_terms(
            edm.denoising_loss(denoised, clean, draws.sigma),
            losses.attribute_terms(attributes),
            losses.identity_loss(shown, batch["embedding"]),
        )

    def _attribute_learning(
        self, networks: Networks, video: torch.Tensor, batch: Tensors, draws: Draws
    ) -> tuple[Tensors, Tensors, torch.Tensor]:
        """Section 4.2: the losses of equations 3 to 6, the discriminator's, and the clip under another identity.

        f_low must come from that clip, or the UNet would copy the actor.
        """
        paired, own = self.settings.paired, batch["embedding"]
        real = draws.judged_of(video)
        if paired:  # the UNet will not see what the decoder makes, so the judged frames are enough
            video = real.unflatten(0, draws.judged.shape)
        clips, asked = video.shape[:2], torch.lerp(draws.stranger, own, draws.same[:, None])
        _, features = networks.encoder(video.flatten(0, 1))
        remade = networks.decoder(features, asked.repeat_interleave(clips[1], dim=0)).float().unflatten(0, clips)
        _, features_again = networks.encoder(remade.flatten(0, 1))
        judged = remade.flatten(0, 1) if paired else draws.judged_of(remade)
        made = self._embeddings(self.coder.decode(judged) if self.settings.latent_attributes else judged, batch, draws)
        identity_loss = losses.triplet_loss if self.settings.triplet else losses.plain_identity_loss
        terms = {
            "attribute": losses.attribute_loss(features, features_again),
            "reconstruction": losses.reconstruction_loss(remade, video, draws.same),
            "triplet": identity_loss(made, own, asked, draws.same),
        }
        critic: Tensors = {}
        if self.settings.adversarial:
            terms["adversarial"], critic = _contest(networks, real, judged)
        # Detached, or the decoder would learn to help the UNet.
        return terms, critic, batch["swap"] if paired else remade.detach()

    def _embeddings(self, judged: torch.Tensor, batch: Tensors, draws: Draws) -> torch.Tensor:
        faces = aligned(judged.clamp(-1, 1), draws.judged_of(batch["alignment"]))
        return self.recogniser(faces).embedding.unflatten(0, draws.judged.shape)


def _contest(networks: Networks, real: torch.Tensor, fake: torch.Tensor) -> tuple[torch.Tensor, Tensors]:
    """Both sides' losses in one pass, each with the other side held still, so that one optimiser serves both."""
    discriminator, real = networks.discriminator, real.detach().requires_grad_()
    still = {name: parameter.detach() for name, parameter in discriminator.named_parameters()}
    fooling = losses.adversarial_loss(torch.func.functional_call(discriminator, still, fake))
    with sdpa_kernel(SDPBackend.MATH):  # R1 needs second derivatives, which the fused kernels lack
        real_logits, fake_logits = discriminator(torch.cat([real, fake.detach()])).chunk(2)
    judging = losses.discriminator_loss(real_logits, fake_logits)
    return fooling, {"discriminator": judging, "r1": losses.r1_penalty(real_logits, real)}
