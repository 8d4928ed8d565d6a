"""Training examples: one still, graded to look like video, is to get the face of another."""

from dataclasses import replace

import cv2
import numpy as np

from facedouble.box import Box
from facedouble.engines.mesh.detail import Detail
from facedouble.engines.mesh.planes import SIZE, face_planes, frame_planes, frame_state
from facedouble.engines.mesh.shape import Reshaping
from facedouble.engines.mesh.warp import warp
from facedouble.surface import atlas, landmarks, maps
from facedouble.surface.expression import Expression
from facedouble.surface.pose import Pose
from facedouble.tracking.crop import Crop
from facedouble.tracking.recogniser import TEMPLATE, aligned_window
from facedouble.tracking.unwrap import BLACK, Flat, to_log, unwrap
from training.painter.judges import VIEW, VIEW_EYES, VIEW_UNIT
from training.stills import Still

CLOSE_UP = 96  # pixels
CLOSE_UP_SPOTS = np.array([105, 334, 159, 386, 168, 4, 2, 64, 294, 13, 14, 61, 291, 205, 425, 9, 199])  # landmarks
HIDING = 0.17  # the share of examples
SAME_SEX = 0.8  # as in casting
MESH_ERROR = 0.008  # eye distances: the tracked mesh lies about this far off the skin
_TEMPLATE = (TEMPLATE - TEMPLATE[:2].mean(axis=0)) * (VIEW_UNIT / 35.2) + [(VIEW - 1) / 2, VIEW_EYES - 0.5]

Random = np.random.Generator


