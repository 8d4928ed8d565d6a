"""Reading and writing one picture file with its own depth, channels and header."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from facedouble.box import Box
from facedouble.errors import InputError
from facedouble.media.limits import check_bytes, check_readable, check_size, unreadable
from facedouble.media.picture_checks import looks_whole
from facedouble.media.pillow_files import upright_with_pillow
from facedouble.media.samples import RgbSamples

JPEG = (".jpg", ".jpeg")
HEIF = (".heic", ".heif")
LOSSY = (*JPEG, *HEIF)
WRITABLE = (".exr", ".dpx", ".tif", ".tiff", ".png", ".tga", ".bmp", ".webp", *LOSSY)
READABLE = (*WRITABLE, ".cin", ".psd", ".avif", ".hdr", ".jp2", ".jxl", ".ppm", ".pgm", ".sgi", ".jfif")

LOSSY_QUALITY = 97  # one more generation at this quality can't be seen

_SPARE_ROOM = 1 << 16  # bytes, for a header

# Attributes that can hold a picture of the real face.
_PREVIEWS = re.compile(r"thumbnail|preview|makernote|raw profile|xmp|gimage|gdepth|imageresources", re.IGNORECASE)
# All that a private output keeps: how to show the pixels, and the timecode.
_IMPERSONAL = re.compile(
    r"oiio:(?!Source).*|ICCProfile|CICP|chromaticities|colorInteropID|compression|name|Orientation|PixelAspectRatio"
    r"|framesPerSecond|smpte:TimeCode|jpeg:subsampling|dpx:(Transfer|Colorimetric|Packing|TimeCode|FrameRate)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Image:
    pixels: np.ndarray  # h × w × channels: the data window as it is stored
    spec: Any  # OpenImageIO's ImageSpec
    shown: np.ndarray  # the display window, which shares memory with `pixels` where they overlap
    other_parts: tuple["Image", ...] = ()  # of a multi-part EXR
    has_other_pages: bool = False  # which were not read

    @property
    def icc_profile(self) -> bytes | None:
        profile = self.spec.getattribute("ICCProfile")
        return None if profile is None else bytes(profile)

    def set_icc_profile(self, profile: bytes) -> None:
        self.spec.attribute("ICCProfile", f"uint8[{len(profile)}]", np.frombuffer(profile, np.uint8))

    def samples(self) -> RgbSamples:
        """Views of the colour channels and alpha."""
        channels, alpha = [self.shown[..., index] for index in self._colour], self.spec.alpha_channel
        return RgbSamples(channels, 8 * self.pixels.itemsize, self.shown[..., alpha] if alpha >= 0 else None)

    def main_layer(self) -> "Image":
        """Colour and alpha alone, to be saved. It is this very image if there is nothing else."""
        alpha = self.spec.alpha_channel
        kept = [*self._colour, *([alpha] if alpha >= 0 and alpha not in self._colour else [])]
        if len(kept) == self.spec.nchannels and not self.other_parts:
            return self
        spec, pixels = self.spec.copy(), self.pixels[..., kept]
        spec.nchannels, spec.channelnames = len(kept), tuple(self.spec.channelnames[index] for index in kept)
        spec.set_format(self.spec.channelformat(kept[0]))
        spec.alpha_channel, spec.z_channel = kept.index(alpha) if alpha >= 0 else -1, -1
        return Image(pixels, spec, pixels)

    @property
    def _colour(self) -> list[int]:
        names = list(self.spec.channelnames)
        if set("RGB") <= set(names):
            return [names.index(name) for name in "RGB"]
        return [0, 1, 2] if len(names) >= 3 else [0]


def new_image(pixels: np.ndarray) -> Image:
    """An image with a plain header, from grey, RGB or RGBA."""
    import OpenImageIO as oiio

    height, width, channels = pixels.shape
    types = {"uint8": "uint8", "uint16": "uint16", "float16": "half", "float32": "float"}
    spec = oiio.ImageSpec(width, height, channels, types[pixels.dtype.name])
    spec.attribute("oiio:UnassociatedAlpha", 1)
    return Image(pixels, spec, pixels)


def load_image(path: Path) -> Image:
    check_readable(path)
    with path.open("rb") as file:
        brand = file.read(12)[4:]
    if brand.startswith(b"ftyp"):
        return _load_avif(path) if brand.startswith(b"ftypavi") else _load_heif(path)
    if not looks_whole(path):
        raise unreadable(path, "a picture")
    return _load_with_oiio(path)


def save_image(path: Path, image: Image, private: bool = False) -> None:
    """On a full disk OpenImageIO says nothing for a PNG, exits for a JPEG and hangs for a WebP. So we try it first."""
    parts = [image, *image.other_parts]
    try:
        _try_room(path, _SPARE_ROOM + sum(part.pixels.nbytes for part in parts))
        if path.suffix.lower() in HEIF:
            _save_heif(path, image)
        else:
            _save_with_oiio(path, parts, private)
        _try_room(path, _SPARE_ROOM)  # something else may have filled it meanwhile
    except OSError:
        path.unlink(missing_ok=True)
        raise


def _try_room(path: Path, count: int) -> None:
    """Raises the system's own error unless the file can grow by so many bytes."""
    with path.open("ab") as file:
        size = file.tell()
        file.write(bytes(count))
        file.truncate(size)


