"""Cuts the gallery's heads out, and labels their own hair and headwear with a person matte and GrabCut.

The matte is from MediaPipe's selfie segmenter (Apache-2.0). The lists of names below are model-labelled.
"""

import dataclasses
import tempfile
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from drawing import disc, fill

from facedouble.media import frame_from_array
from facedouble.surface import landmarks
from facedouble.tracking.detector import Detector, tiles
from facedouble.tracking.litert import Network
from facedouble.tracking.mesh_network import SIZE, MeshNetwork, window_around
from facedouble.tracking.window import transform
from facedouble.weights.table import MEDIAPIPE

CUT = 288  # half as wide again as the network's window, at the same scale
PERSON_MODEL = "mediapipe/modules/selfie_segmentation/selfie_segmentation.tflite"
PERSON_SIZE = 256
LEFT_OUT = {"f54", "f64", "f69", "f98", "m95"}  # their own hands and glasses have no labels
BALD = {"m14", "m19", "m25", "m31", "m33", "m36", "m41", "m53", "m55", "m61", "m69", "m76"}
# GrabCut misses their hairlines, so nothing above the mesh is labelled.
MISCUT = {
    *("f10", "f12", "f21", "f23", "f24", "f30", "f34", "f55", "f59", "f88", "f96", "m01", "m06", "m20", "m22", "m28"),
    *("m30", "m38", "m44", "m47", "m50", "m54", "m56", "m57", "m58", "m60", "m68", "m73", "m77", "m81", "m84", "m85"),
    *("m90", "m92"),
}
# Hair or headwear comes down their foreheads, which therefore can't be taken for skin.
FRINGED = {
    *("f07", "f14", "f15", "f22", "f33", "f37", "f41", "f43", "f66", "f73", "f75", "f80", "f82", "f84", "f87", "f90"),
    *("f93", "m05", "m11", "m15", "m23", "m29", "m63", "m71"),
}
BARE_FOREHEAD = [105, 104, 67, 109, 10, 338, 297, 333, 334, 9]
# Brows' outer ends to the cheeks and the chin: whatever is in here is the face's own.
CORE = [70, 105, 107, 336, 334, 300, 446, 346, 411, 434, 378, 152, 149, 214, 187, 117, 226]


@dataclass(frozen=True)
class Head:
    """Maps are uint8, CUT × CUT."""

    name: str
    photo: np.ndarray  # the whole portrait, a source of cloth and scenery
    picture: np.ndarray
    mesh: np.ndarray
    person: np.ndarray
    hair: np.ndarray  # own hair and headwear
    known: np.ndarray  # how far `hair` can be trusted


def read_heads(folder: Path) -> list[Head]:
    with tempfile.TemporaryDirectory() as scratch:
        MEDIAPIPE.download([PERSON_MODEL], Path(scratch))
        segmenter = Network((Path(scratch) / PERSON_MODEL).read_bytes())
    detector, mesh_network = Detector(), MeshNetwork()
    heads = []
    for path in sorted(folder.glob("*.jpg")):
        if path.stem in LEFT_OUT:
            continue
        photo = np.ascontiguousarray(np.asarray(cv2.imread(str(path)))[..., ::-1])
        frame = frame_from_array(photo)
        window = detector(frame, tiles(frame.width, frame.height)[0])[0][0]
        for _ in range(2):
            mesh = mesh_network(frame, window).mesh
            window = window_around(mesh)
        window = dataclasses.replace(window, side=window.side * CUT / SIZE)
        picture = window.cut(frame, CUT)
        mesh = np.column_stack([transform(window.to_cut_out(CUT), mesh), mesh[:, 2] * CUT / window.side])
        matte = segmenter(cv2.resize(picture, (PERSON_SIZE, PERSON_SIZE)) / np.float32(255))[0][0]
        person = cv2.resize(matte, (CUT, CUT)) > 0.5
        hair, known = label_hair(path.stem, picture, mesh, person)
        heads.append(Head(path.stem, photo, picture, mesh, person * np.uint8(255), hair, known))
    return heads


