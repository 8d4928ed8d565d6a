import itertools

import numpy as np
import pytest

import facedouble
from facedouble.media import open_plate

from scenes import RATE, identity, moving_shot, person, write_clip


@pytest.mark.slow
def test_likeness_is_the_same_after_three_minutes(portrait, recogniser, tmp_path):
    cycle, frames = list(moving_shot(75, (480, 270))), 180 * RATE
    clip = write_clip(tmp_path / "long.mp4", itertools.islice(itertools.cycle(cycle), frames))
    report = facedouble.swap(clip, portrait)
    assert [(one.swapped, one.missed) for one in report.people] == [([(0, frames - 1)], [])]

    wanted = identity(recogniser, person(1))
    ends = (f for f in open_plate(report.output).frames() if f.number % 15 == 0 and not 75 <= f.number < frames - 75)
    start, end = np.reshape([identity(recogniser, f.view(f.box, f.box[2:])) @ wanted for f in ends], (2, -1)).mean(
        axis=1
    )
    assert end == pytest.approx(start, abs=0.003)
    assert end > identity(recogniser, cycle[0]) @ wanted + 0.05
