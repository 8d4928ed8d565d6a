"""Faces that belong to no one, drawn from the variation that `training/prior` fits on synthetic portraits."""

import functools
from collections.abc import Sequence
from importlib import resources

import cv2
import numpy as np

from facedouble.identity.face import Face
from facedouble.identity.prior import prior
from facedouble.identity.traits import OLDEST, YOUNGEST, Traits
from facedouble.surface import atlas, maps
from facedouble.surface.regions import regions
from facedouble.tracking.recogniser import unit

WAYS = 64  # in which faces of one sex and age vary
_CANDIDATES = 12
_UNLIKE = 0.025  # eye distances between two shapes, on average; one person differs from frame to frame by 0.01
# A cosine. Hair, ears and skin tone still suggest the actor, so the features must suggest them less. Much more, and the
# actor could be picked out as the stand-in's opposite.
_REVERSED = 0.45
_FURTHEST = 1.7  # standard deviations along any one way of varying, so that no feature is extreme
_USUAL_AGES = (25, 55)
_IRISES = np.array([[-1.2, -1.4, -1.5], [-1.0, -1.2, -1.3], [-0.8, -0.95, -1.1], [-0.65, -0.65, -0.85]], np.float32)
_WRINKLES = 0.4
# In log brightness. The fitted components are too smooth to be skin or hair.
_PORES, _BROW_HAIRS = 0.02, 0.22
_HAIR_MAP = 448  # texels, at which a hair is about one wide


def synthetic_face(
    seed: int | Sequence[int],
    size: int,
    unlike: Sequence[np.ndarray] = (),
    feminine: float | None = None,
    age: float | None = None,
    away_from: np.ndarray | None = None,
) -> Face:
    """A seed always gives the same face, unless that is shaped like one in `unlike`: then the next that is not.

    `away_from` is someone's `peculiarities_of`, which this face then has the reverse of, in part. The seed settles
    whichever of `Traits` are not given.
    """
    random = np.random.default_rng(seed)
    drawn = Traits(float(random.integers(2)), random.uniform(*_USUAL_AGES))
    traits = Traits(drawn.feminine if feminine is None else feminine, drawn.age if age is None else age)
    draws = random.normal(size=(_CANDIDATES, WAYS))
    if away_from is not None:  # turned and not lengthened, so that it is as likely a face as any other
        away = unit(away_from)
        draws -= np.outer(draws @ away, away)
        draws = np.sqrt(1 - _REVERSED**2) * draws - _REVERSED * np.outer(np.linalg.norm(draws, axis=1), away)
    draws = draws.clip(-_FURTHEST, _FURTHEST)
    chosen = _first_unlike(np.stack([_shape_at(traits, draw) for draw in draws]), unlike)
    return face_at(traits, draws[chosen], size, random)


def face_at(traits: Traits, draw: np.ndarray, size: int, random: np.random.Generator) -> Face:
    """`draw` is in standard deviations along each of the `WAYS`. Hairs, pores and irises are left to chance."""
    halves, shape = _model()["halves"], _shape_at(traits, draw)
    weights = (np.append(trait_terms(traits), draw) * _model()["steps"]).astype(np.float32)
    usual, own = (np.tensordot(weights[part], halves[part], axes=1) for part in (np.s_[:-WAYS], np.s_[-WAYS:]))
    usual, own = (np.hstack([half, half[:, ::-1]]) for half in (usual, own))
    # A sum of other faces' wrinkles and stubble is blotchy, and half of them would come out as bright lines.
    own = maps.mix(own, _WRINKLES * np.minimum(own, maps.blur(own, 0.04)), maps.blur(regions(len(own)).skin, 0.03))
    texture = maps.resize(prior().texture + (usual + own)[..., None], max(size, len(own)))
    return Face(
        shape,
        texture + _hairs_and_pores(texture @ maps.LUMA, random)[..., None],
        atlas.spread(atlas.facing(atlas.vertices(shape))[:, None], 96)[..., 0],
        _IRISES[random.integers(len(_IRISES))],
        coloured=True,
    )


def _shape_at(traits: Traits, draw: np.ndarray) -> np.ndarray:
    weights = np.append(trait_terms(traits), draw).astype(np.float32)
    return atlas.atlas().shape + np.tensordot(weights, _model()["shapes"], axes=1)


@functools.cache
def _model() -> dict[str, np.ndarray]:
    with resources.files(__package__).joinpath("variation.npz").open("rb") as file:
        return dict(np.load(file))


def _first_unlike(shapes: np.ndarray, others: Sequence[np.ndarray]) -> int:
    """The first that will do, and never the furthest, which would be a caricature."""
    apart = np.full(len(shapes), _UNLIKE)
    for other in others:
        apart = np.minimum(apart, np.linalg.norm((shapes - other)[..., :2], axis=2).mean(axis=1))
    return int(apart.argmax())


def trait_terms(traits: Traits) -> np.ndarray:
    """What the first of the fitted components are multiplied by."""
    sex, age = 2 * traits.feminine - 1, 2 * (traits.age - YOUNGEST) / (OLDEST - YOUNGEST) - 1
    return np.array([1, sex, age, sex * age])


def _hairs_and_pores(grey: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Hairs grow where the brows are dark: upright by the nose, and lying ever flatter outwards."""
    parts, (x, _) = regions(len(grey)), atlas.coordinates(_HAIR_MAP)
    noise, pores = random.standard_normal((2, _HAIR_MAP, _HAIR_MAP), np.float32)
    hairs = np.zeros_like(noise)
    for middle, degrees in ((0.15, 70), (0.35, 30), (0.55, 10), (0.75, -12), (0.95, -30)):
        for side in (-1, 1):
            stroke, (across, up) = (
                np.zeros((11, 11), np.float32),
                np.rint(5 * np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])).astype(int),
            )
            cv2.line(stroke, (5 - side * across, 5 + up), (5 + side * across, 5 - up), 1)
            hairs += cv2.filter2D(noise, -1, stroke / np.linalg.norm(stroke)) * np.maximum(
                1 - np.abs(side * x - middle) / 0.2, 0
            )
    dark = parts.brows * maps.ramp(grey - maps.local_mean(grey, parts.skin, 0.15), -0.05, -0.5)
    hairs, pores = (maps.resize(cv2.GaussianBlur(each, (0, 0), 0.6), len(grey)) for each in (hairs, pores))
    return _BROW_HAIRS * dark * hairs + _PORES * pores
