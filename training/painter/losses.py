"""What a painted face is held to: likeness, the plate's own light and contrast, and critics that can't tell."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from facedouble.engines.mesh.kernels import GRAIN
from facedouble.engines.mesh.planes import SIZE
from facedouble.surface import maps
from facedouble.surface.regions import blob, regions
from facedouble.tracking.unwrap import BLACK
from training.cover.muon import HALF
from training.painter.exchange import FAINT, Painted, boldness
from training.painter.judges import VIEW, VIEW_EYES, VIEW_UNIT, Features, frozen
from training.painter.octaves import SOLID, STEADY, as_map, enlarged, envelopes, grey, halve, mean, pooled, split

_parts = regions(SIZE)
_features = maps.blur(_parts.brows + maps.ramp(_parts.from_eyes, 0.22, 0.12) + blob(SIZE, 0, 0.5, 0.36, 0.3), 0.03)
# Forehead, cheeks and the space between the brows: shading here is light and mood more than it is the person.
PLAIN = as_map(_parts.skin * (1 - _features.clip(0, 1)) * (1 - 0.6 * _parts.beard))
HAIRLESS = as_map(1 - 0.75 * maps.blur(_parts.brows, 0.08))  # one person's brows may well be stronger than another's
BOLDER = 0.12  # in log contrast: a little more than the plate has goes unseen, and adds likeness
RESTRAINT = 0.01  # on a critic's certainty, which would otherwise grow until it drowned the other losses
_y, _x = torch.meshgrid(*[(torch.arange(VIEW // 4) + 0.5) * 4 / VIEW_UNIT] * 2, indexing="ij")
_MIDDLE = (((_x - VIEW / 2 / VIEW_UNIT) / 1.0) ** 2 + ((_y - VIEW_EYES / VIEW_UNIT - 0.45) / 1.3) ** 2 < 1).float()


def drawn(painted: Painted, picture: Tensor, places: Tensor, detail: Tensor | None = None) -> Tensor:
    """As `kernels.repaint` and compositing do it. `picture` is the warped plate, with its cover as a fourth channel."""
    layers = torch.cat([painted.change, painted.kept - 1, painted.added], 1)
    grid = (2 * places - 1).permute(0, 2, 3, 1)
    change, lost, added = functional.grid_sample(layers, grid, align_corners=False).split([3, 1, 1], 1)
    old = functional.grid_sample(painted.old.detach(), grid, align_corners=False).exp()
    plate, cover = picture[:, :3].clamp(min=0) + BLACK, picture[:, 3:].clamp(0, 1)
    own = plate / old - 1
    new = (plate + lost * (old * (own - own.clamp(-GRAIN, GRAIN)))) * change.exp()
    if detail is not None:
        new = new * (1 + added * detail)
    return new + (plate - new) * cover - BLACK


def light_loss(result: Tensor, plate: Tensor) -> Tensor:
    """The change that is left after a blur of 0.2 eye distances, with hue counting double."""
    taps = torch.exp(-torch.arange(-4.0, 5).square() / 8)
    kernel = (torch.outer(taps, taps) / taps.sum() ** 2).expand(3, 1, 9, 9)
    change, level = (functional.conv2d(pooled(x, 2), kernel, padding=4, groups=3) for x in (result - plate, plate))
    change = change / (grey(level) + 0.15)
    brighter = grey(change)
    return mean(torch.cat([brighter, 2 * (change - brighter)], 1).norm(dim=1, keepdim=True), _MIDDLE[None, None]).mean()


def paint_losses(painted: Painted, planes: Tensor) -> dict[str, Tensor]:
    """What makes a face look drawn on, each against the plate's own."""
    seen = planes[:, 3:4]
    before = split(painted.old.detach(), seen * SOLID)
    bolder = BOLDER + boldness(before, planes).log()
    costs = seen * (0.4 * SOLID + PLAIN)
    octaves, level = [], painted.change
    for _ in range(4):
        coarser = halve(level)
        octaves.append(level - enlarged(coarser))
        level = coarser
    changes = [grey(octave) for octave in octaves]
    contrast = effort = stain = new_power = old_power = 0
    for index, (old, change, usual) in enumerate(zip(before.greys, changes, before.contrasts, strict=True)):
        steady = pooled(seen * STEADY, index)
        new_squares, old_squares = (old + change).square(), old.square()
        powers = mean(new_squares, steady) + 1e-6, mean(old_squares, steady) + 1e-6
        new_power, old_power = new_power + powers[0], old_power + powers[1]
        contrast = contrast + _outside((powers[0] / powers[1]).log() / 2, -0.15, bolder + 0.08) / 4
        effort = effort + (change.abs() * pooled(costs, index) / usual).mean() / 4
        if index in (1, 2):
            stains = before.stains[index - 1]
            new = stains + octaves[index] - before.slope * change
            ratio = (mean(new.square(), steady).sum(1) + 1e-5) / (mean(stains.square(), steady).sum(1) + 1e-5)
            stain = stain + (ratio.log() / 2 + 0.03).relu().mean() / 2
    contrast = contrast + _outside((new_power / old_power).log() / 2, 0, bolder)

    # Part by part, a face that is stronger than the plate's looks drawn on, and plain skin blotchy. Weak features look
    # waxy, but plain skin may always be plainer.
    faint, plain = FAINT * torch.cat(before.contrasts[:3], 1), pooled(PLAIN, 3)
    news = [old + change for old, change in zip(before.greys, changes, strict=True)]
    ratio = ((envelopes(news) + faint) / (envelopes(before.greys) + faint)).log()
    faults = (1 + plain) * (ratio - bolder * (1 - 0.6 * plain)).relu().square() + (1 - plain) * (-ratio).relu().square()
    harsh = 3 * mean(faults, pooled(seen * SOLID * HAIRLESS, 3)).mean()
    return {"contrast": contrast, "harsh": harsh, "effort": effort, "stain": stain}


