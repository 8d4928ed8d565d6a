"""Whatever is typed or stored gives a value or one line of refusal, and what we write reads back."""

import json
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from mangling import changed_bytes, changed_json

from facedouble.errors import InputError
from facedouble.jobs.casting.choosing import Who, split_cast
from facedouble.jobs.moments import Moment, frames_between
from facedouble.jobs.rendering.segments import Segment
from facedouble.jobs.writing.journal import Journal
from facedouble.media import open_plate
from facedouble.media.numbering import Numbering
from facedouble.metrics.bench.manifest import FORMAT, Case, Clip, Manifest, Spot, read_manifest
from facedouble.metrics.bench.pairing import from_table
from facedouble.metrics.protocols import PROTOCOLS
from facedouble.tracking.track import Analysis

QUICK = settings(max_examples=60)
SEGMENT = Segment(6, [{".segments/6.packets": "0" * 64}], ["A note."], [[1, [[6, 11]], []]])
MANIFEST = Manifest(
    FORMAT,
    next(iter(PROTOCOLS)),
    0,
    None,
    [Clip("a", "clips/a.mp4", "0" * 64, 9, Spot(0, 5, 5), ["pose"])],
    [Case("a.x", "a", "faces/x.png", "easy", 0.5)],
    [],
)


def made_of(*pieces):
    """Plain random text almost never comes near a grammar."""
    return st.lists(st.sampled_from(pieces), max_size=9).map("".join)


@contextmanager
def value_or_one_line():
    try:
        yield
    except InputError as error:
        assert "\n" not in str(error)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("parsed")


MOMENTS = made_of("0", "1", "59", "9" * 12, ":", ".", "s", " ", "-", "e", "٣", "\n") | st.floats() | st.integers()


@QUICK
@given(MOMENTS, MOMENTS)
def test_a_range_lies_within_the_plate_or_is_refused(start, end):
    analysis = Analysis([(7, 106)], [], np.arange(100) / 25)
    with value_or_one_line():
        frames = frames_between(Moment.parse("--start", start), Moment.parse("--end", end), analysis)
        assert 7 <= frames[0] <= frames[-1] <= 106


@QUICK
@given(st.floats(0, 10**6))
@example(0.1 + 0.2)
@example(1e-5)
def test_any_number_of_seconds_is_a_time(seconds):
    assert Moment.parse("--start", seconds).seconds == pytest.approx(seconds, abs=1e-6)


@QUICK
@given(made_of("1", "23", ",", "=", " ", "all", "\x1c", "\0", "\udcff", "\n", "/", "x" * 300))
@example("=" * 100_000)
@example("1 " * 100_000)
def test_a_cast_is_split_or_refused(entry):
    with value_or_one_line():
        _, face = split_cast(entry)
        assert face and entry.endswith(f"={face}")


@QUICK
@given(
    st.lists(st.integers(1, 999), min_size=1, max_size=4),
    st.sampled_from([",", ", "]),
    made_of("a", "=", "1", ".jpg", " ", "顔").filter(len),
)
def test_a_cast_keeps_its_numbers_and_its_face(numbers, comma, face):
    assert split_cast(f"{comma.join(map(str, numbers))}={face}") == (Who(tuple(numbers)), face)


@QUICK
@given(made_of("a", ".", "#", "####", "%", "%d", "%04d", "%099d", "%00d", "7", "\0", "\udcff", "x" * 300))
@example("#" * 250 + "%")
def test_a_pattern_that_names_no_file_is_refused(folder, stem):
    with pytest.raises(InputError, match=r"\A.*\Z"):
        open_plate(folder / f"{stem}.exr")


@QUICK
@given(
    made_of("a", ".", "_", "v2", "100%", " ", "é", "take#2"), st.integers(1, 12), st.sampled_from([".exr", "_l.png"])
)
def test_a_numbering_is_read_back_from_its_pattern(prefix, digits, suffix):
    numbering = Numbering(Path("shot"), prefix, digits, suffix)
    assert Numbering.parse(numbering.pattern) == numbering


@QUICK
@given(changed_json(MANIFEST.as_json()) | changed_bytes(json.dumps(MANIFEST.as_json()).encode()))
@example(b"[" * 100_000)
def test_a_changed_manifest_is_sound_or_refused(folder, content):
    (path := folder / "manifest.json").write_bytes(content)
    with value_or_one_line():
        manifest = read_manifest(path)
        assert all(clip.frames > 0 and clip.actor.frame >= 0 for clip in manifest.clips)
        path.write_text(json.dumps(manifest.as_json()))
        assert repr(read_manifest(path)) == repr(manifest)


@QUICK
@given(st.data())
def test_a_damaged_journal_entry_costs_only_its_segment(folder, data):
    journal, other = Journal(folder / "journal", "job"), Segment(**asdict(SEGMENT) | {"first": 0})
    journal.add(other)
    journal.add(SEGMENT)
    whole = (entry := folder / "journal" / "6.json").read_bytes()
    entry.write_bytes(data.draw(changed_json(json.loads(whole)) | changed_bytes(whole)))
    assert journal.segment(range(6, 12)) in (None, SEGMENT)
    assert journal.segment(range(6)) == other


CLIPS = {"a": Path("a.mp4"), "b": Path("b.mp4")}
FACES = [Path("x.png"), Path("y.png"), Path("y.jpg")]


@QUICK
@given(made_of("a", "b.mp4", "x", "y.png", "\t", ",", ";", "\n", "\r", '"', "\0", "\\", " ", "\ufeff"))
def test_a_table_gives_known_pairs_or_is_refused(folder, text):
    (table := folder / "pairs.tsv").write_bytes(text.encode())
    with value_or_one_line():
        pairs = from_table(table, CLIPS, FACES)
        assert pairs and all(clip in CLIPS and pairing.face in FACES for clip in pairs for pairing in pairs[clip])


@pytest.mark.parametrize(("text", "cause"), [("a\ty", "'y' may be y.jpg or y.png"), ("a\tx\ty.png", "two faces")])
def test_a_table_that_could_be_misread_is_refused(folder, text, cause):
    (table := folder / "pairs.tsv").write_text(text)
    with pytest.raises(InputError, match=f"line 1: .*{cause}"):
        from_table(table, CLIPS, FACES)
