import struct

import numpy as np
import pillow_heif
import pytest
from media.footage import make_image, scene
from PIL import Image, ImageCms, ImageOps

from facedouble.media import read_picture, write_picture


def seen(path):
    frame = read_picture(path)
    return frame.read(frame.box) * 255


def save_psd(path):
    header = struct.pack(">4sH6xHIIHH3IH", b"8BPS", 1, 3, 48, 64, 8, 3, 0, 0, 0, 0)
    path.write_bytes(header + scene().transpose(2, 0, 1).tobytes())


SAVERS = {
    "cmyk.jpg": lambda path: Image.fromarray(scene()).convert("CMYK").save(path, quality=95),
    "cmyk.tif": lambda path: Image.fromarray(scene()).convert("CMYK").save(path),
    "really_webp.jpg": lambda path: Image.fromarray(scene()).save(path, "WEBP", lossless=True),
    "really_png.jpg": lambda path: Image.fromarray(scene()).save(path, "PNG"),
    "really_heic.jpg": lambda path: pillow_heif.encode("RGB", (64, 48), scene().tobytes(), path, quality=95),
    "web.avif": lambda path: Image.fromarray(scene()).save(path, quality=95),
    "plain.bmp": lambda path: Image.fromarray(scene()).save(path),
    "deep.tif": lambda path: make_image(path, scene().astype(np.uint16) * 257),
    "linear.exr": lambda path: make_image(path, (((scene() / 255 + 0.055) / 1.055) ** 2.4).astype(np.float32)),
    "flat.psd": save_psd,
}


@pytest.mark.parametrize("name", SAVERS)
def test_a_portrait_looks_the_same_however_it_was_saved(tmp_path, name):
    SAVERS[name](tmp_path / name)
    assert abs(seen(tmp_path / name) - scene()).mean() < 2


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
@pytest.mark.parametrize("tag", range(1, 9))
def test_exif_rotation_is_applied(tmp_path, suffix, tag):
    picture = Image.fromarray(scene())
    exif = picture.getexif()
    exif[0x0112] = tag
    picture.save(tmp_path / f"a{suffix}", exif=exif)
    assert abs(seen(tmp_path / f"a{suffix}") - np.asarray(ImageOps.exif_transpose(picture))).mean() < 2


@pytest.mark.parametrize("suffix", [".png", ".webp"])
def test_a_cut_out_lies_on_grey(tmp_path, suffix):
    alpha = np.repeat([[0, 128, 255]], 3, axis=0).astype(np.uint8)
    Image.fromarray(np.dstack([np.full((3, 3, 3), 200, np.uint8), alpha])).save(tmp_path / f"a{suffix}", lossless=True)
    assert seen(tmp_path / f"a{suffix}")[0, :, 0] == pytest.approx([127.5, 164, 200], abs=0.5)


def test_grey_gives_three_equal_channels(tmp_path):
    Image.fromarray(scene()[..., 0]).save(tmp_path / "a.png")
    np.testing.assert_allclose(seen(tmp_path / "a.png"), scene()[..., [0, 0, 0]], atol=1e-4)


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_an_icc_profile_is_applied(tmp_path, suffix):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    # The same profile under another name, with its red and blue primaries exchanged.
    exchanged = srgb.replace(b"rXYZ", b"????").replace(b"bXYZ", b"rXYZ").replace(b"????", b"bXYZ")
    exchanged = exchanged.replace("sRGB".encode("utf-16-be"), "sBGR".encode("utf-16-be"))
    Image.fromarray(scene()).save(tmp_path / f"a{suffix}", icc_profile=exchanged)
    assert abs(seen(tmp_path / f"a{suffix}") - scene()[..., ::-1]).mean() < 2


def test_a_float_picture_is_written_and_read_with_16_bits(tmp_path):
    rgb = np.random.default_rng(0).random((8, 8, 3), np.float32)
    write_picture(tmp_path / "顔.png", rgb)
    np.testing.assert_allclose(seen(tmp_path / "顔.png") / 255, rgb, atol=1e-5)