class Examples:
    def __init__(self, stills: list[Still]) -> None:
        self.stills = [*stills, *(still.mirrored() for still in stills)]
        angles = np.abs([still.pose.angles[:2] for still in self.stills])
        bare = np.array([still.bare for still in self.stills])
        self.actors = np.flatnonzero(bare > 0.6)
        self.faces = np.flatnonzero((bare > 0.75) & (angles[:, 0] < 28) & (angles[:, 1] < 22))
        self._women = np.array([still.woman for still in self.stills])
        self._details: dict[int, Detail] = {}

    def draw(self, random: Random) -> dict[str, np.ndarray]:
        actor = random.choice(self.actors)
        alike = (self._women[self.faces] == self._women[actor]) == (random.random() < SAME_SEX)
        face = random.choice(self.faces[alike & ((self.faces - actor) % (len(self.stills) // 2) != 0)])
        if face not in self._details:
            self._details[face] = Detail(self.stills[face].face.texture)
        return {
            "actor": actor,
            "face": face,
            **example(self.stills[actor], self.stills[face], self._details[face], random),
        }


def example(actor: Still, face: Still, detail: Detail, random: Random) -> dict[str, np.ndarray]:
    """Pictures have their channels first."""
    crop = graded(actor.crop, random)
    pose = Pose.fit(crop.mesh, atlas.atlas().shape)
    expression = Expression.of(pose.to_head(crop.mesh))
    reshaped = Reshaping.between(actor.shape, face.shape).apply(crop.mesh, pose)
    layers = warp(crop, reshaped)
    height, width = crop.cover.shape
    sources = layers[..., :2] + np.dstack(np.meshgrid(np.arange(width, dtype="f4"), np.arange(height, dtype="f4")))
    warped = cv2.remap(cv2.merge([crop.rgb, crop.cover]), sources, None, cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE)
    places = np.ascontiguousarray(layers[..., 2:])

    aim = reshaped + random.normal(0, 0.015 * pose.scale, reshaped.shape)  # so that no pattern can count on its spot
    x, y = reshaped[random.choice(CLOSE_UP_SPOTS), :2] + random.normal(0, 6, 2) - CLOSE_UP / 2
    close = Box(int(np.clip(x, 0, width - CLOSE_UP)), int(np.clip(y, 0, height - CLOSE_UP)), CLOSE_UP, CLOSE_UP).slices
    hiding = random.random() < HIDING
    flat = unwrap(crop, SIZE)
    pictures = {
        "view": view(warped, aim),
        "view_places": view(places, aim, cv2.INTER_NEAREST),
        "plate": view(crop.rgb, aim),
        "close": warped[close],
        "close_places": places[close],
        "close_detail": (atlas.look_up(detail.bands, np.ascontiguousarray(places[close])) @ detail.gains(crop))[
            ..., None
        ],
    }
    return {
        **{name: np.moveaxis(picture, 2, 0) for name, picture in pictures.items()},
        "face_planes": _other_portrait(face_planes(face.face), random),
        "planes": frame_planes(flat, expression, hiding),
        "relit": frame_planes(_relit(flat, random), expression, hiding),
        "state": frame_state(pose, expression, hiding),
    }


def view(picture: np.ndarray, mesh: np.ndarray, interpolation: int = cv2.INTER_LINEAR) -> np.ndarray:
    """Aligned for the recognisers."""
    window = aligned_window(mesh, _TEMPLATE, VIEW)
    if interpolation != cv2.INTER_NEAREST and window.side > 1.2 * VIEW:
        picture = cv2.GaussianBlur(picture, (5, 5), 0.35 * window.side / VIEW)
    return cv2.warpAffine(picture, window.to_cut_out(VIEW), (VIEW, VIEW), None, interpolation, cv2.BORDER_REPLICATE)


def graded(crop: Crop, random: Random) -> Crop:
    """Video is flatter, softer and noisier than a generated portrait, and its light is seldom white."""
    unit = float(landmarks.eye_distance(crop.mesh))
    wanted = random.uniform(42, 110) if random.random() < 0.4 else np.clip(unit * random.uniform(1, 1.4), 70, 115)
    zoom = max(wanted / unit, (CLOSE_UP + 2) / min(crop.cover.shape))
    rgb, cover = (
        cv2.resize(a, None, None, zoom, zoom, cv2.INTER_CUBIC if zoom > 1 else cv2.INTER_AREA)
        for a in (crop.rgb, crop.cover)
    )
    mesh = (crop.mesh + 0.5) * zoom - 0.5 + np.append(random.normal(0, MESH_ERROR * unit * zoom, 2), 0)

    log = to_log(rgb)
    if random.random() < 0.6:
        log = _softly_lit(log, unit * zoom, random.uniform(0.3, 0.75))
    middle = cv2.mean(log[Box.around(mesh[[105, 334, 17]]).within(*cover.shape[::-1]).slices])[:3]
    colour = random.uniform(0.55, 1.15) if random.random() > 0.05 else 0.0
    saturation = colour * np.eye(3) + (1 - colour) * maps.LUMA
    flat = random.uniform(0.55, 1.1)
    cast = random.normal(0, 0.3 if random.random() < 0.1 else 0.05, 3) * (colour > 0)
    level = (
        saturation @ middle + cast - (random.uniform(0, 1.2) if random.random() < 0.12 else random.normal(-0.06, 0.12))
    )
    level -= max(level.max() + 0.08, 0)
    log = cv2.transform(log, np.column_stack([flat * saturation, level - flat * saturation @ middle]))
    rgb = cv2.exp(log) - np.float32(BLACK)
    if random.random() < 0.6:
        rgb = cv2.GaussianBlur(rgb, (0, 0), random.uniform(0.3, 1.3))
    rgb += maps.like(random.standard_normal(cover.shape, np.float32) * np.float32(random.uniform(0, 0.11) ** 2), rgb)
    rgb = rgb.clip(0, 1)
    return Crop(0, Box(0, 0, *cover.shape[::-1]), rgb, mesh.astype(np.float32), 1.0, cover.clip(0, 1))


def _softly_lit(log: np.ndarray, unit: float, share: float) -> np.ndarray:
    """Fades the skin's shading and shine, and leaves strong darks such as brows, lashes and nostrils."""
    shrunk = cv2.resize(log @ maps.LUMA, None, None, 0.25, 0.25, cv2.INTER_AREA)
    detail = log @ maps.LUMA - cv2.resize(cv2.GaussianBlur(shrunk, (0, 0), 0.03 * unit), log.shape[1::-1])
    return log - maps.like(share * 0.25 * np.tanh(detail / 0.25), log)


def _shadow(random: Random) -> np.ndarray:
    """From 0 to 1 over the surface map: one edge, the slats of a blind, or dapples."""
    (x, y), kind = atlas.coordinates(SIZE), random.random()
    angle = random.integers(4) * np.pi / 2 + random.normal(0, 0.45)  # most edges are nearly level or upright
    along = x * np.cos(angle) + (y - 0.4) * np.sin(angle) + random.uniform(-0.6, 0.6)
    along = along + maps.blur(random.standard_normal((SIZE, SIZE), np.float32), 0.2) * random.uniform(0, 3)
    if kind < 0.3:
        along = np.sin(along * (turns := random.uniform(5, 18))) / turns
    elif kind < 0.45:
        along = maps.blur(random.standard_normal((SIZE, SIZE), np.float32), 0.15) * 4
    softness = random.uniform(0.1, 0.45) ** 2
    return maps.ramp(along, -softness, softness)


def _strands(random: Random) -> np.ndarray:
    """Thin things that the cover network misses: hairs, wire rims and lettering."""
    drawn = np.zeros((SIZE, SIZE), np.uint8)
    if random.random() < 0.3:
        text = "".join(random.choice(list("abcdefghijklmnopqrstuvwxyz  "), 24))
        cv2.putText(drawn, text, (0, int(random.integers(60, 110))), 0, random.uniform(0.3, 0.6), 255, 1, cv2.LINE_AA)
    for _ in range(random.integers(1, 4)):
        arc = random.uniform(25, 100, 2), random.uniform(25, 150, 2), random.uniform(0, 180)
        cv2.ellipse(drawn, arc, 255, int(random.integers(1, 3)), cv2.LINE_AA)
    return cv2.GaussianBlur(drawn, (3, 3), 0.6) * np.float32(1 / 255)


def _relit(flat: Flat, random: Random) -> Flat:
    """The same frame with other light or thin things in front, and other noise. It should be painted the same."""
    log, kind = flat.log + random.standard_normal((SIZE, SIZE, 1)) * random.uniform(0, 0.012), random.random()
    if kind < 0.55:
        log -= _shadow(random)[..., None] * random.uniform(0.2, 1.5) * random.normal(1, 0.1, 3)
    elif kind < 0.9:
        log += _strands(random)[..., None] * random.uniform(0.3, 1.2) * random.choice([-1, -1, 0.5])
    return replace(flat, log=np.maximum(log, np.log(BLACK)).astype(np.float32))


def _other_portrait(planes: np.ndarray, random: Random) -> np.ndarray:
    """Portraits come soft or sharp, flat or harsh, and in black and white."""
    colour = random.uniform(0.6, 1.2) if random.random() > 0.05 else 0.0
    log = np.moveaxis(planes[:3], 0, 2) @ (colour * np.eye(3) + (1 - colour) * maps.LUMA).T.astype(np.float32)
    if random.random() < 0.3:
        log = maps.blur(log, random.uniform(0.008, 0.025))
    if random.random() < 0.25:
        log = log - maps.blur(_shadow(random), 0.05)[..., None] * np.float32(random.uniform(0, 0.3))
    return np.concatenate([np.moveaxis(log, 2, 0) * np.float32(random.uniform(0.6, 1.15)), planes[3:]])
