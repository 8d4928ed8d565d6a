"""The artist's own matte of what must stay."""

import numpy as np
import pytest
from film.plates import FACE, SIZE, clip, decoded, sequence, stored
from media.footage import make_image, pictures

import facedouble
from facedouble import InputError

EDGE = SIZE[0] // 2 + 1  # odd, so that it cuts through shared chroma


def left_side(width=SIZE[0], height=SIZE[1], index=1):
    """Black on frame 0."""
    rgb = np.zeros((height, width, 3), np.uint8)
    rgb[:, :EDGE] = 255 * (index > 0)
    return rgb


def numbered(folder, numbers):
    for index, number in enumerate(numbers):
        make_image(folder / f"h.{number:04d}.png", left_side(index=index))
    return folder


@pytest.mark.parametrize(
    "make",
    [
        lambda folder: clip(folder / "h.mp4", "libx264", draw=left_side, options={"crf": "8"}),
        lambda folder: numbered(folder / "h", [0, 1, 2, 3]),
        lambda folder: numbered(folder / "h", [1, 2, 3]),
    ],
)
def test_what_is_held_out_stays_exactly_frame_by_frame(tmp_path, make):
    plate = clip(tmp_path / "a.mkv")
    report = facedouble.swap(plate, FACE, holdout=make(tmp_path), matte=tmp_path / "m.mkv")
    changed = (pictures(report.output) != pictures(plate)).any(axis=-1)
    assert not changed[1:, :, :EDGE].any()
    assert changed[0, :, :EDGE].any() and changed[1:, SIZE[1] // 2, EDGE + 2 : EDGE + 20].mean() > 0.8
    assert decoded(tmp_path / "m.mkv", "gray")[1:, :, :EDGE].max() < 0.005
    assert not report.people[0].missed


def test_a_still_holds_on_every_frame_by_its_alpha(tmp_path):
    holdout = make_image(tmp_path / "h.png", np.dstack([np.zeros_like(left_side()), left_side()[..., 0]]))
    facedouble.swap(sequence(tmp_path / "in"), FACE, tmp_path / "out", holdout=holdout)
    changed = (stored(tmp_path / "out") != stored(tmp_path / "in")).any(axis=-1)
    assert not changed[..., :EDGE].any() and changed[..., EDGE].any(axis=1).all()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda folder: make_image(folder / "h.png", left_side(64, 48)), "64×48"),
        (lambda folder: numbered(folder / "h", [1000, 1001, 1002]), "nothing for frame 1003"),
        (lambda folder: clip(folder / "h.mkv", frames=2, draw=left_side), "nothing for frame 1003"),
    ],
)
def test_a_holdout_that_does_not_fit_is_refused(tmp_path, make, cause):
    with pytest.raises(InputError, match=cause):
        facedouble.swap(sequence(tmp_path / "in"), FACE, tmp_path / "out", holdout=make(tmp_path))
    assert not (tmp_path / "out").exists()
