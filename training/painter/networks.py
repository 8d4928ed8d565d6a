"""The painter's two networks. One reads the face once, and the other says for each frame how much of it to show.

Neither draws anything. They only say, in smooth fields, how much of the actor's features to take out and how much of
the portrait's to put in. Sharper fields learn patterns that please a recogniser, and that viewers see at once.

Both work with the picture's own contrast and colour divided out. So haze, darkness and coloured light need not be
learnt, and black and white stays so.
"""

import itertools

import torch
from torch import Tensor, nn
from torch.nn import functional

from facedouble.engines.mesh.planes import SIZE
from training.cover.muon import HALF, PRECISION
from training.painter.exchange import Fields, Frame, Painted, Reading, exchange
from training.painter.octaves import SOLID, Split, enlarged, envelopes, merged, pooled, smoothed, split
from training.painter.zones import MOODY

STATE = 8  # the numbers that `frame_state` gives
FACE_WIDTHS, FRAME_WIDTHS = (48, 96, 128), (32, 48, 64)  # at 32, 16 and 8 texels
TILTS = torch.tensor([1.0, 1.1, 0.78])[:, None, None]  # too much of the third octave looks like bruises
MOST_TILT = 0.1  # in log strength, from those; more would ring every edge
# The portrait's marks of mood are weakened outright, since a recogniser would gladly take them for the person.
MOODLESS = [pooled(1 - share * MOODY, index) for index, share in enumerate((0.92, 0.75, 0.0, 0.0))]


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
        """Four octaves of brightness, their envelopes and contrast, the hues, and features at three sizes."""
        parts = split(planes[:, :3], SOLID.expand(len(planes), 1, SIZE, SIZE))
        shown = torch.cat([*_shown(parts), pooled(planes[:, 3:])], 1)
        shown = torch.cat([shown, shown[:, [4, 5, 6, 11]].flip(3)], 1)  # light is lopsided, and a face hardly is
        features = self.net(shown, _strengths(parts), [5 * place for place in self.places])  # 5, to learn them faster
        owns = [8 * torch.tanh(one / (8 * usual)) for one, usual in zip(parts.greys, parts.contrasts, strict=True)]
        # What shows on one side only is mostly a shadow or a lock of hair, but a mole must not be copied across.
        twin = owns[1].flip(3)
        shared = torch.minimum(owns[1].relu(), twin.relu()) - torch.minimum((-owns[1]).relu(), (-twin).relu())
        owns[1:] = [0.7 * owns[1] + 0.4 * shared, *((own + own.flip(3)) / 2 for own in owns[2:])]
        # Shine is where the finer octaves are bright together.
        shine = enlarged(smoothed(self.shine(features[0]).sigmoid())) * (merged(owns[1:3]) / 3).clamp(0, 1)
        shines = [enlarged(shine), shine, pooled(shine), 0]
        greys = [(own - own.relu() * shines[i]) * MOODLESS[i] for i, own in enumerate(owns)]
        hues = merged(parts.stains) / (parts.stain + 0.004)
        hues = 4 * torch.tanh((hues + hues.flip(3)) / 8)
        return [
            *greys,
            envelopes(owns),
            parts.contrasts[2],
            hues,
            *(note(feature) for note, feature in zip(self.notes, features, strict=True)),
        ]


class FramePainter(nn.Module):
    """From `frame_planes`, `frame_state` and what the reader gave: the change to one frame."""

    def __init__(self) -> None:
        super().__init__()
        self.net = UNet(16, STATE + 6, FRAME_WIDTHS)
        # The fields start at a plain exchange of the three finer octaves. `Fields` names them.
        self.fine = _head(FRAME_WIDTHS[0], [2.0, 0.4, -0.5, 1.5, 0.8, -0.5, 0.0, 0.0, 0.0])
        self.broad = _head(FRAME_WIDTHS[1], [1.0, 0.0, 0.5, 0.0, 0.0])
        self.overall = _head(FRAME_WIDTHS[2], [0.0, 0.0, 0.0, 3.0])

    def forward(self, planes: Tensor, state: Tensor, *face: Tensor) -> Painted:
        parts = split(planes[:, :3] - planes[:, 6:], planes[:, 3:4] * SOLID)
        sights = pooled(planes[:, 3:6])
        sight = (2 * sights[:, :1] * sights[:, 1:2]).clamp(max=1)
        both = sight * sight.flip(3) / 2
        lopsided = [(one - one.flip(3)) * pooled(both, index) for index, one in enumerate(parts.greys[1:])]
        sides = lopsided[0] / parts.contrasts[1], enlarged(lopsided[1] / parts.contrasts[2])
        shown = torch.cat([*_shown(parts), sights, *sides], 1)
        features = self.net(shown, torch.cat([state, _strengths(parts)], 1), face[7:])
        overall = self.overall(features[2].mean((2, 3), keepdim=True))
        fields = Fields(
            *smoothed(smoothed(self.fine(features[0]).sigmoid())).split(1, 1),
            *self.broad(features[1]).sigmoid().split(1, 1),
            tilts=TILTS * (MOST_TILT * overall[:, :3].tanh()).exp(),
            believed=overall[:, 3:].sigmoid(),
        )
        return exchange(Frame(parts, lopsided, planes, state), Reading(face[:4], *face[4:7]), fields)


def new_painter() -> nn.ModuleDict:
    return nn.ModuleDict({"reader": FaceReader(), "frame": FramePainter()})
