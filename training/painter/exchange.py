"""Turns the network's fields into a change of the frame: the actor's octaves go out, and the portrait's come in.

The limits here are what viewers notice and critics don't. A network that is left free learns to pass them.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from facedouble.engines.mesh.planes import SIZE
from facedouble.identity.prior import prior
from facedouble.surface import maps
from facedouble.tracking.unwrap import BLACK
from training.painter import zones
from training.painter.octaves import (
    SKIN,
    SOLID,
    Split,
    enlarged,
    envelopes,
    grey,
    halve,
    mean,
    merged,
    pooled,
    smoothed,
    split,
)

MOST_PUT = 2.6  # times the plate's own contrast
# Hair, ears and skin tone still suggest the actor, so the paint leans away from what is unusual in their features.
MOST_LEAN, MOST_LEAN_IN_HIDING = 0.5, 1.7
MOST_STRESS = 0.6  # on what is unusual in the portrait's
MOST_TINT = 1.2  # times the plate's own variation of hue
MOST_HELD = 0.6  # wholly held to the plate's, new brows would be as faint as the actor's
LEAST_BROW = 0.55  # of the darkness of the actor's
SLACK = 1.8  # usual contrasts by which a highlight or a hollow may pass the plate's own
DEPTH = 0.075  # of the way from the skin to the darkest spot: the least contrast that a face in this light would have
FAINT = 0.3  # of the usual contrast: an octave this strong may go even where the plate has none
ASKEW = (0.06, 0.32)  # how much more squarely the frame sees a spot than a portrait does, as the paint fades from it
MOST_GAIN = 2.7  # on the portrait's own contrast; a soft portrait that was made any harder would be a caricature
WARMTH, MOST_WARMTH = 0.9, 0.35  # the saturation that comes with a unit of shade: as a share of the skin's, and at most

# In log brightness.
SHADING = 0.4  # anything darker is hair or a hole, and its colour is not that of shaded skin
EDGE = 0.06  # in the two finest octaves
RECOLOURED = 0.3  # a spot that changes so much keeps none of its own hue
EYE_SHADE = (-0.22, 0.04)  # an eye that is lightened seems to glow
BEARD_SHADE = (0.2, 0.4)  # darker than the cheeks on both sides

_usual = split(torch.tensor(maps.resize(prior().texture, SIZE)).permute(2, 0, 1)[None], SOLID)
USUAL = [0.7 * one / contrast for one, contrast in zip(_usual.greys, _usual.contrasts, strict=True)]  # a mean is faint
USUAL_HUE = _usual.skin_hue.mean((2, 3), keepdim=True)


class Frame(NamedTuple):
    parts: Split  # with its hard shadows out
    lopsided: list[Tensor]  # of the three coarser octaves: mostly the light, as a face is nearly symmetric
    planes: Tensor  # `frame_planes`
    state: Tensor  # `frame_state`

    @property
    def hiding(self) -> Tensor:
        return self.state[:, -1:, None, None]


class Reading(NamedTuple):
    """The portrait, each part in units of its own usual strength."""

    greys: tuple[Tensor, ...]
    envelopes: Tensor
    contrast: Tensor  # the third octave's usual strength, in log brightness
    hues: Tensor


class Fields(NamedTuple):
    """Each is from 0 to 1, at 32 texels or, from `broad_taken` on, at 16."""

    taken: Tensor  # of the actor's three finer octaves
    put: Tensor  # of the portrait's
    spared: Tensor  # of what is lopsided in the actor's
    lost: Tensor  # of the actor's finer detail
    added: Tensor  # of the portrait's
    cleared: Tensor  # of the actor's hues
    tinted: Tensor  # with the portrait's
    stressed: Tensor
    lean: Tensor
    broad_taken: Tensor
    broad_put: Tensor
    broad_spared: Tensor
    held: Tensor  # how far the new features are held to the strength of the plate's, part by part
    broad_lean: Tensor
    tilts: Tensor  # three gains, one for each finer octave
    believed: Tensor  # one number: the share of the plate's contrast that is the face's, and not shadows'


class Painted(NamedTuple):
    old: Tensor  # the frame's log colour, with what covers it filled in
    change: Tensor  # of that log colour
    kept: Tensor  # the share of the frame's own finer detail that stays
    added: Tensor  # and the share of the portrait's that comes in


def exchange(frame: Frame, face: Reading, fields: Fields) -> Painted:
    parts, matte, shadows = frame.parts, frame.planes[:, 5:6], frame.planes[:, 6:]
    old, darkest = grey(parts.filled), _darkest(frame.planes)
    fields, shaven = _settled(frame, face, fields, old + shadows)
    fine = fields.taken * _free_of_lines(frame)
    brightness, shade = _octaves(frame, face, fields, shaven, fine)
    brightness = _like_the_skin(parts, old, brightness)
    skin = matte * zones.OFF_EYES * (1 - 0.7 * zones.LIPS)
    nostrils = zones.NOSTRILS * (0.6 - 0.3 * frame.hiding + 4 * brightness.relu()).clamp(
        max=1
    )  # pale ones look plugged
    own = _not_left_to_the_plate(frame, old, brightness) * (1 - nostrils)
    shaded = enlarged(shade.clamp(*EYE_SHADE), 2) * ((matte - skin) * (1 - 0.5 * zones.LIPS))
    brightness, skin = (brightness * skin + shaded) * own, skin * own
    brightness = brightness - enlarged(_broad(pooled(brightness)) * (1 - frame.hiding)) * matte
    brightness = _within_range(old + shadows, brightness, darkest)
    small = pooled(brightness)
    hue = _hue(parts, face, fields, pooled(old), small, pooled(skin)) - (parts.slope - 1) * small
    change = brightness * parts.slope + enlarged(hue)

    # An edge that is taken out would leave its finest part behind as an etched line, and a brow its hairs.
    edges = ((smoothed(pooled(parts.greys[0].abs())) + parts.greys[1].abs()) / EDGE - 0.4).clamp(0, 1)
    lost = enlarged(torch.maximum(enlarged(fields.lost), smoothed(edges)) * enlarged(fine))
    kept = (1 - lost * skin) * enlarged((-3 * smoothed(small.relu())).exp())
    return Painted(parts.filled + shadows, change, kept, enlarged(fields.put * fields.added, 2) * skin)


def boldness(parts: Split, planes: Tensor) -> Tensor:
    """How much more contrast than the actor's the picture has room for. Black pupils tell a smooth face from haze."""
    depth = mean(grey(parts.filled), SKIN) - _darkest(planes)
    return (DEPTH * depth / parts.contrasts[2]).clamp(1, 3) ** 0.4


