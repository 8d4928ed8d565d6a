"""The portrait gives who it is, and the plate all else."""

import cv2
import numpy as np
import pytest

from facedouble.engines.mesh.actor import ActorStudy
from facedouble.engines.mesh.look import Look
from facedouble.engines.mesh.painter import paint
from facedouble.identity.portraits import face_from
from facedouble.media import frame_from_array
from facedouble.surface import landmarks, maps
from facedouble.tracking.crop import Cropper

from scenes import finder, framed, mesh_of, person

SIZE, AT, ZOOM = (400, 400), (200, 200), 2.0
MIDDLE = np.s_[150:260, 150:250]


def picture(number):
    return framed(person(number), SIZE, AT, ZOOM) / np.float32(255)


def cropped(rgb, like):
    """With the mesh of the clean picture, so that it is the painter that is on trial, and not the tracker."""
    return Cropper(finder().cover)(frame_from_array(rgb.astype("f4")), mesh_of((like * 255).astype("u1")))


def painted(plate, portrait=None, hiding=False):
    crop, study = cropped(plate, picture(0)), ActorStudy()
    study.add(crop, 1)
    face = face_from([cropped(picture(2) if portrait is None else portrait, picture(2))], 320)
    patch, result = paint(crop, Look.of(study.result(), face, hiding)), plate.astype("f4")
    result[crop.box.slices] = maps.mix(crop.rgb, patch.rgb, patch.matte * (1 - crop.cover))
    return result


def grey(rgb):
    return rgb @ maps.LUMA + 0.01


def spot(number, landmark):
    return mesh_of((picture(number) * 255).astype("u1"))[landmark, :2].round().astype(int)


@pytest.mark.parametrize("range_", [(0.28, 0.5), (0.0, 0.12), (0.55, 1.0)], ids=["haze", "night", "flash"])
def test_the_new_face_has_the_plates_contrast_and_nothing_darker(range_):
    plate = np.interp(picture(0), (0, 1), range_)
    before, after = grey(plate)[MIDDLE], grey(painted(plate))[MIDDLE]
    assert np.abs(after - before).mean() > 0.02 * np.ptp(range_)
    assert 0.8 < after.std() / before.std() < 1.3  # this portrait's brows are far heavier than the actor's
    assert after.min() > before.min() - 0.03 * np.ptp(range_)


@pytest.mark.parametrize("light", [(1, 0.12, 0.1), (0.15, 0.35, 1), (0.3, 1, 0.3)], ids=["red", "blue", "green"])
def test_light_of_one_colour_is_not_stained(light):
    plate = picture(0) * light
    hues = [(rgb / rgb.sum(axis=2, keepdims=True).clip(0.02))[MIDDLE] for rgb in (plate, painted(plate))]
    assert (hues[1].std(axis=(0, 1)) < 1.15 * hues[0].std(axis=(0, 1)) + 0.5 / 255).all()


def test_a_hard_shadow_keeps_its_edge_where_it_was():
    plate = picture(0) * np.interp(np.arange(400), [222, 226], [1, 0.3])[:, None]
    ratio = (grey(painted(plate)) / grey(painted(picture(0))))[195:235].mean(axis=0)
    assert ratio[208:216].mean() > 0.8 and ratio[232:240].mean() < 0.42


def test_the_portraits_frown_is_left_behind():
    frowning, (x, y) = picture(2), spot(2, 9)
    frowning[y - 8 : y + 10, [x - 6, x - 5, x + 5, x + 6]] *= 0.6
    change = np.log(grey(painted(picture(0), frowning)) / grey(painted(picture(0))))
    assert change[y - 14 : y + 16, x - 14 : x + 14].min() > 0.3 * np.log(0.6)


@pytest.mark.parametrize("landmark", [205, 425, 211, 9], ids=["cheek", "other cheek", "jaw", "forehead"])
def test_hiding_takes_a_mole_away(landmark):
    plate = cv2.circle(picture(0), spot(0, landmark), 2, (0.3, 0.2, 0.15), -1)
    x, y = spot(0, landmark)
    change = np.log(grey(painted(plate, hiding=True)) / grey(painted(picture(0), hiding=True)))
    assert change[y - 14 : y + 14, x - 14 : x + 14].min() > 0.25 * np.log(grey(plate) / grey(picture(0)))[y, x]


def test_the_teeth_are_only_moved():
    """The portrait's own lips and teeth never show through them."""
    marked, (x, y) = picture(2), spot(2, landmarks.INNER_UPPER_LIP[4])
    marked[y + 1 : y + 5, x - 12 : x + 12 : 4] = 0
    x, y = spot(0, landmarks.INNER_UPPER_LIP[4])
    assert np.abs(painted(picture(0), marked) - painted(picture(0)))[y + 2 : y + 6, x - 10 : x + 10].max() < 0.03
