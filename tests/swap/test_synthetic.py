"""Faces that belong to no one, and the sex and age that they are made for."""

import numpy as np
import pytest

import facedouble
from facedouble import InputError
from facedouble.identity.synthetic import synthetic_face
from facedouble.identity.traits import peculiarities_of, traits_of
from facedouble.jobs.casting.sources import open_source
from facedouble.media import frame_from_array, read_picture
from facedouble.surface import landmarks, maps
from facedouble.surface.regions import blob, regions
from facedouble.tracking.crop import Cropper

from scenes import MEDIA, finder, framed, frames_of, needs_media, person, save


def traits(path):
    frame = read_picture(path)
    return traits_of(Cropper(finder().cover)(frame, finder().everyone(frame)[0].mesh))


def test_a_seed_gives_one_face_unless_the_actor_looks_like_it():
    first = synthetic_face(7, 160)
    assert np.array_equal(synthetic_face(7, 160).texture, first.texture)
    assert np.linalg.norm(synthetic_face(7, 160, [first.shape]).shape - first.shape, axis=1).mean() > 0.02


def test_a_stand_in_is_no_wider_of_nose_or_fuller_of_lip_than_any_other_face():
    frame = frame_from_array(framed(person(0), (400, 400), (200, 200), 2))
    peculiarities = peculiarities_of(Cropper(finder().cover)(frame, finder().everyone(frame)[0].mesh))

    def sizes(away_from):
        shapes = np.array([synthetic_face(seed, 160, [], 1, 40, away_from).shape for seed in range(30)])
        return np.array([np.ptp(shapes[:, [129, 358], 0], axis=1), np.ptp(shapes[:, landmarks.LIPS, 1], axis=1)])

    ordinary = sizes(None)
    assert (np.abs(sizes(peculiarities).mean(axis=1) - ordinary.mean(axis=1)) < 0.7 * ordinary.std(axis=1)).all()


def test_no_woman_gets_the_shadow_of_a_moustache():
    greys = [synthetic_face(seed, 224, feminine=1).texture @ maps.LUMA for seed in range(30)]
    lip, cheeks = blob(224, 0.2, 0.8, 0.2, 0.06) * regions(224).skin, regions(224).cheeks
    assert min(maps.mean(grey, lip) - maps.mean(grey, cheeks) for grey in greys) > -0.15


def test_the_sex_and_age_that_are_asked_for_show(tmp_path):
    plate = save(tmp_path / "in.png", framed(person(0), (400, 400), (200, 200), 2))
    woman, man, old = (
        traits(facedouble.swap(plate, face, overwrite=True).output)
        for face in ("synthetic:3,woman,25y", "synthetic:Man, 25y, 3", "synthetic:3,woman,75y")
    )
    assert woman.feminine > man.feminine + 0.25
    assert old.age > woman.age + 8


@pytest.mark.parametrize(
    ("wishes", "cause"),
    [("seven", "'seven' is not"), ("7,45", "'45' is not one seed"), ("man,woman", "'woman' is not"), ("9y", "from 20")],
)
def test_a_wrong_wish_is_named(wishes, cause, workshop):
    with pytest.raises(InputError, match=cause):
        open_source(f"synthetic:{wishes}", workshop)


@needs_media
def test_portraits_that_plainly_show_two_people_get_a_warning(workshop, caplog, tmp_path):
    man, woman = (MEDIA / "portraits" / name for name in ("man_age40_16.jpg", "woman_age44_06.jpg"))
    open_source([man, save(tmp_path / "mirrored.png", frames_of(man)[0, :, ::-1] // 2)], workshop)
    assert not caplog.messages
    open_source([man, woman], workshop)
    assert "seem to show different people" in caplog.text


@needs_media
def test_sex_and_age_are_read_from_portraits_that_they_were_not_fitted_on():
    files = sorted((MEDIA / "portraits").glob("*_age*.jpg"))
    read = np.array([traits(file) for file in files])
    assert ((read[:, 0] > 0.5) == [file.name.startswith("woman") for file in files]).mean() > 0.9
    assert np.abs(read[:, 1] - [int(file.stem.split("_")[1][3:]) for file in files]).mean() < 10
