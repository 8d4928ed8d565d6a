from dataclasses import replace

import numpy as np
import OpenImageIO as oiio
import PIL.Image
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from media.footage import PATCH, SKIN, describe, load, make_image, make_video, outside, pictures, rewrite, scene

from facedouble.errors import InputError
from facedouble.media import check_output, open_plate, output_files
from facedouble.media.numbering import Numbering

RGBAZ = ("R", "G", "B", "A", "Z")


def noise(channels, dtype):
    values = np.random.default_rng(0).random((48, 64, channels))
    if np.dtype(dtype).kind == "f":
        return (values**16 * 8).astype(dtype)  # mostly dark, with highlights over 1
    return (values * np.iinfo(dtype).max).astype(dtype)


def make_sequence(folder, suffix=".png", numbers=range(9, 12)):
    for number in numbers:
        make_image(folder / f"plate.{number:04d}{suffix}", scene(index=number))
    return folder


@pytest.mark.parametrize(
    ("suffix", "channels", "dtype", "attributes"),
    [
        (".png", 3, np.uint8, {}),
        (".png", 4, np.uint16, {}),
        (".png", 2, np.uint8, {"channels": ("Y", "A")}),
        (".tif", 4, np.uint16, {"compression": "lzw"}),
        (".dpx", 3, np.uint16, {"oiio__BitsPerSample": 10}),
        (".dpx", 3, np.uint16, {"oiio__BitsPerSample": 12, "dpx__Transfer": "Printing density"}),
        (".exr", 3, np.float16, {"compression": "dwaa"}),
        (".exr", 5, np.float32, {"channels": RGBAZ, "compression": "piz"}),
        (".webp", 3, np.uint8, {}),
    ],
)
def test_a_sequence_is_bit_for_bit_outside_the_matte(tmp_path, suffix, channels, dtype, attributes):
    for number in (1001, 1002):
        make_image(tmp_path / "shot" / f"plate.{number}{suffix}", noise(channels, dtype), **attributes)
    plate = open_plate(tmp_path / "shot")
    assert (plate.kind, plate.first, plate.expected_frames) == ("sequence", 1001, 2)

    writer = rewrite(plate.path, plate.default_output())

    assert writer.files == output_files(plate, plate.default_output())
    assert writer.files == [tmp_path / "shot.swapped" / file.name for file in plate.files]
    (before, old), (after, new) = load(plate.files[1]), load(writer.files[1])
    assert (new.format, new.channelnames) == (old.format, old.channelnames)
    assert new.getattribute("oiio:BitsPerSample") == old.getattribute("oiio:BitsPerSample")
    np.testing.assert_array_equal(outside(after), outside(before))
    colours = 3 if channels > 2 else 1
    np.testing.assert_array_equal(after[..., colours:], before[..., colours:])
    frame = replace(open_plate(tmp_path / "shot.swapped"), transfer=plate.transfer).frame(1)
    assert abs(frame.read(PATCH) - (SKIN if colours == 3 else SKIN @ [0.299, 0.587, 0.114])).max() < 0.004


@pytest.mark.parametrize(("x", "y", "width", "height"), [(4, 6, 80, 60), (-5, -3, 50, 40)])
def test_an_exr_is_shown_by_its_display_window_and_keeps_its_data_window(tmp_path, x, y, width, height):
    pixels = noise(3, np.float16)
    source = make_image(tmp_path / "in.exr", pixels, window=(x, y, width, height))
    assert (open_plate(source).width, open_plate(source).height) == (width, height)
    rewrite(source, tmp_path / "out.exr")
    after, spec = load(tmp_path / "out.exr")
    assert (spec.x, spec.y, spec.full_width, spec.full_height) == (x, y, width, height)
    changed = np.zeros((48, 64), bool)
    changed[PATCH._replace(x=PATCH.x - x, y=PATCH.y - y).slices] = True
    np.testing.assert_array_equal((after != pixels).any(axis=2), changed)


