"""The right person is replaced, on every frame, and nobody else."""

import numpy as np
import pytest

import facedouble
from facedouble import InputError
from facedouble.jobs.casting import choosing

from scenes import change_at, frames_of, identity, person, save, scene, write_clip

SIZE, LEFT, RIGHT = (520, 260), (130, 130), (390, 130)
SWAPPED = 3  # levels of mean change


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    frames = [scene(SIZE, (0, LEFT, 1.1), (2, RIGHT, 1.1))] * 10
    return write_clip(tmp_path_factory.mktemp("pair") / "pair.mp4", frames)


@pytest.fixture(scope="module")
def cuts(tmp_path_factory):
    one, other = scene(SIZE, (0, LEFT, 1.2)), scene(SIZE, (1, LEFT, 1.4, 6), backdrop=(140, 120, 60))
    return write_clip(tmp_path_factory.mktemp("cuts") / "cuts.mp4", [one] * 8 + [other] * 8 + [one] * 8)


@pytest.fixture
def run(tmp_path):
    """The report, and a function that gives each frame's change at a place."""

    def run(verb, plate, *given, **options):
        report = verb(plate, *given, output=tmp_path / "out.mp4", lossless=True, overwrite=True, **options)
        before, after = frames_of(plate), frames_of(report.output)
        return report, lambda at: change_at(before, after, at)

    return run


def test_two_equals_need_a_choice(pair, portrait, tmp_path):
    with pytest.raises(InputError, match=r"2 people: 1 \(frames 0-9\), 2 \(frames 0-9\).*`facedouble faces`"):
        facedouble.swap(pair, portrait, tmp_path / "out.mp4")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("who", "changed"), [(1, [True, False]), ("2", [False, True]), ("all", [True, True])])
def test_only_the_chosen_change(run, pair, portrait, who, changed):
    _, change = run(facedouble.swap, pair, portrait, who=who)
    for at, expected in zip((LEFT, RIGHT), changed, strict=True):
        assert change(at).min() > SWAPPED if expected else change(at).max() == 0


def test_each_of_a_cast_gets_their_own_face(pair, recogniser, tmp_path):
    faces = [save(tmp_path / f"a={number}.png", person(number)) for number in (1, 3)]
    report = facedouble.swap(pair, output=tmp_path / "out.mp4", cast=[f"all={faces[0]}", f"2={faces[1]}"])
    line_up = np.stack([identity(recogniser, person(number)) for number in (1, 3)])
    halves = np.split(frames_of(report.output)[5], 2, axis=1)
    assert [(line_up @ identity(recogniser, half.copy())).argmax() for half in halves] == [0, 1]


def test_a_picture_chooses_its_person(run, pair, portrait, recogniser, tmp_path):
    _, change = run(facedouble.swap, pair, portrait, who=save(tmp_path / "him.png", person(2)), recogniser=recogniser)
    assert change(LEFT).max() == 0 < change(RIGHT).min()


def test_a_plain_lead_is_replaced_and_the_extra_named(run, portrait, tmp_path):
    clip = write_clip(tmp_path / "in.mp4", [scene(SIZE, (2, LEFT, 0.6), (0, RIGHT, 1.3))] * 6)
    report, change = run(facedouble.swap, clip, portrait)
    assert ([one.person for one in report.people], report.left_alone) == ([2], [1])
    assert change(LEFT).max() == 0


def test_a_large_poster_does_not_take_the_swap(run, portrait, tmp_path):
    def talking(number):
        """The actor's jaw drops and closes."""
        frame = scene(SIZE, (2, LEFT, 1.6), (0, RIGHT, 0.85))
        rows = np.arange(SIZE[1])
        drop = 9 * np.sin(number / 3) ** 2 * np.clip((rows - 148) / 4, 0, 1)
        frame[:, 260:] = frame[(rows - drop).round().astype(int), 260:]
        return frame

    report, change = run(facedouble.swap, write_clip(tmp_path / "in.mp4", map(talking, range(42))), portrait)
    assert report.left_alone == [1]
    assert change(LEFT).max() == 0 < change(RIGHT).min()


