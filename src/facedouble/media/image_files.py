"""Reading and writing one picture file with its own depth, channels and header."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from facedouble.errors import InputError
from facedouble.media.limits import check_readable, check_size, unreadable
from facedouble.media.samples import RgbSamples

JPEG = (".jpg", ".jpeg")
HEIF = (".heic", ".heif")
LOSSY = (*JPEG, *HEIF)
WRITABLE = (".exr", ".dpx", ".tif", ".tiff", ".png", ".tga", ".bmp", ".webp", *LOSSY)
READABLE = (*WRITABLE, ".cin", ".psd", ".avif", ".hdr", ".jp2", ".jxl", ".ppm", ".pgm", ".sgi", ".jfif")

LOSSY_QUALITY = 97  # one more generation at this quality can't be seen

# Attributes that can hold a picture of the real face.
_PREVIEWS = re.compile(r"thumbnail|preview|makernote|raw profile|xmp|gimage|gdepth|imageresources", re.IGNORECASE)
# All that a private output keeps: how to show the pixels, and the timecode.
_IMPERSONAL = re.compile(
    r"oiio:(?!Source).*|ICCProfile|CICP|chromaticities|colorInteropID|compression|Orientation|PixelAspectRatio"
    r"|framesPerSecond|smpte:TimeCode|jpeg:subsampling|dpx:(Transfer|Colorimetric|Packing|TimeCode|FrameRate)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Image:
    pixels: np.ndarray  # h × w × channels: the data window as it is stored
    spec: Any  # OpenImageIO's ImageSpec

    @property
    def icc_profile(self) -> bytes | None:
        profile = self.spec.getattribute("ICCProfile")
        return None if profile is None else bytes(profile)

    def set_icc_profile(self, profile: bytes) -> None:
        self.spec.attribute("ICCProfile", f"uint8[{len(profile)}]", np.frombuffer(profile, np.uint8))

    def samples(self) -> RgbSamples:
        """Views of the colour channels and alpha."""
        names, alpha = list(self.spec.channelnames), self.spec.alpha_channel
        colour = [names.index(name) for name in "RGB"] if set("RGB") <= set(names) else [0, 1, 2][: len(names)]
        channels = [self.pixels[..., index] for index in (colour if len(colour) == 3 else colour[:1])]
        return RgbSamples(channels, 8 * self.pixels.itemsize, self.pixels[..., alpha] if alpha >= 0 else None)


def new_image(pixels: np.ndarray) -> Image:
    """An image with a plain header, from grey, RGB or RGBA."""
    import OpenImageIO as oiio

    height, width, channels = pixels.shape
    types = {"uint8": "uint8", "uint16": "uint16", "float16": "half", "float32": "float"}
    spec = oiio.ImageSpec(width, height, channels, types[pixels.dtype.name])
    spec.attribute("oiio:UnassociatedAlpha", 1)
    return Image(pixels, spec)


def load_image(path: Path) -> Image:
    check_readable(path)
    with path.open("rb") as file:
        brand = file.read(12)[4:]
    return _load_heif(path) if brand.startswith(b"ftyp") else _load_with_oiio(path)


def save_image(path: Path, image: Image, private: bool = False) -> None:
    import OpenImageIO as oiio

    suffix = path.suffix.lower()
    if suffix in HEIF:
        return _save_heif(path, image)
    spec = oiio.ImageSpec(image.spec)
    for name in [attribute.name for attribute in spec.extra_attribs]:
        if _PREVIEWS.search(name) or (private and not _IMPERSONAL.fullmatch(name)):
            spec.erase_attribute(re.escape(name))
    if suffix in JPEG:
        spec.attribute("compression", f"jpeg:{LOSSY_QUALITY}")
    elif suffix == ".webp":
        spec.attribute("compression", "lossless:50")
    elif re.match(r"dwa|b44|pxr24|jpeg", spec.get_string_attribute("compression")):
        spec.attribute("compression", "zip")  # a lossy scheme would change every pixel again
    if private and suffix in (".exr", ".tif", ".tiff", ".png", ".dpx"):
        spec.attribute("DateTime", "")  # or the writer puts in today's
    output = oiio.ImageOutput.create(str(path))
    if not (output.open(str(path), spec) and output.write_image(image.pixels) and output.close()):
        raise OSError(f"{path}: {output.geterror()}")


def _load_with_oiio(path: Path) -> Image:
    import OpenImageIO as oiio

    config = oiio.ImageSpec()
    config.attribute("oiio:UnassociatedAlpha", 1)  # leave colour as it is stored
    file = oiio.ImageInput.open(str(path), config)
    if file is None:
        oiio.geterror()  # or it is printed at exit
        raise unreadable(path, "a picture")
    try:
        spec = oiio.ImageSpec(file.spec())
        check_size(path, spec.width, spec.height)
        if spec.deep or spec.depth > 1:
            raise InputError(f"{path}: it is a deep or volume image. Flatten it first.")
        kept = str(spec.format) in ("uint8", "uint16", "half")
        pixels = file.read_image(0, 0, 0, spec.nchannels, spec.format if kept else oiio.FLOAT)
        if file.geterror() or pixels is None:
            raise unreadable(path, "a picture")
        spec.attribute("oiio:subimages", 2 if file.seek_subimage(1, 0) else 1)
        file.geterror()
        return Image(pixels, spec)
    finally:
        file.close()


def _load_heif(path: Path) -> Image:
    import pillow_heif

    try:
        file = pillow_heif.open_heif(path, convert_hdr_to_8bit=False)
        check_size(path, *file.size)
        image = new_image(np.atleast_3d(np.array(file)))
    except (ValueError, RuntimeError, EOFError) as error:
        raise unreadable(path, "a picture") from error
    if profile := file.info.get("icc_profile"):
        image.set_icc_profile(profile)
    return image


def _save_heif(path: Path, image: Image) -> None:
    import pillow_heif

    height, width, channels = image.pixels.shape
    mode = ("L", "LA", "RGB", "RGBA")[channels - 1] + (";16" if image.pixels.dtype == np.uint16 else "")
    tags = {"icc_profile": image.icc_profile} if image.icc_profile else {}
    pillow_heif.encode(mode, (width, height), image.pixels.tobytes(), path, quality=LOSSY_QUALITY, **tags)