def _outside(value: Tensor, least: float, most: Tensor) -> Tensor:
    return ((least - value).relu() + (value - most).relu()).mean()


def sharpness_loss(result: Tensor, plate: Tensor) -> Tensor:
    """Close-ups have as much fine detail as the plate's do."""
    fine = [
        (x[:, 1:2, 1:-1, 1:-1] - functional.avg_pool2d(x[:, 1:2], 3, 1)).abs().mean((1, 2, 3)) for x in (result, plate)
    ]
    return (((fine[0] + 1e-4) / (fine[1] + 1e-4)).log().abs() - 0.05).relu().mean()


def steadiness_loss(relit: Painted, painted: Painted, planes: Tensor) -> Tensor:
    """Shadows and noise change nothing of the paint, so they stay where they were and nothing flickers."""
    return mean((relit.change - painted.change[: len(planes)].detach()).abs(), planes[:, 3:4] * SOLID).mean()


class Critic(nn.Module):
    """Spot by spot, how much more real one picture looks than another, judged on frozen features."""

    def __init__(self, stages: int) -> None:
        super().__init__()
        self.heads = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(width, 64, 1),
                nn.LeakyReLU(0.2),
                nn.Conv2d(64, 64, 3, 2 if width == 64 else 1, 1),
                nn.LeakyReLU(0.2),
                nn.Conv2d(64, 1, 1),
            )
            for width in Features.WIDTHS[:stages]
        )

    def forward(self, real: list[Tensor], painted: list[Tensor]) -> list[Tensor]:
        with torch.autocast("cpu", torch.bfloat16, enabled=HALF):
            return [
                head(one).float() - head(other).float()
                for head, one, other in zip(self.heads, real, painted, strict=True)
            ]


class Critics(nn.Module):
    """One for the whole face, and one for close-ups at the size that people see."""

    def __init__(self) -> None:
        super().__init__()
        self.whole, self.close = Critic(3), Critic(2)
        self._features = [frozen(Features())]  # in a list, to keep it out of what is trained and saved

    def forward(self, result: Tensor, warped: Tensor, close: bool) -> tuple[Tensor, Tensor]:
        """The painter's loss and the critic's. The real picture is the same plate, merely warped."""
        critic = self.close if close else self.whole
        if not close:
            result, warped = (x[:, :, 16:-8, 16:-16] for x in (result, warped))
        level, spread = warped.mean((2, 3), keepdim=True), warped.std((2, 3), keepdim=True).mean(1, keepdim=True)
        gain = (0.16 / spread).clamp(max=3)  # a viewer's eye adapts to a flat or dark shot too
        real, painted = (self._features[0]((x - level) * gain + 0.5, len(critic.heads)) for x in (warped, result))
        leads = critic.requires_grad_(False)(real, painted)
        fooling = sum(functional.softplus(lead.clamp(min=0)).mean() for lead in leads) / len(leads)
        leads = critic.requires_grad_(True)(real, [each.detach() for each in painted])
        return fooling, sum((functional.softplus(-lead) + RESTRAINT * lead.square()).mean() for lead in leads) / len(
            leads
        )
