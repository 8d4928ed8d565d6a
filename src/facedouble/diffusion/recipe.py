"""How a model is trained, whichever model it is."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    steps: int
    batch: int  # examples a step, over all processes
    learning_rate: float
    warm_up: int = 0  # steps
    decay: bool = False  # the rate falls to zero at the last step
    muon: bool = False  # for the matrices, in place of AdamW; it learns in far fewer steps from a bare start
    excerpts: int = 2  # of each sample; they are fixed, so that their latents can be cached
    varied: bool = False  # excerpts are turned, tinted and so on, for a model that has few people to learn from
    recompute: bool = True  # gradient checkpointing
    at_once: int = 1  # examples in one pass; the rest of a process's share is accumulated
    cache_latents: bool = True
    save_every: int = 500  # steps
    seed: int = 0

    def rate_at(self, step: int) -> float:
        """For the step that follows `step` finished ones."""
        rising = min(1.0, (step + 1) / max(self.warm_up, 1))
        return self.learning_rate * rising * (1 - step / self.steps if self.decay else 1)