def _load_with_oiio(path: Path) -> Image:
    import OpenImageIO as oiio

    config = oiio.ImageSpec()
    config.attribute("oiio:UnassociatedAlpha", 1)  # leave colour as it is stored
    file = oiio.ImageInput.open(str(path), config)
    if file is None:
        _forget_error(oiio)
        raise unreadable(path, "a picture")
    try:
        specs = [file.spec(0, 0).copy()]
        is_exr = file.format_name() == "openexr"
        while is_exr and file.seek_subimage(len(specs), 0):
            specs.append(file.spec(len(specs), 0).copy())
        for spec in specs:
            check_size(path, spec.width, spec.height)
        check_bytes(path, sum(spec.image_bytes() for spec in specs))
        parts = [_read_part(file, index, spec, path) for index, spec in enumerate(specs)]
        more = not is_exr and file.seek_subimage(1, 0)
        image = _with_display_window(parts[0], path) if is_exr else parts[0]
        if (image.icc_profile or b"")[16:20] == b"CMYK":  # the reader has turned the inks to RGB
            image.spec.erase_attribute("ICCProfile.*")
        return replace(image, other_parts=tuple(parts[1:]), has_other_pages=more)
    finally:
        _forget_error(file)
        file.close()


def _forget_error(source: Any) -> None:
    """Or it is printed at exit."""
    with suppress(UnicodeDecodeError):  # it may quote a damaged header
        source.geterror()


def _read_part(file: Any, index: int, spec: Any, path: Path) -> Image:
    if spec.deep or spec.depth > 1:
        raise InputError(f"{path}: it is a deep or volume image. Flatten it first.")
    dtype = str(spec.format) if str(spec.format) in ("uint8", "uint16", "half") else "float"
    pixels = file.read_image(index, 0, 0, spec.nchannels, dtype)
    if pixels is None or file.has_error:
        raise unreadable(path, "a picture")
    return Image(pixels, spec, pixels)


def _with_display_window(image: Image, path: Path) -> Image:
    """An EXR's data window may be smaller or larger than its picture, and differ from frame to frame."""
    spec = image.spec
    data, display = (
        Box(spec.x, spec.y, spec.width, spec.height),
        Box(spec.full_x, spec.full_y, spec.full_width, spec.full_height),
    )
    if data == display:
        return image
    both = Box.around(
        np.array(
            [(box.x + i * (box.width - 1), box.y + i * (box.height - 1)) for box in (data, display) for i in (0, 1)]
        )
    )
    check_size(path, both.width, both.height)
    check_bytes(path, both.width * both.height * spec.pixel_bytes())
    canvas = np.zeros((both.height, both.width, spec.nchannels), image.pixels.dtype)
    pixels, shown = (canvas[box._replace(x=box.x - both.x, y=box.y - both.y).slices] for box in (data, display))
    pixels[:] = image.pixels
    return Image(pixels, spec, shown)


def _save_with_oiio(path: Path, parts: list[Image], private: bool) -> None:
    import OpenImageIO as oiio

    specs = tuple(_header(part, path.suffix.lower(), private) for part in parts)
    output = oiio.ImageOutput.create(str(path))
    assert output is not None
    written = output.open(str(path), specs if len(specs) > 1 else specs[0])
    for index, part in enumerate(parts):
        written = written and (index == 0 or output.open(str(path), specs[index], "AppendSubimage"))
        written = written and output.write_image(np.ascontiguousarray(part.pixels))
    if not (written and output.close()):
        raise OSError(f"{path}: {output.geterror()}")


def _header(image: Image, suffix: str, private: bool) -> Any:
    spec = image.spec.copy()
    for name in [attribute.name for attribute in spec.extra_attribs]:
        if _PREVIEWS.search(name) or (private and not _IMPERSONAL.fullmatch(name)):
            spec.erase_attribute(re.escape(name))
    if suffix in JPEG:
        spec.attribute("compression", f"jpeg:{LOSSY_QUALITY}")
    elif suffix == ".webp":
        spec.attribute("compression", "lossless:50")
    elif re.match(r"dwa|b44|pxr24|jpeg", spec.get_string_attribute("compression")):
        spec.attribute("compression", "zip")  # a lossy scheme would change every pixel again
    if private:
        spec.attribute("DateTime", "")  # or the writer puts in today's
    return spec


def _load_heif(path: Path) -> Image:
    import pillow_heif

    try:
        file = pillow_heif.open_heif(path, convert_hdr_to_8bit=False)
        check_size(path, *file.size)
        image = new_image(np.atleast_3d(np.array(file)))
    except (ValueError, RuntimeError, EOFError, SyntaxError, IndexError) as error:
        raise unreadable(path, "a picture") from error
    if profile := file.info.get("icc_profile"):
        image.set_icc_profile(profile)
    return image


def _load_avif(path: Path) -> Image:
    """Pillow reads only 8 bits."""
    if not (picture := upright_with_pillow(path)):
        raise unreadable(path, "a picture")
    image = new_image(np.atleast_3d(np.array(picture)))
    if profile := picture.info.get("icc_profile"):
        image.set_icc_profile(profile)
    return image


def _save_heif(path: Path, image: Image) -> None:
    import pillow_heif

    height, width, channels = image.pixels.shape
    mode = ("L", "LA", "RGB", "RGBA")[channels - 1] + (";16" if image.pixels.dtype == np.uint16 else "")
    tags = {"icc_profile": image.icc_profile} if image.icc_profile else {}
    pillow_heif.encode(mode, (width, height), image.pixels.tobytes(), path, quality=LOSSY_QUALITY, **tags)
