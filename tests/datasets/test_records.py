"""A data set's index or a checkpoint's record that was changed is read, or refused in one line."""

from livingswap import makings

makings.skip_without_diffusion()
# ruff: noqa: E402

import json
from dataclasses import asdict

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from mangling import changed_bytes, changed_json

from facedouble.datasets.layout import DATA_SET, VIDEOS, Sample, read_samples, write_index
from facedouble.diffusion.checkpoints import CHECKPOINT, Checkpoint
from facedouble.diffusion.records import differences
from facedouble.engines.hifivfs import presets as hifivfs
from facedouble.engines.livingswap import presets as livingswap
from facedouble.errors import InputError

SAMPLE = Sample("a", "train", "a.mp4", "x.png", 0, 9, 25.0)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("records")
    DATA_SET.write(folder, {})
    write_index(folder, [SAMPLE], [])
    (folder / "train" / "a").mkdir()
    for kind in VIDEOS:
        SAMPLE.video(folder, kind).touch()
    return folder


@settings(max_examples=60)
@given(changed_json(SAMPLE.row()) | changed_bytes(json.dumps(SAMPLE.row()).encode()))
@example(b"[" * 100_000)
def test_a_changed_index_is_sound_or_refused(folder, content):
    (folder / "train" / "metadata.jsonl").write_bytes(content)
    try:
        samples = read_samples(folder, "train")
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert all(isinstance(sample.frames, int) and isinstance(sample.rate, float) for sample in samples)


@pytest.mark.parametrize("presets", [hifivfs, livingswap])
@settings(max_examples=60)
@given(data=st.data())
def test_a_changed_checkpoint_is_sound_or_refused(folder, presets, data):
    for preset in presets.PRESETS.values():
        Checkpoint(folder, "model", 3, asdict(preset.settings), {}).write()
        stored = Checkpoint.open(folder, "model").settings_as(presets.Settings)
        assert not differences(asdict(stored), asdict(preset.settings))
    whole = (record := folder / CHECKPOINT.file_name).read_bytes()
    record.write_bytes(data.draw(changed_json(json.loads(whole)) | changed_bytes(whole)))
    try:
        checkpoint = Checkpoint.open(folder, "model")
        checkpoint.file("weights")
        checkpoint.settings_as(presets.Settings)
    except InputError as error:
        assert "\n" not in str(error)
