"""What a new run needs before its first step: a recogniser, the faces that f_rid is drawn from, and perhaps a VAE."""

import itertools
from collections.abc import Iterable, Iterator

import numpy as np
import torch

from facedouble.diffusion.checkpoints import Tensors
from facedouble.engines.hifivfs.coders import pixels_of
from facedouble.engines.hifivfs.presets import Settings
from facedouble.engines.hifivfs.recognition import FrozenRecogniser, aligned, alignments
from facedouble.engines.hifivfs.small_coder import SmallCoder
from facedouble.engines.hifivfs.small_recogniser import fit_recogniser
from facedouble.training.footage import Footage
from facedouble.weights import model_path

_MOST_SAMPLES = 256  # are read; each gives two people, the real one and the one put in
_PICTURES = 7  # of each person, to show the small recogniser how one face varies


def first_identities(
    settings: Settings, footage: Iterable[Footage], device: torch.device
) -> tuple[FrozenRecogniser, torch.Tensor, Tensors]:
    """The product's recogniser, and an embedding for each person. Without a backbone it fits one, and a VAE too."""
    people: Iterable[torch.Tensor] = _people(itertools.islice(footage, _MOST_SAMPLES))
    coder: Tensors = {}
    if settings.backbone:
        path = model_path("recogniser")
        recogniser = FrozenRecogniser(path.read_bytes(), path, device)
    else:
        people = torch.stack([faces.half() for faces in people])
        recogniser = FrozenRecogniser(fit_recogniser(people), "The tiny preset", device)
        coder = vars(SmallCoder.fit(people[:, ::3].flatten(0, 1), settings)) if settings.face else {}
    strangers = torch.cat([recogniser(faces[:1].to(device).float()).embedding.cpu() for faces in people])
    return recogniser, strangers, coder


def _people(footage: Iterable[Footage]) -> Iterator[torch.Tensor]:
    for sample in footage:
        numbers = np.linspace(0, len(sample.truth) - 1, _PICTURES).round().astype(int)
        for video in (sample.truth, sample.input):
            faces = aligned(pixels_of(video[numbers], torch.device("cpu")), alignments(sample.pose[numbers]))
            faces[1::2] = faces[1::2].flip(-1)  # a mirror changes the pose and the light's side, and not the person
            yield faces