def test_without_a_recogniser_nobody_leads_across_cuts(run, cuts, portrait):
    with pytest.raises(InputError, match="without a recogniser"):
        run(facedouble.swap, cuts, portrait)
    _, change = run(facedouble.swap, cuts, portrait, who=1)
    assert (change(LEFT) > 0).tolist() == [True] * 8 + [False] * 8 + [True] * 8


def test_a_recogniser_joins_shots_into_people(run, cuts, portrait, recogniser, tmp_path):
    roster = facedouble.faces(cuts, tmp_path / "sheet.png", recogniser=recogniser)
    assert [one.frames for one in roster.people] == [[(0, 7), (16, 23)], [(8, 15)]]
    report, change = run(facedouble.swap, cuts, portrait, who=1, recogniser=recogniser)
    assert (report.people[0].swapped, report.people[0].missed) == ([(0, 7), (16, 23)], [])
    assert (change(LEFT) > 0).tolist() == [True] * 8 + [False] * 8 + [True] * 8


def test_the_swap_stays_on_its_actor_when_another_crosses_in_front(portrait, tmp_path):
    behind, front = ([(x + step * number, y) for number in range(40)] for x, step, y in ((90, 8, 125), (430, -8, 140)))
    clip = write_clip(
        tmp_path / "in.mp4", (scene(SIZE, (0, a, 1), (2, b, 1.15)) for a, b in zip(behind, front, strict=True))
    )
    report = facedouble.swap(clip, portrait, who=1, lossless=True)
    before, after = frames_of(clip), frames_of(report.output)
    assert report.left_alone == [2]
    for number, (a, b) in enumerate(zip(behind, front, strict=True)):
        assert change_at(before[number], after[number], b) < 0.2
        assert abs(a[0] - b[0]) < 100 or change_at(before[number], after[number], a) > SWAPPED


@pytest.mark.parametrize(("start", "end"), [(3, 6), ("0.12s", "0:00.25"), (0.12, "6")])
def test_frames_outside_the_range_pass_through(run, pair, portrait, start, end):
    report, change = run(facedouble.swap, pair, portrait, who=1, start=start, end=end)
    assert report.people[0].swapped == [(3, 6)]
    assert np.flatnonzero(change(LEFT)).tolist() == [3, 4, 5, 6]


def test_people_who_share_a_frame_get_different_synthetic_faces(tmp_path):
    twins = write_clip(tmp_path / "in.mp4", [scene(SIZE, (0, LEFT, 1.1), (0, RIGHT, 1.1))] * 3)
    after = frames_of(facedouble.swap(twins, "synthetic", who="all").output)[1]
    assert change_at(*np.split(after, 2, axis=1), LEFT) > SWAPPED


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"face": "synthetic", "who": 3}, "no person 3"),
        ({"face": "synthetic", "who": "first"}, "not a person's number"),
        ({"face": "synthetic:x", "who": 1}, "seed"),
        ({"cast": ["1=synthetic", "1,2=synthetic:2"]}, "person 1 two faces"),
        ({"cast": ["synthetic"]}, "WHO=FACE"),
        ({"face": "synthetic", "who": 1, "start": 10}, "frames 0 to 9"),
        ({"face": "synthetic", "who": 1, "start": 5, "end": 4}, "is after"),
        ({"face": "synthetic", "who": 1, "end": "-1"}, "not a frame or a time"),
        ({}, "No face"),
    ],
)
def test_a_wrong_choice_names_its_cause(pair, tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        facedouble.swap(pair, output=tmp_path / "out.mp4", **options)
    assert not list(tmp_path.iterdir())


def test_a_picture_cannot_choose_without_a_recogniser(pair, portrait, workshop):
    with pytest.raises(InputError, match="needs the recogniser"):
        choosing.Chooser(choosing.Who.parse(portrait), workshop)