def _darkest(planes: Tensor) -> Tensor:
    return (grey(planes[:, :3]) + 9 * (1 - planes[:, 3:4])).amin((2, 3), keepdim=True)


def _settled(frame: Frame, face: Reading, fields: Fields, lit: Tensor) -> tuple[Fields, Tensor]:
    """The fields at their true strength, and where there is no beard to keep."""
    parts, hiding = frame.parts, frame.hiding
    # A beard goes on under the jaw, where no paint reaches, so it stays whole rather than half shaved.
    samples = mean(pooled(lit, 2), zones.BEARD_SAMPLES * pooled(frame.planes[:, 3:4], 2))
    darker = torch.minimum(samples[:, :1] - samples[:, 2:4], samples[:, 1:2] - samples[:, 4:])
    shaven = 1 - (_ramp(darker, *BEARD_SHADE) * zones.BEARDS).amax(1, keepdim=True) * (0.8 - 0.15 * hiding)

    ours = (envelopes(parts.greys) / torch.cat(parts.contrasts[:3], 1)).mean(1, True)
    ratio = ((ours + FAINT) / (face.envelopes.mean(1, True) + FAINT)).clamp(max=2.5)
    strength = MOST_PUT * fields.believed * boldness(parts, frame.planes)
    gain = strength * parts.contrasts[2] / (face.contrast * MOST_GAIN)
    lean = MOST_LEAN + (MOST_LEAN_IN_HIDING - MOST_LEAN) * hiding
    hidden = hiding * pooled(SKIN, 2)  # moles, scars and tattoos go
    return fields._replace(
        taken=torch.maximum(fields.taken, hidden) * shaven,
        put=strength * fields.put * shaven * enlarged((ratio.log() * fields.held * MOST_HELD).exp()),
        spared=fields.spared * (1 - hidden),
        lost=torch.maximum(fields.lost, hidden),
        cleared=torch.maximum(fields.cleared, hidden),
        stressed=(1 + MOST_STRESS * fields.stressed) * (1 + gain**4) ** -0.25,
        lean=fields.lean * lean * shaven * (1 - zones.NEAR_BROWS),  # or the actor's brows would show as pale ghosts
        broad_taken=torch.maximum(0.5 + fields.broad_taken / 2, hiding),
        broad_put=strength * fields.broad_put,
        broad_lean=fields.broad_lean * lean,
    ), shaven


