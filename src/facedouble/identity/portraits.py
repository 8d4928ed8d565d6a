"""Makes a face from one or more portraits, leaving their light, smile, hair and glasses behind."""

import numpy as np

from facedouble.identity.face import Face
from facedouble.identity.iris import iris_colours, typical
from facedouble.identity.prior import at_rest, grin, prior
from facedouble.surface import atlas, landmarks, maps
from facedouble.surface.pose import Pose
from facedouble.surface.regions import blob, regions
from facedouble.tracking.crop import Crop
from facedouble.tracking.recogniser import head_picture
from facedouble.tracking.unwrap import Flat, size_for, unwrap

_UNSMILE = 0.6  # of the usual smile's shading is taken out; all of it would take some of the person's age too
_MOST_UNSMILE = 0.025
_COVER_SHADOW = 0.03  # eye distances around hair and glasses, which shade the skin beside them
_SHINE = 0.15  # log brightness above the skin around it
_BROAD_GRIN = 0.08
_SIDE_LIGHT = 0.045  # eye distances; what differs between the two sides over more than this is light, not the face


def face_from(crops: list[Crop], finest: int) -> Face:
    """Each spot comes from the portraits that see it best. `finest` is the largest surface map that is of any use."""
    size = min(finest, size_for(max(float(landmarks.eye_distance(crop.mesh)) for crop in crops)))
    usual, skin = maps.resize(prior().texture, size), regions(size).skin
    total, weight = np.zeros_like(usual), np.zeros((size, size), np.float32)
    known, facing = np.zeros_like(weight), np.zeros_like(weight)
    tones, shapes, shares = [], [], []
    for crop in crops:
        pose = Pose.fit(crop.mesh, atlas.atlas().shape)
        shape, flat = pose.to_head(crop.mesh), unwrap(crop, size)
        clear = _clear(flat, usual)
        own = _unsmiled(_evenly_lit(flat.log - usual, clear), clear, float(grin(shape)))
        # Portraits differ in light, so only their detail is merged spot by spot.
        tones.append(maps.local_mean(own, clear * skin, 0.25))
        sight = clear * (flat.facing**2 * min(1.0, float(pose.scale) * atlas.SPAN / size) + 1e-3) ** 4
        sight *= 1 - 0.8 * maps.ramp(float(grin(shape)), 0, _BROAD_GRIN)
        total += (own - tones[-1]) * sight[..., None]
        weight += sight
        known = np.maximum(known, clear)
        facing = np.maximum.reduce([facing, flat.facing, flat.facing[:, ::-1]])
        shapes.append(_symmetric(at_rest(shape), float(pose.angles[0])))
        # The mesh of a turned or partly covered face is partly a guess.
        shares.append(np.exp(-np.square(pose.angles[:2] / 20).sum()) * float(maps.mean(flat.bare, skin)) ** 8 + 1e-6)
    own = total / (weight[..., None] + 1e-20) + np.average(tones, axis=0, weights=shares).astype(np.float32)
    texture = _matt(usual + _completed(own, known))
    frontal = crops[int(np.argmax(shares))]
    return Face(
        shape=np.average(shapes, axis=0, weights=shares).astype(np.float32),
        texture=texture,
        facing=facing,
        iris=typical([colour for crop in crops for colour in iris_colours(crop)]),
        picture=head_picture(frontal.as_frame(), frontal.mesh),
        coloured=maps.colourfulness(own + usual, known * skin) > 0.06,
    )


def _clear(flat: Flat, usual: np.ndarray) -> np.ndarray:
    """Where the portrait shows the face well: not hair, glasses or backdrop, nor a side that is turned away."""
    parts = regions(len(usual))
    clear = maps.ramp(maps.blur(maps.grow(1 - flat.bare, _COVER_SHADOW), 0.012), 0.6, 0.05)
    clear *= maps.ramp(parts.inward, 0.02, 0.07) * maps.ramp(maps.blur(flat.facing, 0.03), 0.05, 0.25)
    facing = np.log(maps.blur(flat.facing, 0.08) + 0.05)
    clear *= 1 - maps.ramp(facing[:, ::-1] - facing, 0.3, 0.6) * clear[:, ::-1]

    # The mesh often overshoots the face's edge. There, whatever is unlike the skin further in is not skin.
    inner = clear * parts.skin * maps.ramp(parts.inward, 0.3, 0.45)
    unlike = maps.blur(flat.log - usual - maps.local_mean(flat.log - usual, inner, 0.15), 0.015)
    brighter = unlike @ maps.LUMA
    strange = np.linalg.norm(maps.hues(unlike), axis=2) / 0.25
    strange += np.maximum(brighter, -brighter * (1 - 0.7 * parts.beard)) / 0.5
    strange = maps.ramp(strange, 0.7, 1.1) * maps.ramp(parts.inward, 0.4, 0.28) * (1 - parts.brows)
    return clear * (1 - maps.blur(maps.grow(strange, 0.04), 0.02))


def _evenly_lit(own: np.ndarray, clear: np.ndarray) -> np.ndarray:
    """A face is nearly symmetric, so what is broadly lopsided is light; detail in deep shade comes from its twin."""
    both = clear * clear[:, ::-1] * regions(len(own)).surface
    own = own - (side := maps.local_mean(own - own[:, ::-1], both, _SIDE_LIGHT)) / 2
    detail = own - maps.local_mean(own, clear, _SIDE_LIGHT)
    shaded = maps.ramp(maps.blur(side @ maps.LUMA, 0.1), -0.4, -0.8) * both
    return own + (detail[:, ::-1] - detail) * shaded[..., None]


def _unsmiled(own: np.ndarray, clear: np.ndarray, smile: float) -> np.ndarray:
    """Takes out what smiles have in common, and softens this one's own folds."""
    size = len(own)
    own = own - maps.resize(prior().smile_texture, size)[..., None] * min(_UNSMILE * smile, _MOST_UNSMILE)
    folds = np.maximum(blob(size, 0.52, 0.8, 0.16, 0.24), blob(size, 0.62, 1.1, 0.15, 0.25)) * regions(size).skin
    smooth = maps.local_mean(own, clear * regions(size).skin, 0.09) + own - maps.blur(own, 0.008)
    return maps.mix(own, smooth, folds * np.float32(0.7 * maps.ramp(smile, 0.01, _BROAD_GRIN)))


def _completed(own: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Fills each gap from the other side of the face, and what neither side shows from the skin around it."""
    skin = regions(len(own)).skin
    twin = known[:, ::-1] * (1 - known)
    own = (own * known[..., None] + own[:, ::-1] * twin[..., None]) / (known + twin + 1e-6)[..., None]
    return maps.mix(maps.local_mean(own, (known + twin) * (skin + 0.02), 0.04), own, known + twin)


def _matt(texture: np.ndarray) -> np.ndarray:
    """Shine belongs to the portrait's lamps, and is glaring on dark skin."""
    parts = regions(len(texture))
    above = maps.blur(texture - maps.local_mean(texture, parts.skin, 0.25), 0.008)
    shine = np.maximum(above @ maps.LUMA - _SHINE, 0) * (1 - parts.beard + parts.lips).clip(0, 1)
    return texture - above * (0.55 * shine / (shine + 0.2))[..., None]


def _symmetric(shape: np.ndarray, yaw: float) -> np.ndarray:
    """Real faces are a little lopsided, but in a turned portrait most of that is the mesh's error."""
    even = (shape + atlas.mirrored(shape)) / 2
    return even + 0.6 * maps.ramp(abs(yaw), 12, 3) * (shape - even)