def test_an_exr_keeps_its_other_parts_and_channel_types_unless_it_is_private(tmp_path):
    source = tmp_path / "in.exr"
    parts = [noise(5, np.float16).astype(np.float32), noise(1, np.float32)]
    parts[0][..., 4] = 1234.5678
    specs = (oiio.ImageSpec(64, 48, 5, "float"), oiio.ImageSpec(64, 48, 1, "float"))
    specs[0].channelnames, specs[0].channelformats = RGBAZ, (oiio.TypeHalf,) * 4 + (oiio.TypeFloat,)
    file = oiio.ImageOutput.create(str(source))
    assert file.open(str(source), specs) and file.write_image(parts[0])
    assert file.open(str(source), specs[1], "AppendSubimage") and file.write_image(parts[1]) and file.close()
    rewrite(source, tmp_path / "out.exr")
    after, spec = load(tmp_path / "out.exr")
    assert spec.channelformats == specs[0].channelformats
    np.testing.assert_array_equal(outside(after), outside(parts[0]))
    np.testing.assert_array_equal(load(tmp_path / "out.exr", 1)[0], parts[1])

    notes = rewrite(source, tmp_path / "private.exr", private=True).notes
    private, spec = load(tmp_path / "private.exr")
    assert (spec.channelnames, str(spec.format)) == (RGBAZ[:4], "half")
    np.testing.assert_array_equal(private, after[..., :4])
    assert oiio.ImageBuf(str(tmp_path / "private.exr")).nsubimages == 1
    assert "may show the real face" in notes[0]


@pytest.mark.parametrize(
    ("name", "attributes", "assumed"),
    [
        ("a.exr", {}, "Linear Rec.709 (sRGB)"),
        (
            "a.exr",
            {"chromaticities": ("float[8]", (0.713, 0.293, 0.165, 0.83, 0.128, 0.044, 0.32168, 0.33767))},
            "ACEScg",
        ),
        ("a.dpx", {"dpx__Transfer": "Linear"}, "Rec.709 video"),
        ("a.dpx", {"dpx__Transfer": "Printing density"}, "ADX10"),
    ],
)
def test_an_assumed_colour_space_is_named(tmp_path, name, attributes, assumed):
    source = make_image(tmp_path / name, np.full((8, 8, 3), 30, np.uint8), **attributes)
    assert open_plate(source).notes == [f"The colour space was taken to be {assumed}; --colorspace names another."]


def test_colorspace_takes_an_opencolorio_name(tmp_path):
    source = make_image(tmp_path / "a.dpx", np.full((8, 8, 3), round(0.391 * 65535), np.uint16))  # LogC3's middle grey
    plate = open_plate(source, "ARRI LogC3 (EI800)")
    frame = next(plate.frames())
    assert plate.notes == []
    assert frame.read(frame.box) == pytest.approx(np.full((8, 8, 3), 0.461), abs=0.003)
    with pytest.raises(InputError, match="--colorspace Kodachrome: OpenColorIO has no such colour space"):
        open_plate(source, "Kodachrome")


def test_an_overexposed_linear_plate_is_seen_at_a_normal_exposure(tmp_path):
    plate = open_plate(make_image(tmp_path / "a.exr", np.full((8, 8, 3), 0.18 * 8, np.float32)))
    frame = next(plate.frames())
    assert (frame.view(frame.box, (2, 2)) == 118).all()
    assert "exposure of −3" in plate.notes[1]


@pytest.mark.parametrize("name", ["", "plate.%04d.png", "plate.####.png"])
def test_a_sequence_goes_by_its_own_numbers(tmp_path, name):
    plate = open_plate(make_sequence(tmp_path / "shot") / name)
    assert [(frame.number, frame.time) for frame in plate.frames()] == [(9, 0), (10, 1 / 24), (11, 2 / 24)]
    folder = tmp_path / "shot" / "plate.swapped" if name else tmp_path / "shot.swapped"
    assert plate.default_output() == folder / "plate.%04d.png"
    assert output_files(plate, tmp_path / "new") == [tmp_path / "new" / file.name for file in plate.files]


