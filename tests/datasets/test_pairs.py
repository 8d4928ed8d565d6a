import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from livingswap import makings

import facedouble
from facedouble import InputError, RefusedError
from facedouble.datasets import building
from facedouble.datasets.clips import validation_keys
from facedouble.datasets.layout import SPLITS, VIDEOS, read_samples
from facedouble.provenance import guard

import scenes

FEMALE_FACE, MALE_FACE = 1, 12  # the guard's classes; a face stands in for explicit material


@pytest.fixture
def two_clips(tmp_path):
    folder = tmp_path / "clips"
    folder.mkdir()
    for name in ("person1.mp4", "person2.mp4"):
        shutil.copy(makings.clips() / name, folder)
    return folder


def videos_of(data, sample):
    return {kind: scenes.frames_of(sample.video(data, kind)).astype(int) for kind in VIDEOS}


def test_the_input_is_the_labelled_swap_and_the_truth_is_the_real_clip():
    report = makings.pairs()
    sample = report.train[0]
    videos = videos_of(report.output, sample)
    assert {video.shape for video in videos.values()} == {(makings.FRAMES, 64, 64, 3)}
    change, inside = np.abs(videos["input"] - videos["truth"]).mean(axis=3), videos["mask"][..., 0] > 127
    assert change[inside].mean() > 2 * change[~inside].mean()
    assert 0.2 < inside.mean() < 0.6 and inside[:, 32, 32].all() and not inside[:, 0, 0].any()
    assert (videos["pose"].max(axis=3) > 100)[inside].mean() > 0.05
    assert facedouble.verify(sample.video(report.output, "input")).label
    assert not facedouble.verify(sample.video(report.output, "truth")).label


def test_no_clip_is_on_both_sides_even_as_a_face():
    report = makings.pairs()
    held_out = {sample.clip for sample in report.validation}
    assert len(held_out) == 1 and len(report.train) == 6
    assert not held_out & {name for sample in report.train for name in (sample.clip, sample.face)}
    assert all(sample.face != sample.clip for sample in report.train + report.validation)


def test_the_index_is_a_video_folder():
    data = makings.pairs().output
    for split in SPLITS:
        rows = [json.loads(line) for line in (data / split / "metadata.jsonl").read_text().splitlines()]
        assert [row["name"] for row in rows] == [sample.name for sample in read_samples(data, split)]
        assert all((data / split / row[f"{kind}_file_name"]).is_file() for row in rows for kind in VIDEOS)


def test_a_run_that_is_cut_short_resumes_to_the_same_pictures(two_clips, tmp_path, monkeypatch):
    whole = facedouble.pairs(two_clips, tmp_path / "whole", size=64)
    build, built = building.Builder.build, []

    def cut_short_once(builder, clip, *rest):
        built.append(clip.name)
        if len(built) == 2:
            raise KeyboardInterrupt
        return build(builder, clip, *rest)

    monkeypatch.setattr(building.Builder, "build", cut_short_once)
    with pytest.raises(KeyboardInterrupt):
        facedouble.pairs(two_clips, tmp_path / "cut", size=64)
    with pytest.raises(InputError, match="never finished"):
        read_samples(tmp_path / "cut", "train")
    resumed = facedouble.pairs(two_clips, tmp_path / "cut", size=64)
    assert built == ["person1.mp4", "person2.mp4", "person2.mp4"]
    assert resumed.train == whole.train
    for sample in whole.train:
        np.testing.assert_equal(videos_of(resumed.output, sample), videos_of(whole.output, sample))
    with pytest.raises(InputError, match=r"made with seed 0, not 1.*--overwrite"):
        facedouble.pairs(two_clips, tmp_path / "cut", size=64, seed=1)


