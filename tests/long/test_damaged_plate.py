"""The refusal of a damaged plate says how to swap the part before the break, and that advice works."""

import re

import numpy as np
import pytest
from film.plates import FACE, clip, sequence
from long.stopping import LENGTH, names, shorten_segments
from media.footage import pictures

import facedouble
from facedouble import InputError

FRAMES = 3 * LENGTH


def cut_video(path):
    layout = {"movflags": "faststart"} if path.suffix == ".mp4" else None
    clip(path, "libx264", frames=FRAMES, options={"g": "3"}, sound=[("aac", "eng")], container_options=layout)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 4 // 5 | 1])


def sequence_with_a_gap(path):
    (sequence(path, frames=FRAMES) / f"plate.{1001 + 2 * LENGTH}.png").unlink()


@pytest.mark.parametrize(
    ("name", "make"), [("a.mp4", cut_video), ("a.mkv", cut_video), ("a.ts", cut_video), ("a", sequence_with_a_gap)]
)
def test_the_part_before_the_break_can_be_swapped(tmp_path, monkeypatch, name, make):
    shorten_segments(monkeypatch)
    make(plate := tmp_path / name)
    with pytest.raises(InputError, match="--end") as refusal:
        facedouble.swap(plate, face=FACE)
    assert names(tmp_path) == [name]
    end = re.search(r"--end (\d+)", str(refusal.value))[1]

    report = facedouble.swap(plate, face=FACE, end=end)

    ((first, last),) = report.people[0].swapped
    assert last == int(end) and last - first >= 1.5 * LENGTH
    assert len(swapped := pictures(report.output)) == last - first + 1
    assert np.ptp(swapped, axis=(1, 2, 3)).min() > 0.5