def _free_of_lines(frame: Frame) -> Tensor:
    """Low where fine lines must stay: the creases of the performance, and the rims that the cover network misses."""
    spectacles = _ramp(1 - mean(pooled(frame.planes[:, 3:4], 2), zones.BRIDGE), 0.05, 0.16)
    return (1 - 0.7 * zones.CREASES * (1 - frame.hiding)) * (1 - (0.9 - 0.5 * frame.hiding) * spectacles * zones.RIMS)


def _octaves(frame: Frame, face: Reading, fields: Fields, shaven: Tensor, fine: Tensor) -> tuple[Tensor, Tensor]:
    """The change of brightness, and its two broad octaves alone. `fine` is what is taken of the other two."""
    parts, tilts = frame.parts, fields.tilts.split(1, 1)

    def octave(index: int, taken: Tensor, put: Tensor, spared: Tensor, lean: Tensor, stressed: Tensor) -> Tensor:
        old, side, contrast = parts.greys[index], frame.lopsided[index - 1], parts.contrasts[index]
        unusual = 3 * torch.tanh(((old - side) / contrast - USUAL[index]) / 3)
        new = 1.3 * USUAL[index] + stressed * (face.greys[index] - 1.3 * USUAL[index])
        return (put * new - lean * unusual) * contrast - taken * (old - spared * side)

    broad = fields.broad_taken, fields.broad_put, fields.broad_spared, fields.broad_lean, pooled(fields.stressed)
    # A forehead's broad shading is the portrait's lamps and hair far more than the person, and looks like a bruise.
    faded = 0.75 * zones.ABOVE_BROWS
    light = enlarged(octave(3, *broad)) * zones.INNER[1] * shaven * (1 - faded * (1 - frame.hiding))
    taken = (fields.taken + fine) / 2
    shade = octave(2, taken, fields.put * tilts[2] * (1 - faded), fields.spared, fields.lean, fields.stressed)
    shade = shade * zones.INNER[0] + light
    # A mole or a scar that was leant away from would show as its negative.
    lean = fields.lean / 2 * (1 - pooled(SKIN, 2) * frame.hiding)
    finer = [enlarged(each) for each in (fine, fields.put * tilts[1], fields.spared, lean, fields.stressed)]
    put = enlarged(fields.put * tilts[0] * parts.contrasts[0], 2)
    return merged([put * face.greys[0] - enlarged(fine, 2) * parts.greys[0], octave(1, *finer), shade]), shade


def _like_the_skin(parts: Split, old: Tensor, change: Tensor) -> Tensor:
    """No highlight is much brighter than the plate's near it, nor any hollow in plain skin much deeper."""
    level, slack = enlarged(parts.skin_level), SLACK * parts.contrasts[2]
    relief = pooled(old, 2) - level
    top, bottom = (smoothed(smoothed(functional.max_pool2d(each, 5, 1, 2))).relu() for each in (relief, -relief))
    above, below = enlarged(top + slack, 2), enlarged(bottom + slack * (1 + 16 * (1 - zones.PLAIN)), 2)
    relief = old - enlarged(level, 2)
    limited = _within(relief + change, above, below) - relief
    return torch.minimum(torch.maximum(limited, change.clamp(max=0)), change.relu())