def label_hair(name: str, picture: np.ndarray, mesh: np.ndarray, person: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    uncut = name in BALD | MISCUT
    rows = np.arange(CUT)[:, None]
    outline = fill(CUT, cv2.convexHull(mesh[:, :2].astype(np.float32))[:, 0]) > 0.5
    core = fill(CUT, mesh[CORE], *([] if name in FRINGED else [mesh[BARE_FOREHEAD]])) > 0.5
    features = _grown(fill(CUT, *mesh[landmarks.BROWS], *mesh[landmarks.EYES]) > 0.5, 3)
    eye_level, nose_level = mesh[landmarks.NOSE_BRIDGE, 1], mesh[landmarks.NOSE_BASE, 1]
    skin = outline if uncut else _cut_skin(picture, mesh, person, outline, core & ~features, features)
    skin = skin | core | (features & (name not in FRINGED))

    # Lower down, what is not skin may be a beard, an ear or a collar.
    hair = person & ~skin & (rows < eye_level + 8) & (not uncut)
    known = np.zeros((CUT, CUT), np.uint8)
    known[~_grown(person, 4)] = 50
    if name.startswith("m"):  # the men's hair is short
        known[person & (rows > eye_level + 8)] = 60
    known[person & (rows > nose_level) & (np.abs(np.arange(CUT) - mesh[landmarks.CHIN, 0]) < 32)] = 110
    known[hair & ~_grown(~person, 2)] = 160
    known[hair & _grown(outline, 6) & ~_grown(~person, 2)] = 255
    known[skin & (outline | (rows < eye_level - 12))] = 255
    known[_grown(hair, 1) & _grown(skin, 1)] = 60
    # Just above the mesh, GrabCut often mistakes a gleaming forehead for hair; such pixels have the colours of skin.
    colours = picture.astype(np.float32)
    offsets = colours - colours[core & ~features].mean(axis=0)
    distance = ((offsets @ np.linalg.inv(np.cov(offsets[core & ~features].T))) * offsets).sum(axis=2)
    known[hair & (cv2.blur(distance, (5, 5)) < 7) & _grown(skin, 12)] = 0
    if name in BALD:
        known[person & (rows < eye_level)] = 160
    elif name in MISCUT:
        known[_grown(~outline, 4) & person & (rows < eye_level) & ~core] = 0
    return hair * np.uint8(255), known


def _cut_skin(
    picture: np.ndarray, mesh: np.ndarray, person: np.ndarray, outline: np.ndarray, sure: np.ndarray, spare: np.ndarray
) -> np.ndarray:
    """The bare skin of the upper face. Grain stands in for one colour axis, as fair hair has the colour of skin."""
    lab = cv2.cvtColor(picture, cv2.COLOR_RGB2Lab).astype(np.float32)
    light = lab[..., 0]
    detail = np.abs(light - cv2.GaussianBlur(light, (0, 0), 1.2)) / (cv2.GaussianBlur(light, (0, 0), 2) + 30)
    grain = cv2.GaussianBlur(detail, (0, 0), 1.5)
    redness = (lab[..., 1] - 128) * 3 + (lab[..., 2] - 128) * 1.5
    planes = np.dstack([light, redness + 64, np.sqrt(grain) * 400]).clip(0, 255).astype(np.uint8)
    planes[spare] = np.median(planes[sure], axis=0)

    rows = np.arange(CUT)[:, None]
    top = mesh[landmarks.FOREHEAD, 1]
    forehead = outline | np.roll(outline, -10, axis=0)
    state = np.full((CUT, CUT), cv2.GC_PR_BGD, np.uint8)
    state[forehead] = cv2.GC_PR_FGD
    state[~_grown(outline | np.roll(outline, -26, axis=0), 8) | (~person & ~outline)] = cv2.GC_BGD
    state[sure | spare] = cv2.GC_FGD
    # The scenery would use up the colour model that the hair needs.
    scenery = ~person & ~outline
    crown = person & ~_grown(forehead, 4) & (rows < top + 25)
    if crown.any():
        planes[scenery] = np.resize(planes[crown], (scenery.sum(), 3))
    box = np.s_[max(int(top) - 50, 0) : int(mesh[landmarks.NOSE_BASE, 1]) + 10, 60:-60]
    part = np.ascontiguousarray(state[box])
    cv2.setRNGSeed(0)
    models = np.zeros((1, 65)), np.zeros((1, 65))
    cv2.grabCut(np.ascontiguousarray(planes[box]), part, (0, 0, 1, 1), *models, 3, cv2.GC_INIT_WITH_MASK)
    state[box] = part
    skin = cv2.GaussianBlur((state & 1).astype(np.float32), (0, 0), 1.2) > 0.5
    _, pieces = cv2.connectedComponents(skin.astype(np.uint8))
    x, y = mesh[landmarks.NOSE_BRIDGE, :2].astype(int)
    return pieces == pieces[y, x]


def _grown(mask: np.ndarray, radius: int) -> np.ndarray:
    return cv2.dilate(mask.astype(np.uint8), disc(radius)) > 0
