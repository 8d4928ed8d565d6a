"""The painter's two networks. One reads the face once, and the other says for each frame how much of it to show.

Neither draws anything. They only say, in smooth fields, how much of the actor's features to take out and how much of
the portrait's to put in. Sharper fields learn patterns that please a recogniser, and that viewers see at once.

Both work with the picture's own contrast and colour divided out. So haze, darkness and coloured light need not be
learnt, and black and white stays so.
"""

import itertools
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from facedouble.engines.mesh.planes import SIZE
from facedouble.identity.prior import prior
from facedouble.surface import maps
from facedouble.surface.atlas import coordinates
from facedouble.surface.regions import blob, regions
from training.cover.muon import HALF, PRECISION
from training.painter.octaves import (
    SKIN,
    SOLID,
    Split,
    as_map,
    enlarged,
    envelopes,
    grey,
    mean,
    merged,
    pooled,
    smoothed,
    split,
)

STATE = 8  # the numbers that `frame_state` gives
FACE_WIDTHS, FRAME_WIDTHS = (48, 96, 128), (32, 48, 64)  # at 32, 16 and 8 texels
MOST_PUT = 2.6  # times the plate's own contrast
# Hair, ears and skin tone still suggest the actor, so the paint leans away from what is unusual in their features.
MOST_LEAN, MOST_LEAN_IN_HIDING = 0.3, 1.8
USUAL = 0.7  # the mean face's contrast, as a share of any one face's
MOST_TILT = 0.3  # in log strength, between one octave and the others; more would ring every edge
SOFTENING = 1.0  # makes up for what the way to the surface map and back takes from the finest octave
MOST_HELD = 0.6  # wholly held to the plate's, new brows would be as faint as the actor's
DEPTH = 0.075  # of the way from the skin to the darkest spot: the least contrast that a face in this light would have
FAINT = 0.3  # of the usual contrast: an octave this strong may go even where the plate has none
SHADING = 0.4  # in log brightness; anything darker is hair or a hole, and its colour is not that of shaded skin
SLACK = (1.2, 1.2)  # in the plate's usual contrasts: how far a highlight, and a hollow, may pass the plate's own
EDGE = 0.06  # in log brightness, in the two finest octaves
LIGHTENED = 0.3  # in log brightness
WARMTH, MOST_WARMTH = 0.9, 0.35
MOST_TINT, MOST_SINGLED = 1.2, 0.6
LEAST_BROW = 0.7
EYE_SHADE = (-0.12, 0.04)  # in log brightness; an eye that is lightened seems to glow
BEARD_SHADE = (0.2, 0.4)  # darker than the cheeks on both sides, in log brightness
NOSE_TURN = (0.6, 1.6)  # in the units of `frame_state`: the turn over which the portrait's nose fades
HUES = torch.tensor([[0.8, 0.1], [-0.4, -0.23], [-0.04, 0.92]])[..., None, None]  # two directions with no brightness

_parts = regions(SIZE)
OFF_EYES = as_map(maps.ramp(_parts.from_eyes, 0.0, 0.018))
# The portrait's marks of mood are weakened outright, since a recogniser would gladly take them for the person.
MOODLESS = [as_map(1 - share * _parts.moody) for share in (0.88, 0.7, 0.15, 0.0)]
LIPS = as_map(maps.ramp(maps.distance(_parts.lips + (_parts.from_mouth == 0)), 0.06, -0.01))
OFF_NOSTRILS = as_map(1 - maps.blur(blob(SIZE, 0.07, 0.665, 0.29, 0.125), 0.025))
NOSE = as_map(maps.blur(blob(SIZE, 0, 0.52, 0.36, 0.3), 0.04))
_moustache, _left = blob(SIZE, 0.12, 0.8, 0.4, 0.12), coordinates(SIZE)[0] < 0
_jaw, _zones = _parts.beard * maps.ramp(coordinates(SIZE)[1], 1.0, 1.2), [_parts.cheeks * _left, _parts.cheeks * ~_left]
_zones += [zone * _parts.skin * side for side in (_left, ~_left) for zone in (_moustache, _jaw)]
BEARD_ZONES = pooled(torch.cat([as_map(zone) for zone in _zones], 1), 2)  # each cheek, then each side's two below
BEARDS = pooled(torch.cat([as_map(maps.blur(maps.grow(zone, 0.08), 0.04)) for zone in (_moustache, _jaw)], 1), 2)
# A forehead's broad shading is the portrait's lamps and hair far more than it is the person, and looks like a bruise.
OFF_FOREHEAD = pooled(as_map(1 - 0.75 * maps.ramp(coordinates(SIZE)[1], -0.5, -0.8)), 2)
_features = _parts.brows + maps.ramp(_parts.from_eyes, 0.22, 0.12) + blob(SIZE, 0, 0.5, 0.36, 0.3) + 0.1 * _parts.beard
PLAIN = pooled(as_map(maps.blur(_parts.skin * (1 - _features.clip(0, 1)), 0.03)), 2)
_x, _y = coordinates(SIZE)
_forehead = maps.ramp(maps.distance(_parts.brows > 0.5), 0.0, 0.22) * maps.ramp(_y, -0.35, -0.55)
_cheek = maps.ramp(abs(_x), 0.6, 0.95) * maps.ramp(_y, 0.15, 0.5)
OWN = as_map(0.6 * _forehead + 0.3 * _cheek)
BROWS = as_map(maps.ramp(maps.blur(_parts.brows, 0.05), 0.7, 0.9))
NEAR_BROWS = as_map(maps.blur(maps.grow(_parts.brows, 0.06), 0.04))
INNER = [pooled(as_map(maps.ramp(_parts.inward, 0.0, width)), 2) for width in (0.16, 0.32)]  # for the broad octaves