def _within_range(old: Tensor, change: Tensor, darkest: Tensor) -> Tensor:
    """No new feature is darker than the darkest of the actor's, and highlights roll off as a camera's do."""
    return _within(change, (0.03 - old).clamp(min=0.05), (old - darkest).clamp(min=0.02))


def _within(amount: Tensor, above: Tensor, below: Tensor) -> Tensor:
    """Unchanged up to half of the room that there is on its side of 0, and then ever less."""
    half = torch.where(amount > 0, above, -below) / 2
    share = amount / half
    return half * (share.clamp(max=1) + (share - 1).relu().tanh())


def _not_left_to_the_plate(frame: Frame, old: Tensor, change: Tensor) -> Tensor:
    """A forehead shows more light than likeness, and so does the side of a turned cheek or nose.

    And without some of the actor's brows, faint ones look wiped.
    """
    depth, lighter = mean(enlarged(frame.parts.skin_level, 3) - old, zones.BROWS), mean(change, zones.BROWS)
    brows = ((lighter - (1 - LEAST_BROW) * depth.relu()) / (lighter.relu() + 0.02)).clamp(0, 0.6)
    askew = smoothed(smoothed(_ramp(pooled(frame.planes[:, 4:5], 2) - zones.FRONTAL, *ASKEW)))
    left = 1 - (1 - 0.35 * zones.FOREHEAD) * (1 - zones.NEAR_BROWS * brows) * (1 - 0.65 * askew)
    return enlarged(1 - left * (1 - frame.hiding), 2)


def _hue(parts: Split, face: Reading, fields: Fields, old: Tensor, change: Tensor, skin: Tensor) -> Tensor:
    """The change of hue that goes with a `change` of brightness, at half size."""
    slope, relief = _warmed(parts), old - enlarged(parts.skin_level, 2)
    # The log is taken of the colour plus `BLACK`, so a channel that the light leaves empty must hardly change.
    lit = (1 - BLACK * (-(parts.skin_hue + parts.skin_level).mean((2, 3), keepdim=True)).exp()).clamp(min=0.05)
    shading = change.clamp(-SHADING, SHADING)
    hue = slope * shading + (lit / grey(lit) - 1) * (change - shading)
    hue = hue - enlarged(fields.cleared) * skin * merged(parts.stains)
    # A black brow that is merely lightened turns grey, and so does shine that is merely dulled.
    bare = enlarged(parts.skin_hue, 2) + slope * (relief + change).clamp(-SHADING, 0.1) - pooled(parts.filled) + old
    moved = smoothed(change.relu() + torch.minimum((-change).relu(), relief.relu()))
    hue = hue + (bare - hue) * ((moved / RECOLOURED).clamp(max=1) * skin)
    hue = hue + face.hues * (enlarged(fields.tinted * fields.taken * (MOST_TINT * parts.stain)) * skin)
    return hue - enlarged(smoothed(halve(pooled(hue))), 2) * (0.7 * skin)  # broad colour is the light's


def _broad(change: Tensor) -> Tensor:
    """Most of the part that would read as a change of light."""
    return enlarged(0.85 * smoothed(smoothed(halve(pooled(change)))), 2)


def _warmed(parts: Split) -> Tensor:
    """The change of hue with brightness. Light bounces about in a crease, so under white light shade is never grey."""
    hue, slope = parts.skin_hue.mean((2, 3), keepdim=True), parts.slope - 1
    length = hue.norm(dim=1, keepdim=True) + 1e-3
    white = _ramp((hue - USUAL_HUE).norm(dim=1, keepdim=True), 0.7, 0.4)
    warmth = -(slope * hue).sum(1, keepdim=True) / length
    return slope - white * hue / length * ((WARMTH * length).clamp(max=MOST_WARMTH) - warmth).relu()


def _ramp(value: Tensor, zero: float, one: float) -> Tensor:
    return ((value - zero) / (one - zero)).clamp(0, 1)
