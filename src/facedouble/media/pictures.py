"""Portraits and keyframes: pictures that are wanted as they look, in sRGB, rather than as they are stored."""

import io
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageCms

from facedouble.errors import InputError
from facedouble.media.colour import LINEAR, exposed_transfer
from facedouble.media.frame import Frame, frame_from_array
from facedouble.media.image_files import JPEG, LOSSY_QUALITY, READABLE, load_image
from facedouble.media.limits import check_readable
from facedouble.media.orientation import Orientation
from facedouble.media.pillow_files import upright_with_pillow
from facedouble.media.samples import RgbSamples, quantise

_BACKDROP = 0.5  # behind a cut-out; grey leaves the weakest fringe on any hair or skin


def read_picture(path: Path | str) -> Frame:
    """The picture upright and opaque, whatever its extension says that it is."""
    path = Path(path)
    check_readable(path)
    return _read_with_pillow(path) or _read_deep(path)


def pictures_in(folder: Path) -> list[Path]:
    """By name, without hidden files and whatever else lies among them."""
    return sorted(
        file for file in folder.iterdir() if file.suffix.lower() in READABLE and not file.name.startswith(".")
    )


def write_picture(path: Path | str, rgb: np.ndarray) -> None:
    """Write uint8 or float RGB as a JPEG or PNG with no metadata. Float gives a 16-bit PNG."""
    path = Path(path)
    jpeg = path.suffix.lower() in JPEG
    if not jpeg and path.suffix.lower() != ".png":
        raise InputError(f"{path}: a picture can't be written with this extension. Use .png or .jpg.")
    if rgb.dtype.kind == "f":
        rgb = quantise(rgb, np.uint8 if jpeg else np.uint16)
    settings = [cv2.IMWRITE_JPEG_QUALITY, LOSSY_QUALITY] if jpeg else []
    path.write_bytes(cv2.imencode(path.suffix, cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), settings)[1].tobytes())


def _read_with_pillow(path: Path) -> Frame | None:
    if not (picture := upright_with_pillow(path)):
        return None
    alpha = np.asarray(picture.convert("RGBA"))[..., 3] / np.float32(255) if picture.has_transparency_data else None
    colour = picture if picture.mode in ("L", "CMYK") else picture.convert("RGB")
    return _flattened(_to_srgb(colour, picture.info.get("icc_profile")), alpha, Orientation())


def _read_deep(path: Path) -> Frame:
    image = load_image(path)
    samples, orientation = image.samples(), Orientation.from_exif(image.spec.get_int_attribute("Orientation", 1))
    stored = Frame(samples=samples)
    if image.pixels.dtype.kind == "f":
        stored.transfer, _ = exposed_transfer(LINEAR, samples)
    if samples.bits == 8 or _needs_conversion(image.icc_profile):
        picture = Image.fromarray(stored.view(stored.box, samples.size))
        rgb = _to_srgb(picture.convert("L") if len(samples.channels) == 1 else picture, image.icc_profile)
    else:
        rgb = stored.read(stored.box)
    return _flattened(rgb, samples.alpha(), orientation)


def _needs_conversion(profile: bytes | None) -> bool:
    return profile is not None and b"sRGB" not in profile.replace(b"\0", b"")  # its name may be in UTF-16


def _to_srgb(picture: Image.Image, profile: bytes | None) -> np.ndarray:
    if profile and _needs_conversion(profile):
        try:
            srgb = ImageCms.createProfile("sRGB")
            picture = ImageCms.profileToProfile(picture, io.BytesIO(profile), srgb, outputMode="RGB") or picture
        except ImageCms.PyCMSError:
            pass  # viewers also ignore a profile that is broken, or meant for other channels
    return np.asarray(picture.convert("RGB"))


def _flattened(rgb: np.ndarray, alpha: np.ndarray | None, orientation: Orientation) -> Frame:
    if alpha is not None and alpha.min() < 1:
        opaque = Frame(samples=RgbSamples.of(rgb))
        rgb = _BACKDROP + (opaque.read(opaque.box) - _BACKDROP) * alpha[..., None]
    return frame_from_array(orientation.upright(rgb))
