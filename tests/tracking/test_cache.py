import os
import shutil

import numpy as np
import pytest

import facedouble
from facedouble.jobs import workshop as workshop_module
from facedouble.media import open_plate
from facedouble.tracking import cache

from scenes import moving_shot, write_clip


@pytest.fixture
def trackings(tmp_path, monkeypatch):
    """An empty cache, and a list that grows each time a plate is really tracked."""
    monkeypatch.setenv("FACEDOUBLE_CACHE", str(tmp_path / "cache"))
    calls, analyse = [], workshop_module.analyse
    monkeypatch.setattr(workshop_module, "analyse", lambda *given: calls.append(1) or analyse(*given))
    return calls


def entries(tmp_path):
    return list((tmp_path / "cache" / "tracks").glob("*"))


def test_faces_and_then_swap_track_once_and_change_nothing_by_it(plate, portrait, tmp_path, trackings):
    facedouble.swap(plate, portrait, tmp_path / "fresh.mkv", lossless=True)
    facedouble.faces(plate, tmp_path / "sheet.png")
    facedouble.swap(plate, portrait, tmp_path / "cached.mkv", lossless=True)
    assert len(trackings) == 1
    for fresh, cached in zip(
        *(open_plate(tmp_path / name).frames() for name in ("fresh.mkv", "cached.mkv")), strict=True
    ):
        assert np.array_equal(fresh.read(fresh.box), cached.read(cached.box))


def test_an_entry_holds_only_small_records(plate, workshop, tmp_path, trackings):
    workshop.analyse(open_plate(plate), None)
    with np.load(entries(tmp_path)[0]) as stored:
        assert {stored[name].shape for name in stored if name != "index"} == {(20,), (20, 12), (20, 478, 3)}


def test_other_content_under_the_same_name_and_date_is_tracked_again(plate, workshop, tmp_path, trackings):
    copy = shutil.copy2(plate, tmp_path / "shot.mp4")
    workshop.analyse(open_plate(copy), None)
    write_clip(copy, moving_shot(5, (480, 320)))
    os.utime(copy, ns=(plate.stat().st_atime_ns, plate.stat().st_mtime_ns))
    assert workshop.analyse(open_plate(copy), None).frames == 5


def test_a_damaged_entry_is_made_again(plate, workshop, tmp_path, trackings):
    workshop.analyse(open_plate(plate), None)
    (entry,) = entries(tmp_path)
    entry.write_bytes(entry.read_bytes()[:5000])
    assert workshop.analyse(open_plate(plate), None).frames == 20
    assert len(trackings) == 2


def test_the_oldest_entries_go_when_the_cache_is_full(workshop, tmp_path, trackings, monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 60_000)
    for frames in (3, 4, 5):
        workshop.analyse(open_plate(write_clip(tmp_path / "shot.mp4", moving_shot(frames, (320, 240)))), None)
    assert sorted(cache.load(entry).frames for entry in entries(tmp_path)) == [4, 5]


def test_hide_leaves_no_meshes_behind(plate, tmp_path, trackings):
    facedouble.hide(plate, tmp_path / "out.mp4")
    assert entries(tmp_path) == []
