"""What the mesh engine takes from the portrait, and what it leaves to the plate."""

import cv2
import numpy as np
import pytest
from skimage import data

import facedouble
from facedouble.surface import landmarks

from scenes import MEDIA, framed, frames_of, identity, mesh_of, needs_media, person, save, write_clip

SIZE, AT, ZOOM = (400, 400), (200, 200), 2.0
MIDDLE = np.s_[150:260, 150:250]


def actor():
    return framed(person(0), SIZE, AT, ZOOM)


@pytest.fixture
def swapped(tmp_path, portrait):
    """Swaps a picture, or a list of frames; a clip comes back as the plate and the result, both as decoded."""

    def swap(plate, face=portrait):
        if isinstance(plate, np.ndarray):
            return frames_of(facedouble.swap(save(tmp_path / "in.png", plate), face, overwrite=True).output)[0]
        clip = write_clip(tmp_path / "in.mp4", plate, crf=10)
        return frames_of(clip), frames_of(facedouble.swap(clip, face, lossless=True, overwrite=True).output)

    return swap


def lab(rgb, sigma):
    return cv2.GaussianBlur(cv2.cvtColor(rgb / np.float32(255), cv2.COLOR_RGB2Lab), (0, 0), sigma)


def detail(rgb):
    return np.abs(cv2.Laplacian(rgb[..., 1], cv2.CV_32F))[MIDDLE].mean()


def test_the_result_is_picked_as_the_portrait_from_a_line_up(swapped, recogniser, tmp_path):
    line_up = np.stack([identity(recogniser, person(number)) for number in range(5)])
    for number in range(1, 5):
        result = swapped(actor(), save(tmp_path / "face.png", person(number)))
        assert (line_up @ identity(recogniser, result)).argmax() == number


@needs_media
def test_a_portrait_of_another_sex_and_age_is_nearer_than_the_actor(swapped, recogniser):
    face = MEDIA / "portraits" / "man_age46_10.jpg"
    result = identity(recogniser, swapped(actor(), face))
    assert result @ identity(recogniser, frames_of(face)[0]) > result @ identity(recogniser, actor()) + 0.04


def test_nothing_changes_away_from_the_face(swapped):
    changed = (swapped(actor()) != actor()).any(axis=2)
    near = cv2.fillConvexPoly(np.zeros(SIZE, "u1"), cv2.convexHull(mesh_of(actor())[:, :2].astype("i4")), 1)
    assert changed[MIDDLE].mean() > 0.9
    assert not changed[cv2.dilate(near, np.ones((91, 71))) == 0].any()


@pytest.mark.parametrize("left", [(1, 1, 1), (0.35, 0.35, 0.4), (0.5, 0.6, 1.2)], ids=["even", "hard", "coloured"])
def test_light_and_skin_tone_are_the_plates(swapped, tmp_path, left):
    share = np.clip((205 - np.arange(400)) / 12, 0, 1)[None, :, None]
    light, face = 1 + share * (np.array(left) - 1), save(tmp_path / "dark.png", person(2))
    plate, lit_after = ((rgb * light).clip(0, 255).astype("u1") for rgb in (actor(), swapped(actor(), face)))
    result = lab(swapped(plate, face), 18)
    assert np.linalg.norm(result - lab(lit_after, 18), axis=2)[MIDDLE].mean() < 2
    assert np.linalg.norm(result - lab(plate, 18), axis=2)[MIDDLE].mean() < 3.6  # most of it is the heavier brows


@pytest.mark.parametrize("tilt", [0, 0.3])
def test_the_shadow_of_a_blind_is_no_cut_and_its_stripes_stay_where_they_were(tmp_path, portrait, tilt):
    y, x = np.mgrid[:400, :400]
    light = np.where((y + tilt * x) % 44 < 22, 0.3, 1)[..., None]
    clip = write_clip(tmp_path / "in.mp4", [(actor() * light).astype("u1")] * 10 + [actor()] * 10, crf=10)
    report = facedouble.swap(clip, portrait, lossless=True)
    assert [(one.swapped, one.missed) for one in report.people] == [([(0, 19)], [])]
    before, after = (frames_of(path)[5][MIDDLE][..., 1] + 4.0 for path in (clip, report.output))
    assert np.abs(np.log(after / before)).mean() > 0.05
    edges = cv2.morphologyEx(light[MIDDLE], cv2.MORPH_GRADIENT, np.ones((5, 5))) > 0
    assert (np.abs(np.log(after / before))[edges] > 0.9).mean() < 0.04  # a stripe that had moved would differ by 1.2


def test_the_portraits_own_side_light_is_left_behind(swapped, tmp_path):
    lit = (person(1) * np.interp(np.arange(1024), [400, 490], [0.4, 1])[None, :, None]).astype("u1")
    results = [lab(swapped(actor(), save(tmp_path / "face.png", face)), 6)[..., 0] for face in (lit, person(1))]
    assert np.abs(results[0] - results[1])[MIDDLE].mean() < 2


