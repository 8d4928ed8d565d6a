"""The shape and the timing of blurs, `--blur` and `--region`."""

import numpy as np
import pytest
from hiding.bareness import BLURRED, LEFT, SIZE, detail_left, hidden, plate_of
from skimage import data

import facedouble
from facedouble import InputError
from facedouble.compositing.head_path import HeadPath
from facedouble.jobs.hiding.ledger import HidingLedger
from facedouble.tracking.window import Window

from scenes import frames_of, mesh_of, scene

NOISE = np.random.default_rng(0).integers(60, 200, (*SIZE[::-1], 3))


@pytest.mark.parametrize("roll", [0, 90])
def test_a_blur_has_the_heads_shape_and_holds_the_whole_face(roll, tmp_path):
    picture = scene(SIZE, (0, (260, 130), 0.9, roll), backdrop=NOISE)
    _, (before,), (after,) = hidden(tmp_path, [picture], blur=True)
    changed = (before != after).any(axis=2)
    across, down = changed.any(axis=0).sum(), changed.any(axis=1).sum()
    assert 1.2 < (across / down if roll else down / across) < 1.7
    assert max(across, down) < 240  # the head is 170 pixels high
    assert max(detail_left(before, after, at, 0.25) for at in mesh_of(picture)[::9, :2]) < BLURRED


def test_a_blur_eases_in_and_out_around_a_frame_that_rendering_finds_fault_with(tmp_path, monkeypatch):
    monkeypatch.setattr(HidingLedger, "_may_show", lambda _, drawn: drawn.crop.number == 8)
    report, before, after = hidden(tmp_path, [scene(SIZE, (0, LEFT, 1.1), backdrop=NOISE)] * 17)
    hair = [detail_left(old, new, (130, 55), 0.3) for old, new in zip(before, after, strict=True)]
    assert report.people[0].obscured == [(8, 8)]
    assert hair[8] < BLURRED
    assert hair[:3] + hair[14:] == pytest.approx([1] * 6)
    assert -0.35 < np.diff(hair[2:9]).min() <= np.diff(hair[2:9]).max() < 0 < np.diff(hair[8:15]).min()


def test_an_unseen_head_is_followed_between_sightings_and_its_blur_stops_growing():
    path = HeadPath.of_windows({0: Window(100, 100, 100), 1: Window(100, 100, 100), 201: Window(500, 100, 100)}, 25)
    assert path.bounds(101).centre[0] == pytest.approx((path.bounds(1).centre[0] + path.bounds(201).centre[0]) / 2)
    assert path.bounds(101).radius == pytest.approx(2 * path.head(101).radius)
    assert path.bounds(5000).radius == path.bounds(500).radius


def test_only_blurred_footage_is_not_called_synthetic_unless_it_already_was(tmp_path):
    plate = plate_of(tmp_path, [scene(SIZE, (0, LEFT, 1.1))])
    real = facedouble.hide(plate, tmp_path / "real.png", blur=True)
    again = facedouble.hide(facedouble.hide(plate).output, tmp_path / "again.png", blur=True)
    assert [(r.labelled, facedouble.verify(r.output).label) for r in (real, again)] == [(False, False), (True, True)]


def test_a_region_is_blurred_on_its_frames_and_nowhere_else(tmp_path):
    plate = plate_of(tmp_path, [np.dstack([data.text()[:160, :320]] * 3)] * 6)
    report = facedouble.hide(plate, region=["40,20,120,60@2-3", "300,150,90,90@5"], lossless=True)
    before, after = frames_of(plate), frames_of(report.output)
    assert [(one.frames, one.box) for one in report.blurred if one.cause == "region"] == [
        ((2, 3), (40, 20, 120, 60)),
        ((5, 5), (300, 150, 20, 10)),
    ]
    assert max(detail_left(before[n], after[n], (100, 50)) for n in (2, 3)) < BLURRED
    after[2:4, 20:80, 40:160], after[5, 150:, 300:] = before[2:4, 20:80, 40:160], before[5, 150:, 300:]
    assert np.array_equal(before, after)


@pytest.mark.parametrize(
    ("region", "cause"),
    [
        ("1,2,3", "not a box"),
        ("1,2,0,4", "not a box"),
        ("1,2,3,4@x-2", "not a frame or a time"),
        ("600,0,9,9", "outside the 520×260 frame"),
        ("1,2,3,4@7-9", "has frames 0 to 2"),
        ("1,2,3,4@2-1", "is after"),
    ],
)
def test_a_bad_region_is_refused(region, cause, tmp_path):
    plate = plate_of(tmp_path, [scene(SIZE)] * 3)
    with pytest.raises(InputError, match=f"--region.*{cause}"):
        facedouble.hide(plate, region=region)
    assert list(tmp_path.iterdir()) == [plate]
