"""The matte, the layer and the ST map, and how they are delivered."""

from fractions import Fraction

import av
import numpy as np
import pytest
from film.plates import FACE, SIZE, clip, decoded, head, linear, sequence, stored
from media.footage import describe, load, pictures, shown_times

import facedouble
from facedouble import FacedoubleError, InputError
from facedouble.provenance import delivery, read_label
from facedouble.surface import atlas, landmarks

from scenes import frames_of, mesh_of, save

AP1 = ("float[8]", (0.713, 0.293, 0.165, 0.83, 0.128, 0.044, 0.32168, 0.33767))


def over(layer, plate):
    return layer[..., :3] * layer[..., 3:] + plate * (1 - layer[..., 3:])


@pytest.mark.parametrize(
    ("pixel_format", "name"), [("yuv420p", "m.mp4"), ("yuv422p10le", "m.mov"), ("yuv420p10le", "m.mkv")]
)
def test_the_matte_covers_every_changed_pixel_and_little_else(tmp_path, pixel_format, name):
    plate = clip(tmp_path / "a.mkv", pixel_format=pixel_format)
    output = facedouble.swap(plate, FACE, matte=tmp_path / name, start=1).output
    matte = decoded(tmp_path / name, "gray")
    changed = (decoded(output) != decoded(plate)).any(axis=-1)
    assert changed[1:].mean() > 0.05
    assert matte[changed].min() > 0
    assert matte[0].max() == 0 and matte[1, SIZE[1] // 2, SIZE[0] // 2] == 1
    assert (matte[1:] > 0.5).mean() < 1.5 * changed[1:].mean()


@pytest.mark.parametrize(
    ("pixel_format", "name", "levels"),
    [("yuv420p", "l.mov", 255), ("yuv420p", "l.mkv", 255), ("yuv422p10le", "l.mov", 4000), ("gbrp16le", "l.mkv", 4000)],
)
def test_a_video_layer_over_the_plate_gives_the_output(tmp_path, pixel_format, name, levels):
    plate = clip(tmp_path / "a.mkv", pixel_format=pixel_format)
    output = facedouble.swap(plate, FACE, layer=tmp_path / name).output
    layer = decoded(tmp_path / name, "rgba" if levels == 255 else "rgba64le")
    assert np.abs(over(layer, pictures(plate).clip(0, 1)) - pictures(output).clip(0, 1)).max() < 1 / levels
    assert not layer[:, :8].any()
    assert read_label(tmp_path / name).valid


def test_an_exr_layer_is_premultiplied_in_the_plates_own_light(tmp_path):
    plate = sequence(tmp_path / "in", ".exr", convert=linear, chromaticities=AP1)
    soft = save(tmp_path / "soft.png", np.full((SIZE[1], SIZE[0], 3), 100, np.uint8))
    facedouble.swap(plate, FACE, tmp_path / "out", layer=tmp_path / "layer", matte=tmp_path / "matte", holdout=soft)
    layer, before, after = (stored(tmp_path / name) for name in ("layer", "in", "out"))
    assert layer[..., 3].max() == pytest.approx(1 - 100 / 255)
    assert np.abs(layer[..., :3] + before * (1 - layer[..., 3:]) - after).max() < 1e-5
    assert np.array_equal(layer[..., 3:], stored(tmp_path / "matte"))
    assert load(tmp_path / "layer/plate.1001.exr")[1].getattribute("chromaticities") == pytest.approx(AP1[1])
    assert read_label(tmp_path / "layer").valid


def test_a_png_layer_is_straight(tmp_path):
    plate = sequence(tmp_path / "in")
    soft = save(tmp_path / "soft.png", np.full((SIZE[1], SIZE[0], 3), 128, np.uint8))
    facedouble.swap(plate, FACE, tmp_path / "out", layer=tmp_path / "layer/l.####.png", holdout=soft)
    layer = stored(tmp_path / "layer")
    assert np.median(layer[..., 3][layer[..., 3] > 0]) == pytest.approx(0.5, abs=0.01)
    assert np.abs(over(layer, stored(plate)) - stored(tmp_path / "out")).max() < 0.51 / 255


def test_the_st_map_puts_each_feature_at_its_place_counted_from_the_bottom(tmp_path):
    output = facedouble.swap(save(tmp_path / "a.png", head(*SIZE, 0)), FACE, stmap=tmp_path / "st.exr").output
    st, spec = load(tmp_path / "st.exr")
    assert str(spec.format) == "float" and not st[:8].any()
    mesh, places = mesh_of(frames_of(output)[0]), atlas.atlas().texels(1) + 0.5
    for point in (landmarks.NOSE_BRIDGE, landmarks.FOREHEAD, landmarks.LIPS[0]):
        x, y = np.round(mesh[point, :2]).astype(int)
        assert st[y, x, :2] == pytest.approx([places[point, 0], 1 - places[point, 1]], abs=0.05)
    assert st[SIZE[1] // 2, SIZE[0] // 2, 2:].tolist() == [0, 1]


def test_a_video_pass_conforms_with_a_rotated_plate(tmp_path):
    def tag(output, video):
        video.set_display_rotation(-90)
        output.metadata["timecode"] = "01:00:00:00"

    plate = clip(
        tmp_path / "a.mov", "libx264", size=SIZE[::-1], stamps=[0, 40, 100], time_base=Fraction(1, 1000), prepare=tag,
        draw=lambda width, height, index: np.rot90(head(height, width, index)).copy(), sound=[("aac", "eng")],
    )  # fmt: skip
    output = facedouble.swap(plate, FACE, matte=tmp_path / "m.mov", layer=tmp_path / "l", lossless=True).output
    matte, changed = pictures(tmp_path / "m.mov")[..., 0], (pictures(output) != pictures(plate)).any(axis=-1)
    assert changed.any() and matte[changed].min() > 0 and stored(tmp_path / "l")[..., 3][changed].min() > 0
    assert shown_times(tmp_path / "m.mov") == shown_times(plate)
    assert "audio" not in dict(describe(tmp_path / "m.mov")["tracks"])
    with av.open(tmp_path / "m.mov") as container:
        assert container.streams.video[0].metadata["timecode"] == "01:00:00:00"


@pytest.mark.parametrize(
    ("passes", "cause"),
    [
        ({"matte": "out.mkv"}, "another output"),
        ({"matte": "x.####.png", "layer": "x.%04d.png"}, "another output"),
        ({"layer": "a.mkv"}, "is an input"),
        ({"matte": "hold.mkv", "holdout": "hold.mkv"}, "is an input"),
        ({"layer": "l.mp4"}, r"\.mov"),
        ({"matte": "m.####.jpg"}, r"\.png"),
        ({"stmap": "st.####.png"}, r"\.exr"),
        ({"stmap": "st.exr"}, "Name a sequence"),
    ],
)
def test_a_bad_pass_is_refused_before_any_work(tmp_path, monkeypatch, passes, cause):
    monkeypatch.chdir(tmp_path)
    inputs, stages = {clip(tmp_path / "a.mkv"), clip(tmp_path / "hold.mkv")}, []
    with pytest.raises(InputError, match=cause):
        facedouble.swap("a.mkv", FACE, "out.mkv", overwrite=True, progress=lambda *step: stages.append(step), **passes)
    assert not stages and set(tmp_path.iterdir()) == inputs


def test_nothing_appears_if_the_last_output_fails(tmp_path, monkeypatch):
    def label(files, **claim):
        if files[0].suffix == ".png":
            raise FacedoubleError("the disk is full")
        return real(files, **claim)

    real, plate = delivery.label, clip(tmp_path / "a.mkv")
    monkeypatch.setattr(delivery, "label", label)
    with pytest.raises(FacedoubleError, match="full"):
        facedouble.swap(plate, FACE, matte=tmp_path / "m.mkv", layer=tmp_path / "deep/layer")
    assert [file for file in tmp_path.rglob("*") if file.is_file() and ".facedouble-" not in str(file)] == [plate]