def test_black_and_white_stays_so(swapped):
    result = swapped(np.dstack([cv2.cvtColor(actor(), cv2.COLOR_RGB2GRAY)] * 3))
    assert np.ptp(result.astype(int), axis=2).max() <= 1


def test_lipstick_stays(swapped):
    mesh, lips = mesh_of(actor()), np.zeros(SIZE, "f4")
    cv2.fillPoly(lips, [mesh[ring, :2].round().astype("i4") for ring in (landmarks.LIPS, landmarks.MOUTH)], 1)
    result = swapped((actor() * (1 - cv2.blur(lips, (2, 2))[..., None] * [0.5, 0.6, 0])).astype("u1"))
    x, y = mesh_of(result)[landmarks.LIP_RINGS[1, 3:8], :2].round().astype(int).T
    red, _, blue = result[y, x].mean(axis=0)
    assert blue > red


def test_a_blurred_frame_gets_a_blurred_face(swapped):
    before, after = swapped([actor()] * 10 + [cv2.GaussianBlur(actor(), (0, 0), 4)] * 2 + [actor()] * 4)
    assert 0.7 < detail(after[3]) / detail(before[3]) < 1.3
    assert detail(after[11]) < 1.5 * detail(before[11])


def test_grain_goes_on_over_the_new_face_and_nothing_else_flickers(swapped):
    random = np.random.default_rng(0)
    grainy = [(actor() + random.normal(0, 3, (*SIZE, 1))).clip(0, 255).astype("u1") for _ in range(12)]
    before, after = (np.abs(np.diff(clip.astype(int), axis=0))[:, *MIDDLE].mean() for clip in swapped(grainy))
    assert 0.6 < after / before < 1.15


@pytest.mark.parametrize(
    ("thing", "size"),
    [(data.coffee()[20:300, 170:410], (80, 95)), (data.rocket()[100:400, 280:360], (36, 260))],
    ids=["cup", "pole"],
)
def test_what_passes_in_front_stays_in_front(swapped, thing, size):
    oval = cv2.ellipse(np.zeros(size[::-1], "u1"), ((size[0] / 2, size[1] / 2), size, 0), 1, -1)
    frames, mattes = [], []
    for number in range(36):
        move = np.array([[1, 0, 10 * number - 20], [0, 1, 215 - size[1] // 2]], "f4")
        matte = cv2.warpAffine(oval, move, SIZE)
        frames.append(np.where(matte[..., None], cv2.warpAffine(cv2.resize(thing, size), move, SIZE), actor()))
        mattes.append(cv2.erode(matte, np.ones((3, 3))) > 0)
    before, after = swapped(frames)
    changed = np.abs(after.astype(int) - before).max(axis=3) > 10
    assert changed[np.array(mattes)].mean() < 0.03
    assert changed[:, *MIDDLE].mean(axis=(1, 2)).min() > 0.08  # and the face around it is still swapped


def test_a_close_up_is_drawn_at_its_own_resolution(swapped, tmp_path):
    """Stripes on the portrait's cheek, far finer than a 256-pixel map could hold, reach a large plate."""
    size, random = (1400, 1400), np.random.default_rng(0)
    face = framed(person(1), size, (700, 700), 7).astype("f4")
    face[730:810, 500:580] *= 1 + 0.2 * np.sin(np.arange(80) * 2 * np.pi / 6)[:, None, None]
    plate = (framed(person(0), size, (700, 700), 7) + random.normal(0, 4, (*size, 1))).clip(0, 255).astype("u1")
    result = swapped(plate, save(tmp_path / "face.png", face.clip(0, 255).astype("u1")))
    spectra = [np.abs(np.fft.rfft(one[740:800, 525:555, 1].mean(axis=1)))[8:13].max() for one in (plate, result)]
    assert spectra[1] > 4 * spectra[0]


def test_each_of_several_portraits_gives_what_the_other_hides(swapped, tmp_path):
    folder, moles = tmp_path / "portraits", [(166, 206), (203, 219)]
    folder.mkdir()
    for name, (x, y) in enumerate(moles):
        face = framed(person(1), SIZE, AT, ZOOM)
        for mole in moles:
            cv2.circle(face, mole, 4, (70, 45, 35), -1)
        face[y - 16 : y + 16, slice(x + 22) if x < 200 else slice(x - 22, None)] = (40, 90, 160)
        save(folder / f"{name}.png", face)

    unmarked = swapped(actor(), save(tmp_path / "unmarked.png", framed(person(1), SIZE, AT, ZOOM)))

    def marks(face):
        spots = cv2.blur(swapped(actor(), face)[..., 1], (3, 3)) / cv2.blur(unmarked[..., 1], (3, 3)).clip(1)
        spots /= cv2.blur(spots, (15, 15))
        return [bool(spots[y - 7 : y + 5, x - 6 : x + 6].min() < 0.7) for x, y in moles]

    assert marks(folder / "0.png") == [False, True]
    assert marks(folder / "1.png") == [True, False]
    assert marks(folder) == [True, True]