def _shown(parts: Split) -> list[Tensor]:
    """Eleven planes at half size, each of about unit strength whatever the picture's own."""
    greys = [one / (2 * contrast) for one, contrast in zip(parts.greys, parts.contrasts, strict=True)]
    stain = merged(parts.stains) / (3 * parts.stain + 0.005)
    light = enlarged(parts.light - parts.light.mean((2, 3), keepdim=True), 3)
    return [functional.pixel_unshuffle(greys[0], 2), greys[1], enlarged(greys[2]), enlarged(greys[3], 2), stain, light]


def _strengths(parts: Split) -> Tensor:
    """Six numbers on what `_shown` divides out, each about 0 for a usual picture."""
    sizes = torch.cat([*parts.contrasts, parts.stain + 0.003], 1).log() + 3.7
    return torch.cat([sizes, parts.light.mean((2, 3), keepdim=True) + 0.8], 1).flatten(1)


def _conv(inputs: int, outputs: int, side: int = 3, stride: int = 1) -> nn.Conv2d:
    layer = nn.Conv2d(inputs, outputs, side, stride, side // 2)
    nn.init.kaiming_normal_(layer.weight, nonlinearity="relu" if side > 1 else "linear")
    nn.init.zeros_(layer.bias)
    return layer


def _head(inputs: int, start: list[float]) -> nn.Conv2d:
    """At first it gives `start`, whatever it sees."""
    layer = _conv(inputs, len(start), 1)
    nn.init.zeros_(layer.weight)
    layer.bias.data = torch.tensor(start)
    return layer


class UNet(nn.Module):
    def __init__(self, planes: int, numbers: int, widths: tuple[int, ...]) -> None:
        super().__init__()
        self.down = nn.ModuleList(_conv(*step, 3, 2) for step in itertools.pairwise((planes, *widths)))
        self.across = nn.ModuleList(_conv(width, width) for width in widths)
        self.told = nn.ModuleList(nn.Linear(numbers, width) for width in widths)
        self.overall = _head(widths[-1], [0.0] * widths[-1])
        self.narrow = nn.ModuleList(_conv(coarse, fine, 1) for fine, coarse in itertools.pairwise(widths))
        self.up = nn.ModuleList(_conv(width, width) for width in widths[:-1])

    def forward(self, planes: Tensor, numbers: Tensor, added: list[Tensor]) -> list[Tensor]:
        """Features at each size, finest first. `added` joins them on the way down."""
        with torch.autocast("cpu", torch.bfloat16, enabled=HALF and self.training):
            x, skips = planes.clamp(-4, 4).contiguous(memory_format=torch.channels_last), []
            added = [each.to(PRECISION) for each in added] if self.training else added
            for down, across, told, extra in zip(self.down, self.across, self.told, added, strict=True):
                x = (down(x) + (extra + told(numbers)[..., None, None])).relu()
                skips.append(x := across(x).relu())
            outputs = [x := x + self.overall(x.mean((2, 3), keepdim=True))]
            for narrow, up, skip in zip(self.narrow[::-1], self.up[::-1], skips[-2::-1], strict=True):
                outputs.insert(0, x := up(functional.interpolate(narrow(x), scale_factor=2) + skip).relu())
        return [output.float() for output in outputs]


class FaceReader(nn.Module):
    """From `face_planes`: the octaves that make the person, less the portrait's light and mood, and notes on them."""

    def __init__(self) -> None:
        super().__init__()
        self.net = UNet(16, 6, FACE_WIDTHS)
        shapes = [(1, width, SIZE >> level, SIZE >> level) for level, width in enumerate(FACE_WIDTHS, 2)]
        self.places = nn.ParameterList(torch.zeros(shape) for shape in shapes)
        self.notes = nn.ModuleList(_conv(*widths, 1) for widths in zip(FACE_WIDTHS, FRAME_WIDTHS, strict=True))
        self.shine = _head(FACE_WIDTHS[0], [-2.0])

    def forward(self, planes: Tensor) -> list[Tensor]:
        """Four octaves of brightness, their envelopes, and features at three sizes."""
        parts = split(planes[:, :3], SOLID.expand(len(planes), 1, SIZE, SIZE))
        shown = torch.cat([*_shown(parts), pooled(planes[:, 3:])], 1)
        shown = torch.cat([shown, shown[:, [4, 5, 6, 11]].flip(3)], 1)  # light is lopsided, and a face hardly is
        features = self.net(shown, _strengths(parts), [5 * place for place in self.places])  # 5, to learn them faster
        owns = [8 * torch.tanh(one / (8 * usual)) for one, usual in zip(parts.greys, parts.contrasts, strict=True)]
        # What is dark on one side only is a shadow or a lock of hair.
        owns[1:] = [(own + own.flip(3)) / 2 for own in owns[1:]]
        # Shine is where the finer octaves are bright together.
        shine = enlarged(smoothed(self.shine(features[0]).sigmoid())) * (merged(owns[1:3]) / 3).clamp(0, 1)
        shines = [enlarged(shine), shine, pooled(shine), 0]
        greys = [(own - own.relu() * shines[i]) * pooled(MOODLESS[i], i) for i, own in enumerate(owns)]
        hues = merged(parts.stains) / (parts.stain + 0.004)
        hues = 4 * torch.tanh((hues + hues.flip(3)) / 8)
        return [
            *greys,
            envelopes(owns),
            hues,
            *(note(feature) for note, feature in zip(self.notes, features, strict=True)),
        ]


class Painted(NamedTuple):
    old: Tensor  # the frame's log colour, with what covers it filled in
    change: Tensor  # of that log colour
    kept: Tensor  # the share of the frame's own finer detail that stays
    added: Tensor  # and the share of the portrait's that comes in


class FramePainter(nn.Module):
    """From `frame_planes`, `frame_state` and what the reader gave: the change to one frame."""

    def __init__(self) -> None:
        super().__init__()
        self.net = UNet(16, STATE + 6, FRAME_WIDTHS)
        # The fields start at a plain exchange of the three finer octaves. `forward` names them.
        self.fine = _head(FRAME_WIDTHS[0], [2.0, 0.4, -0.5, 1.5, 0.8, -0.5, 0.0, 0.0, 0.0])
        self.broad = _head(FRAME_WIDTHS[1], [1.0, 0.0, 0.5, 0.0, 0.0])
        self.overall = _head(FRAME_WIDTHS[2], [0.0, 0.0, 0.0, 3.0])
        usual = split(torch.tensor(maps.resize(prior().texture, SIZE)).permute(2, 0, 1)[None], SOLID)
        self._usual = [USUAL * one / contrast for one, contrast in zip(usual.greys, usual.contrasts, strict=True)]

    def forward(self, planes: Tensor, state: Tensor, *face: Tensor) -> Painted:
        greys, envelope, hues, notes = face[:4], face[4], face[5], face[6:]
        matte, shadows = planes[:, 5:6], planes[:, 6:]
        parts = split(planes[:, :3] - shadows, planes[:, 3:4] * SOLID)
        sights = pooled(planes[:, 3:6])
        # A face is nearly symmetric, so most of what is lopsided in it is the light.
        sight = (2 * sights[:, :1] * sights[:, 1:2]).clamp(max=1)
        both = sight * sight.flip(3) / 2
        lopsided = [(one - one.flip(3)) * pooled(both, index) for index, one in enumerate(parts.greys[1:])]
        sides = lopsided[0] / parts.contrasts[1], enlarged(lopsided[1] / parts.contrasts[2])
        features = self.net(
            torch.cat([*_shown(parts), sights, *sides], 1), torch.cat([state, _strengths(parts)], 1), notes
        )
        fine, broad = smoothed(self.fine(features[0]).sigmoid()), self.broad(features[1]).sigmoid()
        taken, put, spared, lost, added, cleared, tinted, singled, lean = fine.split(1, 1)
        broad_taken, broad_put, broad_spared, held, broad_lean = broad.split(1, 1)
        overall = self.overall(features[2].mean((2, 3), keepdim=True))
        tilts = (MOST_TILT * overall[:, :3].tanh()).exp().split(1, 1)
        believed = overall[:, 3:].sigmoid()  # the share of the plate's contrast that is the face's, and not shadows'
        believed = believed * boldness(parts, planes)

        hiding = state[:, -1:, None, None]
        hidden = hiding * pooled(SKIN, 2)  # moles, scars and tattoos go
        taken, lost, cleared = (torch.maximum(share, hidden) for share in (taken, lost, cleared))
        # A beard goes on under the jaw, where no paint reaches, so it stays whole rather than half shaved.
        old = grey(parts.filled)
        zones = mean(pooled(old + shadows, 2), BEARD_ZONES * pooled(planes[:, 3:4], 2))
        darker = torch.minimum(zones[:, :1] - zones[:, 2:4], zones[:, 1:2] - zones[:, 4:])
        bearded = ((darker - BEARD_SHADE[0]) / (BEARD_SHADE[1] - BEARD_SHADE[0])).clamp(0, 1)
        shaven = 1 - (bearded * BEARDS).amax(1, keepdim=True) * (0.8 - 0.8 * hiding)
        taken, put = taken * shaven, put * shaven
        # Part by part, the new features are held to the strength of the plate's, as far as a field says.
        contrasts = torch.cat(parts.contrasts[:3], 1)
        ratio = ((envelopes(parts.greys) / contrasts).mean(1, True) + FAINT) / (envelope.mean(1, True) + FAINT)
        put = MOST_PUT * believed * put * enlarged((ratio.clamp(max=2.5).log() * held * MOST_HELD).exp())

        most_lean = MOST_LEAN + (MOST_LEAN_IN_HIDING - MOST_LEAN) * hiding
        lean = lean * most_lean * shaven

        def exchange(index: int, taken: Tensor, put: Tensor, spared: Tensor, lean: Tensor, singled: Tensor) -> Tensor:
            old, side, contrast = parts.greys[index], lopsided[index - 1], parts.contrasts[index]
            unusual = 3 * torch.tanh(((old - side) / contrast - self._usual[index]) / 3)
            new = greys[index] + MOST_SINGLED * singled * (greys[index] - 1.3 * self._usual[index])
            return (put * new - lean * unusual) * contrast - taken * (old - spared * side)

        light = exchange(
            3,
            0.5 + broad_taken / 2,
            MOST_PUT * believed * broad_put,
            broad_spared,
            broad_lean * most_lean,
            pooled(singled),
        )
        forehead = OFF_FOREHEAD + (1 - OFF_FOREHEAD) * hiding
        shade = exchange(2, taken, put * tilts[2] * OFF_FOREHEAD, spared, lean, singled) * INNER[0]
        shade = shade + enlarged(light) * INNER[1] * shaven * forehead
        fields = torch.cat([taken, put * tilts[1], spared * (1 - hidden), lean / 2, singled], 1)
        middle = exchange(1, *enlarged(fields).split(1, 1))
        taken, put, lost, added = enlarged(
            torch.cat([taken, put * tilts[0] * SOFTENING, taken * lost, put * added], 1), 2
        ).split(1, 1)
        finest = put * greys[0] * parts.contrasts[0] - taken * parts.greys[0]
        brightness = _like_the_skin(parts, merged([finest, middle, shade]))
        brightness = _within_range(old + shadows, brightness, planes)
        # An edge that is taken out would leave its finest part behind as an etched line.
        edges = smoothed(pooled(parts.greys[0].abs())) + parts.greys[1].abs()
        lost = torch.maximum(lost, taken * enlarged(smoothed((edges / EDGE - 0.4).clamp(0, 1))))

        # Colour follows brightness as the plate's own skin does, and departs from that no more than the plate's does.
        # A black brow or beard that is merely lightened turns grey, so what is lightened takes the skin's hue.
        small = pooled(brightness)
        slope = _warmed(parts)
        cleared = enlarged(cleared) * merged(parts.stains)
        colour = slope * small.clamp(-SHADING, SHADING) - cleared
        below = (pooled(old) + small - enlarged(parts.skin_level, 2)).clamp(-SHADING, 0.1)
        bare = enlarged(parts.skin_hue, 2) + slope * below - pooled(parts.filled) + pooled(old)
        dulled = torch.minimum((-small).relu(), (pooled(old) - enlarged(parts.skin_level, 2)).relu())
        colour = colour + (bare - colour) * (smoothed(small.relu() + dulled) / LIGHTENED).clamp(max=1)

        colour = colour + hues * parts.stain * enlarged(MOST_TINT * tinted) * pooled(taken)

        # Lips look right only as the plate has them, and so does a nose that is turned. The warp reshapes both.
        turn = (state[:, :2, None, None].norm(dim=1, keepdim=True) - NOSE_TURN[0]) / (NOSE_TURN[1] - NOSE_TURN[0])
        skin = (
            matte
            * (OFF_EYES * (1 - (0.8 - 0.4 * hiding) * LIPS) * OFF_NOSTRILS)
            * (1 - NOSE * (0.75 * turn.clamp(0, 1)))
        )
        plain = enlarged(shade.clamp(*EYE_SHADE), 2) * (matte - skin) * (1 - 0.5 * LIPS)
        change = (brightness + enlarged(colour)) * skin + plain
        # Where dark brows give way to faint ones, some of the actor's stay. Without them the face looks wiped.
        was, lighter = mean(enlarged(parts.skin_level, 3) - old, BROWS), mean(brightness, BROWS)
        brows = ((lighter - (1 - LEAST_BROW) * was.relu()) / (lighter.relu() + 0.02)).clamp(0, 0.6)
        own = (1 - OWN * (1 - hiding)) * (1 - brows * NEAR_BROWS * (1 - hiding))
        skin, change = skin * own, change * own
        kept = (1 - lost * skin) * enlarged((-3 * smoothed(pooled(brightness * skin).relu())).exp())
        return Painted(parts.filled + shadows, change, kept, added * skin)


def _darkest(planes: Tensor) -> Tensor:
    return (grey(planes[:, :3]) + 9 * (1 - planes[:, 3:4])).amin((2, 3), keepdim=True)


def boldness(parts: Split, planes: Tensor) -> Tensor:
    """How much more contrast than the actor's the picture has room for. Black pupils tell a smooth face from haze."""
    depth = mean(grey(parts.filled), SKIN) - _darkest(planes)
    return (DEPTH * depth / parts.contrasts[2]).clamp(1, 3).sqrt()


def _warmed(parts: Split) -> Tensor:
    """The change of hue with brightness. Light bounces about in a crease, so new shade is never greyer than the skin."""
    hue, slope = parts.skin_hue.mean((2, 3), keepdim=True), parts.slope - 1
    length = hue.norm(dim=1, keepdim=True) + 1e-3
    warmth = -(slope * hue).sum(1, keepdim=True) / length
    return slope - hue / length * ((WARMTH * length).clamp(max=MOST_WARMTH) - warmth).relu()


def _like_the_skin(parts: Split, change: Tensor) -> Tensor:
    """No highlight is much brighter than the plate's near it, nor any hollow in plain skin much deeper."""
    old, level, slack = grey(parts.filled), enlarged(parts.skin_level), parts.contrasts[2]
    small = pooled(old, 2)
    top, bottom = (smoothed(smoothed(functional.max_pool2d(each, 5, 1, 2))) for each in (small - level, level - small))
    rooms = [level, top.relu() + SLACK[0] * slack, bottom.relu() + slack * (SLACK[1] + 20 * (1 - PLAIN))]
    level, above, below = enlarged(torch.cat(rooms, 1), 2).split(1, 1)
    new = old + change - level
    limited = _within(new.relu(), above) - _within((-new).relu(), below) + level - old
    return torch.minimum(torch.maximum(limited, change.clamp(max=0)), change.relu())


def _within_range(old: Tensor, change: Tensor, planes: Tensor) -> Tensor:
    """No new feature is darker than the darkest of the actor's, and highlights roll off as a camera's do."""
    above, below = (0.03 - old).clamp(min=0.05), (old - _darkest(planes)).clamp(min=0.05)
    return _within(change.relu(), above) - _within((-change).relu(), below)


def _within(amount: Tensor, room: Tensor) -> Tensor:
    """Unchanged up to half of the room, and then ever less."""
    half = room / 2
    return torch.minimum(amount, half) + half * torch.tanh((amount / half - 1).relu())


def new_painter() -> nn.ModuleDict:
    return nn.ModuleDict({"reader": FaceReader(), "frame": FramePainter()})
