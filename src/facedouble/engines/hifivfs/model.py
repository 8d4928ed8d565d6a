"""HiFiVFS on a stream of squares."""

import collections
import functools
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from facedouble.diffusion.checkpoints import CHECKPOINT, Checkpoint, Tensors
from facedouble.diffusion.euler import euler
from facedouble.diffusion.hardware import Machine
from facedouble.engines.hifivfs.codenoising import Noisy, co_denoised
from facedouble.engines.hifivfs.coders import Coder, open_coder, pixels_of, surround_of
from facedouble.engines.hifivfs.edm import noise_levels
from facedouble.engines.hifivfs.framing import Framing
from facedouble.engines.hifivfs.networks import Networks, trained_networks
from facedouble.engines.hifivfs.presets import NAME, Settings
from facedouble.engines.hifivfs.recognition import FrozenRecogniser, Identity, aligned, alignments
from facedouble.engines.hifivfs.sizing import DECODED, plan_to_run
from facedouble.engines.hifivfs.small_coder import SmallCoder
from facedouble.errors import FacedoubleError, InputError

Square = tuple[np.ndarray, np.ndarray, np.ndarray]  # uint8: the plate, its mask, and its picture from `draw_pose`


@dataclass(frozen=True, eq=False)
class HiFiVFS:
    settings: Settings
    networks: Networks
    coder: Coder
    recogniser: FrozenRecogniser
    device: torch.device

    def identity_in(self, square: np.ndarray, pose: np.ndarray) -> Identity:
        """Of the face in a square, given its picture from `draw_pose`."""
        return self.recogniser(aligned(pixels_of(square[None], self.device), alignments(pose[None])))

    def framing(self, poses: np.ndarray) -> Framing:
        return Framing.of(poses, self.settings.face, self.device)

    def attribute_input(self, pixels: torch.Tensor) -> torch.Tensor:
        return self.coder.encode(pixels) if self.settings.latent_attributes else pixels

    @torch.no_grad()
    def swap(
        self, squares: Iterable[Square], identity: Identity, seed: int = 0, frame_mask: float = 1
    ) -> Iterator[np.ndarray]:
        """For each square, the plate with that identity: float32 RGB from 0 to 1. It reads ahead.

        `seed` is the first square's, and each after it takes the next.
        """
        settings, levels, tokens = self.settings, noise_levels(self.settings), self.networks.tokens(identity)
        # On the CPU, so that a seed means the same on every device.
        generators = (torch.Generator().manual_seed(own) for own in itertools.count(seed))
        waiting: collections.deque[tuple[np.ndarray, Framing]] = collections.deque()

        def start(plate: np.ndarray, mask: np.ndarray, pose: np.ndarray) -> Noisy:
            waiting.append((plate, framing := self.framing(pose[None])))
            pixels, hole = framing.pixels(plate[None]), framing.hole(mask[None])
            return self._start(pixels, hole, levels[0], next(generators), frame_mask)

        frames: Iterator[Noisy] = itertools.starmap(start, squares)
        for pair in itertools.pairwise(levels):
            step = functools.partial(self._step, tokens, torch.tensor(pair, device=self.device)[:, None])
            frames = co_denoised(frames, step, settings.frames, settings.shared_frames)
        while latents := [frame.latents for frame in itertools.islice(frames, DECODED)]:
            pixels = self.coder.decode(torch.stack(latents), len(latents))
            if not pixels.isfinite().all():
                raise FacedoubleError("The model gave numbers that are not finite. Train it again.")
            for made in pixels.split(1):
                plate, framing = waiting.popleft()
                square = (framing.laid_on(made, plate[None])[0].clamp(-1, 1) + 1) / 2
                yield square.permute(1, 2, 0).contiguous().cpu().numpy()

    def _start(
        self, pixels: torch.Tensor, hole: torch.Tensor, sigma: float, generator: torch.Generator, frame_mask: float
    ) -> Noisy:
        surround = surround_of(pixels, hole, self.coder)[0]
        low = self.networks.encoder.low(self.attribute_input(pixels).to(self.networks.injection.weight))[0]
        noise = torch.randn(surround[:-1].shape, generator=generator).to(self.device)
        return Noisy(noise * (sigma**2 + 1) ** 0.5, surround, low * frame_mask)

    def _step(self, tokens: torch.Tensor, levels: torch.Tensor, window: list[Noisy]) -> torch.Tensor:
        columns = zip(*(vars(frame).values() for frame in window), strict=True)
        latents, surround, low = (torch.stack(column)[None] for column in columns)
        return euler(self.networks.denoiser(surround, low, tokens, self.settings.guidance), latents, levels)[0]


def recogniser_in(checkpoint: Checkpoint, device: torch.device) -> FrozenRecogniser:
    """A checkpoint carries the very file that it was trained with, since another's features would mean nothing."""
    file = checkpoint.read("recogniser", ["onnx"])["onnx"].numpy().tobytes()
    try:
        return FrozenRecogniser(file, checkpoint.folder, device)
    except InputError as error:
        raise CHECKPOINT.damaged(checkpoint.file("recogniser")) from error


def coder_in(checkpoint: Checkpoint) -> Tensors:
    """The tiny preset's own VAE, if it has one."""
    return checkpoint.read("coder", SmallCoder.__annotations__) if checkpoint.settings.get("face") else {}


class Weights:
    """A checkpoint. Opening checks the hardware only."""

    def __init__(self, path: Path) -> None:
        self._checkpoint = Checkpoint.open(path, NAME)
        self.settings = self._checkpoint.settings_as(Settings)
        self._plan = plan_to_run(self.settings, Machine.here())

    def load(self) -> HiFiVFS:
        device, recogniser = self._plan.device, recogniser_in(self._checkpoint, self._plan.device)
        networks = trained_networks(self._checkpoint, recogniser.channels, recogniser.width)
        networks.to(device, self._plan.dtype).eval()
        coder = open_coder(self.settings, device, coder_in(self._checkpoint))
        return HiFiVFS(self.settings, networks, coder, recogniser, device)
