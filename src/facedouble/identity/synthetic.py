"""Faces that belong to no one, drawn from the variation that `training/prior` fits on synthetic portraits."""

from collections.abc import Sequence
from importlib import resources

import numpy as np

from facedouble.identity.face import Face
from facedouble.identity.prior import prior
from facedouble.surface import atlas, maps
from facedouble.surface.regions import regions

_CANDIDATES = 12
_UNLIKE = 0.025  # eye distances between two shapes, on average; one person differs from frame to frame by 0.01
_IRISES = np.array([[-1.2, -1.4, -1.5], [-0.8, -0.95, -1.1], [-0.65, -0.65, -0.85], [-0.7, -0.55, -0.45]], np.float32)
_BOLDNESS = 0.85  # of the fitted spread
_WRINKLES = 0.5
_PORES = 0.05  # in log brightness; the fitted components are too smooth to be skin


def synthetic_face(
    seed: int | Sequence[int], size: int, unlike: Sequence[np.ndarray] = (), furthest: bool = False
) -> Face:
    """A seed always gives the same face, unless that is shaped like one in `unlike`: then the next that is not.

    With `furthest`, it is the least like them of all that the seed gives.
    """
    with resources.files(__package__).joinpath("variation.npz").open("rb") as file:
        model = dict(np.load(file))
    random = np.random.default_rng(seed)
    draws = random.normal(size=(_CANDIDATES, len(model["steps"]))).clip(-1.8, 1.8).astype(np.float32) * _BOLDNESS
    shapes = model["shape"] + np.tensordot(draws, model["shapes"].astype(np.float32), axes=1)
    apart = np.full(_CANDIDATES, np.inf)
    for other in unlike:
        apart = np.minimum(apart, np.linalg.norm((shapes - other)[..., :2], axis=2).mean(axis=1))
    chosen = int(np.minimum(apart, np.inf if furthest else _UNLIKE).argmax())

    half = np.tensordot(draws[chosen] * model["steps"], model["halves"], axes=1)
    size = max(size, len(half))
    # A sum of other faces' wrinkles is blotchy, and half of them would come out as bright lines.
    grey, plain = np.hstack([half, half[:, ::-1]]), maps.blur(regions(len(half)).skin, 0.03)
    grey = maps.mix(grey, _WRINKLES * np.minimum(grey, maps.blur(grey, 0.04)), plain)
    texture = maps.resize(prior().texture + grey[..., None], size)
    texture = 1.5 * texture - 0.5 * maps.blur(texture, 0.015)
    iris = _IRISES[random.integers(len(_IRISES))]
    for grain, strength in ((256, _PORES), (64, _PORES / 5)):
        texture += strength * maps.resize(random.normal(0, 0.5, (grain, grain)).astype(np.float32), size)[..., None]
    return Face(
        shapes[chosen],
        texture,
        atlas.spread(atlas.facing(atlas.vertices(shapes[chosen]))[:, None], 96)[..., 0],
        iris,
        coloured=True,
    )