def test_an_existing_name_is_no_pattern(tmp_path):
    assert open_plate(make_image(tmp_path / "take #2 %d.png", scene())).kind == "still"


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.text("ab.%#0249d\n顔", max_size=12), st.integers(0, 10**6))
def test_a_pattern_names_the_same_files_however_it_is_spelled(tmp_path_factory, stem, number):
    numbering = Numbering.parse(tmp_path_factory.getbasetemp() / f"{stem}.png")
    if numbering:
        assert Numbering.parse(numbering.pattern).file(number) == numbering.file(number)
        assert str(number) in numbering.file(number).name


@pytest.mark.parametrize("private", [False, True])
def test_a_photo_keeps_its_rotation_and_loses_its_thumbnail(tmp_path, private):
    exif = PIL.Image.Exif()
    exif.update({0x0112: 6, 0x010F: "Camera maker", 0x0132: "2024:05:06 07:08:09"})
    exif.get_ifd(0x8825).update({1: "N", 2: (48.0, 51.0, 24.0)})
    exif.get_ifd(0x8769)[0x927C] = b"a preview of the real face"
    source, output = tmp_path / "in.jpg", tmp_path / "out.jpg"
    PIL.Image.fromarray(scene()).save(source, exif=exif.tobytes() + b"a thumbnail of the real face", quality=95)

    rewrite(source, output, private=private)

    assert abs(outside(pictures(output)[0] - np.rot90(scene(), -1) / 255, margin=2)).mean() < 0.008
    assert b"real face" not in output.read_bytes()
    kept = PIL.Image.open(output).getexif()
    assert kept[0x0112] == 6
    assert [0x010F in kept, bool(kept.get(0x0132)), bool(kept.get_ifd(0x8825))] == [not private] * 3


@pytest.mark.parametrize("suffix", [".png", ".tif", ".exr", ".dpx"])
def test_a_private_picture_has_no_date_or_device(tmp_path, suffix):
    source = make_image(tmp_path / f"in{suffix}", scene(), DateTime="2024:05:06 07:08:09", Software="Camera maker")
    rewrite(source, tmp_path / f"out{suffix}", private=True)
    spec = load(tmp_path / f"out{suffix}")[1]
    assert not spec.get_string_attribute("DateTime").strip(": ") and "Camera" not in spec.serialize()


@pytest.mark.parametrize("suffix", [".jpg", ".heic", ".exr", ".tif", ".webp"])
def test_a_still_converts_to_another_format(tmp_path, suffix):
    source, output = make_image(tmp_path / "in.png", scene().astype(np.uint16) * 257), tmp_path / f"out{suffix}"
    assert "converted" in rewrite(source, output, edit=None).notes[0]
    assert abs(pictures(output) - pictures(source)).mean() < 0.008


def test_a_sequence_converts_to_a_video_and_back(tmp_path):
    source = make_sequence(tmp_path / "shot")
    rewrite(source, tmp_path / "exact.mkv", edit=None, lossless=True)
    writer = rewrite(tmp_path / "exact.mkv", tmp_path / "back" / "f.##.tif", edit=None, lossless=True)
    assert [file.name for file in writer.files] == ["f.00.tif", "f.01.tif", "f.02.tif"]
    np.testing.assert_array_equal(pictures(tmp_path / "back"), pictures(source))

    rewrite(source, tmp_path / "small.mp4", edit=None)
    assert [describe(tmp_path / "small.mp4")[key] for key in ("pix_fmt", "colorspace")] == ["yuv420p", 1]
    assert abs(pictures(tmp_path / "small.mp4") - pictures(source)).mean() < 0.01


def test_a_video_converts_to_linear_exr(tmp_path):
    source = make_video(tmp_path / "in.mp4", draw=lambda width, height, _: np.full((height, width, 3), 118, np.uint8))
    files = rewrite(source, tmp_path / "f.%d.exr", edit=None).files
    assert load(files[5])[0].mean(dtype=float) == pytest.approx(0.18, abs=0.005)


@pytest.mark.parametrize(("name", "cause"), [("out.jpg", "no lossless mode"), ("out.mp4", "a still gives a picture")])
def test_an_impossible_still_is_refused(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        check_output(open_plate(make_image(tmp_path / "in.jpg", scene())), tmp_path / name, lossless=True)
