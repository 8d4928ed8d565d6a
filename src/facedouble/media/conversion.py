"""Frames on their way to another kind of file than the one they came from."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorRange, ColorTrc

from facedouble.box import Box
from facedouble.media.colour import LINEAR, load_transfer
from facedouble.media.frame import Frame
from facedouble.media.image_files import HEIF, JPEG, Image, new_image
from facedouble.media.images import ImageFrame, ImagePlate
from facedouble.media.planar import VideoFrame
from facedouble.media.plate import Plate
from facedouble.media.samples import quantise
from facedouble.media.video import Footage, VideoPlate

_DEEP = (".png", ".tif", ".tiff", ".dpx", *HEIF)
_OPAQUE = (*JPEG, ".bmp")
_RGB_MATRIX = 0  # H.273's code for no matrix


def footage_of(plate: Plate) -> Footage:
    if isinstance(plate, VideoPlate):
        return plate.footage
    assert isinstance(plate, ImagePlate)
    frame = plate.frame(0)
    return Footage(
        codec=plate.files[0].suffix[1:].upper(),
        opening=picture_of(frame),
        rate=plate.exact_rate,
        time_base=1 / plate.exact_rate,
        stored_aspect=Fraction(plate.pixel_aspect).limit_denominator(1000),
        wide_range=plate.transfer is not None and not is_float(frame),
    )


def picture_of(frame: Frame) -> av.VideoFrame:
    """The frame as a video encoder takes it."""
    if isinstance(frame, VideoFrame):
        return frame.picture
    picture = rgb_picture(_integers(frame, deep=True, alpha=True))
    if frame.transfer is None or is_float(frame):
        picture.color_primaries, picture.color_trc = ColorPrimaries.BT709, ColorTrc.BT709
    return picture


def rgb_picture(pixels: np.ndarray) -> av.VideoFrame:
    """From uint8 or uint16 RGB or RGBA."""
    pixel_format = ("gbrap" if pixels.shape[2] == 4 else "gbrp") + ("16le" if pixels.itemsize == 2 else "")
    picture = av.VideoFrame.from_ndarray(pixels, pixel_format)
    picture.colorspace, picture.color_range = _RGB_MATRIX, ColorRange.JPEG
    return picture


def colour_of(frame: Frame, box: Box, linear: bool) -> np.ndarray:
    """The box as an EXR holds it if `linear`, and otherwise as whole numbers do. Alpha plays no part."""
    rgb = frame.read_encoded(box)
    if linear == is_float(frame):
        return rgb
    working = _working(frame, rgb)
    return load_transfer(LINEAR).from_working(working) if linear else working


def image_of(frame: Frame, path: Path) -> Image:
    """The frame upright, as a file with this extension holds it best."""
    suffix = path.suffix.lower()
    if suffix == ".exr":
        linear, alpha = load_transfer(LINEAR).from_working(_straight_working(frame)), _alpha(frame)
        pixels = linear if alpha is None else np.dstack([linear * alpha[..., None], alpha])
        image = new_image(pixels.astype(np.float16))
    else:
        image = new_image(_integers(frame, deep=suffix in _DEEP, alpha=suffix not in _OPAQUE))
        if isinstance(frame, ImageFrame) and (profile := frame.image.icc_profile) and frame.image.spec.nchannels >= 3:
            image.set_icc_profile(profile)
    image.spec.attribute("PixelAspectRatio", frame.pixel_aspect)
    return image


def is_float(frame: Frame) -> bool:
    return isinstance(frame, ImageFrame) and frame.image.pixels.dtype.kind == "f"


def _integers(frame: Frame, deep: bool, alpha: bool) -> np.ndarray:
    """The frame's own codes; or for linear light, which whole numbers can't hold, the working space."""
    rgb = _straight_working(frame) if is_float(frame) else frame.read_encoded(frame.box)
    opacity = _alpha(frame) if alpha else None
    pixels = rgb if opacity is None else np.dstack([rgb, opacity])
    return quantise(pixels, np.uint16 if deep and frame.samples.bits > 8 else np.uint8)


def _straight_working(frame: Frame) -> np.ndarray:
    """Working space at the plate's own exposure, and not multiplied by alpha as linear light is stored."""
    rgb, alpha = frame.read_encoded(frame.box), _alpha(frame)
    if is_float(frame) and alpha is not None:
        rgb /= np.where(alpha > 0, alpha, 1)[..., None]
    return _working(frame, rgb)


def _working(frame: Frame, encoded: np.ndarray) -> np.ndarray:
    return load_transfer(frame.transfer.name).to_working(encoded) if frame.transfer else encoded


def _alpha(frame: Frame) -> np.ndarray | None:
    alpha = frame.samples.alpha()
    return None if alpha is None else frame.orientation.upright(alpha)
