"""The examples of each step. They follow from the seed and the step alone, so resuming needs no random state."""

import contextlib
import functools
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from torch.utils.data import default_collate

from facedouble.datasets.layout import Sample
from facedouble.diffusion.checkpoints import Tensors, write_tensors
from facedouble.diffusion.recipe import Recipe
from facedouble.training.footage import excerpt_of, read_footage
from facedouble.training.learner import Learner

_ORDER, _EXCERPT, _NOISE = range(3)  # keep the seed's uses apart


class Examples:
    def __init__(self, data: Path, samples: list[Sample], learner: Learner, recipe: Recipe, cache: Path) -> None:
        self._data, self._samples, self._learner, self._recipe, self._cache = data, samples, learner, recipe, cache
        self._count = len(samples) * recipe.excerpts

    def batch(self, places: range, device: torch.device) -> tuple[Tensors, list[torch.Generator]]:
        """The examples at these places of the whole run, and a generator for each."""
        examples, generators = [], []
        for place in places:
            epoch, index = divmod(place, self._count)
            sample, excerpt = divmod(_order(self._recipe.seed, epoch, self._count)[index], self._recipe.excerpts)
            examples.append(self._example(sample, excerpt))
            seed = np.random.default_rng([self._recipe.seed, _NOISE, place]).integers(2**63)
            generators.append(torch.Generator().manual_seed(int(seed)))
        return {name: stack.to(device).float() for name, stack in default_collate(examples).items()}, generators

    def _example(self, sample: int, excerpt: int) -> Tensors:
        if not self._recipe.cache_latents:
            return {name: stack[0] for name, stack in self._encode(sample, [excerpt]).items()}
        file = self._cache / f"{self._samples[sample].name}.safetensors"
        with contextlib.suppress(OSError, SafetensorError), safe_open(file, "pt") as cached:
            return {name: cached.get_slice(name)[excerpt] for name in cached.keys()}  # noqa: SIM118, as it is no dict
        write_tensors(file, encoded := self._encode(sample, list(range(self._recipe.excerpts))))
        return {name: stack[excerpt] for name, stack in encoded.items()}

    def _encode(self, sample: int, excerpts: list[int]) -> Tensors:
        """In half precision whether it is cached or not, so that the cache changes no result."""
        learner, recipe = self._learner, self._recipe
        footage = read_footage(self._data, self._samples[sample], learner.size)
        randoms = (np.random.default_rng([recipe.seed, _EXCERPT, sample, excerpt]) for excerpt in excerpts)
        encoded = [learner.encode(excerpt_of(footage, learner.frames, random, recipe.varied)) for random in randoms]
        return {name: stack.half().cpu() for name, stack in default_collate(encoded).items()}


@functools.lru_cache(maxsize=2)
def _order(seed: int, epoch: int, count: int) -> list[int]:
    return np.random.default_rng([seed, _ORDER, epoch]).permutation(count).tolist()