def test_the_command_drops_failures_with_their_reasons_and_loads_no_torch(tmp_path, portrait):
    clips = tmp_path / "clips"
    (clips / "more").mkdir(parents=True)
    other_shot = [np.full((192, 192, 3), (220, 40, 30), np.uint8)] * 6
    scenes.write_clip(clips / "more" / "cut.mp4", [*other_shot, *makings.acting(2, 18)])
    scenes.write_clip(clips / "empty.mp4", other_shot)
    scenes.write_clip(clips / "short.mp4", makings.acting(3, 8))
    shutil.copy(clips / "empty.mp4", clips / "twin.mp4")
    (clips / "broken.mp4").write_bytes(b"not a video")
    script = "import sys; from facedouble.cli import main\ntry: main()\nfinally: assert 'torch' not in sys.modules"
    flags = [
        "pairs",
        clips,
        "-o",
        tmp_path / "data",
        "--faces",
        portrait.parent,
        "--size",
        "32",
        "--held-out",
        "0",
        "--json",
    ]
    run = subprocess.run([sys.executable, "-c", script, *flags], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    reasons = {entry["clip"]: entry["reason"] for entry in json.loads(run.stdout)["dropped"]}
    assert reasons.pop("broken.mp4")
    assert reasons == {
        "empty.mp4": "no face was found",
        "short.mp4": "no face stays for 17 frames",
        "twin.mp4": "it is a copy of empty.mp4",
    }
    (sample,) = read_samples(tmp_path / "data", "train")
    assert (sample.clip, sample.face, sample.first, sample.frames) == ("more/cut.mp4", portrait.name, 6, 18)


def test_a_refused_clip_leaves_nothing(two_clips, tmp_path, monkeypatch):
    monkeypatch.setattr(guard, "EXPLICIT_CLASSES", [FEMALE_FACE, MALE_FACE])
    with pytest.raises(RefusedError, match=r"person\d\.mp4"):
        facedouble.pairs(two_clips, tmp_path / "data", size=32)
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": 100}, "multiple of 16"),
        ({"frames": 3}, "--frames"),
        ({"held_out": 1}, "--held-out"),
        ({"faces": "nowhere"}, "nowhere.*portraits"),
        ({"clips": "nowhere"}, "nowhere: no such folder"),
    ],
)
def test_bad_options_are_named(two_clips, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        facedouble.pairs(**{"clips": two_clips, "output": tmp_path / "data"} | options)
    assert not (tmp_path / "data").exists()


def test_a_folder_of_other_things_is_never_written_into(two_clips):
    with pytest.raises(InputError, match="is not a Face2Face data set"):
        facedouble.pairs(two_clips, two_clips.parent, overwrite=True)


def test_only_outright_failures_are_dropped():
    grey, white, seen = np.full((2, 8, 8, 3), 100, np.uint8), np.full((2, 8, 8, 3), 255, np.uint8), np.ones(2)
    assert building.failure({"input": white, "truth": grey, "mask": white}, seen) is None
    assert "lost" in building.failure({"input": white, "truth": grey, "mask": white}, seen * 0.2)
    assert "hidden" in building.failure({"input": white, "truth": grey, "mask": white * 0}, seen)
    assert "nothing" in building.failure({"input": grey, "truth": grey, "mask": white}, seen)


@given(st.integers(0, 50), st.integers(building.SHORTEST, 3000), st.integers(building.SHORTEST, 300))
def test_pieces_share_out_a_track(first, length, frames):
    pieces = building.pieces(range(first, first + length), frames)
    assert [number for piece in pieces for number in piece] == list(range(first, first + length))
    assert all(building.SHORTEST <= len(piece) <= 2 * frames for piece in pieces)


@given(st.sets(st.text("abc", min_size=1), min_size=3), st.floats(0.01, 0.99), st.integers(0, 9))
def test_a_split_has_both_sides_whatever_the_order_of_the_clips(keys, share, seed):
    apart = validation_keys(sorted(keys), share, seed)
    assert apart and len(keys - apart) >= 2
    assert apart == validation_keys(sorted(keys, reverse=True), share, seed)
