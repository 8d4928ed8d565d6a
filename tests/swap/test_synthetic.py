"""Faces that belong to no one, and the sex and age that they are made for."""

import numpy as np
import pytest

import facedouble
from facedouble import InputError
from facedouble.identity.synthetic import synthetic_face
from facedouble.identity.traits import traits_of
from facedouble.jobs.casting.sources import open_source
from facedouble.media import read_picture
from facedouble.surface import maps
from facedouble.surface.atlas import atlas
from facedouble.surface.regions import blob, regions
from facedouble.tracking.crop import Cropper

from scenes import MEDIA, finder, framed, needs_media, person, save


def traits(path):
    frame = read_picture(path)
    return traits_of(Cropper(finder().cover)(frame, finder().everyone(frame)[0].mesh))


def test_a_seed_gives_one_face_unless_the_actor_looks_like_it():
    first = synthetic_face(7, 160)
    assert np.array_equal(synthetic_face(7, 160).texture, first.texture)
    assert np.linalg.norm(synthetic_face(7, 160, [first.shape]).shape - first.shape, axis=1).mean() > 0.02


def test_a_stand_in_departs_from_the_mean_face_in_other_ways_than_its_actor():
    def shared(seed, **wishes):
        actor = synthetic_face(100 + seed, 160, feminine=1, age=30).shape
        face = synthetic_face(seed, 160, [actor], feminine=1, age=30, **wishes).shape
        return np.corrcoef(*((shape - atlas().shape)[:, :2].ravel() for shape in (actor, face)))[0, 1]

    plain, opposite = (np.mean([shared(seed, opposite=wish) for seed in range(10)]) for wish in (False, True))
    assert opposite < min(plain - 0.2, 0.1)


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
def test_sex_and_age_are_read_from_portraits_that_they_were_not_fitted_on():
    files = sorted((MEDIA / "portraits").glob("*_age*.jpg"))
    read = np.array([traits(file) for file in files])
    assert ((read[:, 0] > 0.5) == [file.name.startswith("woman") for file in files]).mean() > 0.9
    assert np.abs(read[:, 1] - [int(file.stem.split("_")[1][3:]) for file in files]).mean() < 10
