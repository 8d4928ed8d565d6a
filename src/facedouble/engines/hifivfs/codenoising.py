"""Temporal co-denoising (section 5.1) as a stream: at every step, overlapping windows agree on the frames they share.

Each step is a stage that holds one window and hands finished frames to the next. So the result is that of denoising
the whole clip at once, while no more than a window a step is ever held.
"""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import torch


@dataclass(frozen=True)
class Noisy:
    """One frame on its way. Each is channels × h × w."""

    latents: torch.Tensor
    surround: torch.Tensor
    low: torch.Tensor


def co_denoised(
    frames: Iterator[Noisy], step: Callable[[list[Noisy]], torch.Tensor], length: int, overlap: int
) -> Iterator[Noisy]:
    """One step for all frames. `step` gives a window's next latents; `overlap` is at most half of `length`."""
    window, shared = list(itertools.islice(frames, length)), None
    while window:
        moved = step(window)
        if shared is not None:  # a cross-fade, since a window knows least about the frames at its edge
            share = torch.linspace(0, 1, overlap + 2, device=moved.device)[1:-1, None, None, None]
            moved[:overlap] = torch.lerp(shared, moved[:overlap], share)
        fresh = list(itertools.islice(frames, length - overlap))
        done = len(window) - (overlap if fresh else 0)
        yield from (replace(frame, latents=latents) for frame, latents in zip(window, moved[:done], strict=False))
        window, shared = window[done:] + fresh, moved[done:]
