"""A plate that is a still or a sequence of pictures."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

from facedouble.errors import InputError
from facedouble.media.colour import LINEAR, Transfer, exposed_transfer, tagged_colorspace
from facedouble.media.frame import Frame
from facedouble.media.image_files import WRITABLE, Image, load_image
from facedouble.media.limits import plausible_aspect
from facedouble.media.numbering import Numbering
from facedouble.media.orientation import Orientation
from facedouble.media.plate import SWAPPED, DamagedPlateError, Plate
from facedouble.overlap import in_parallel

_FILM_RATE = Fraction(24)  # for files that state none
_READ_AHEAD = 2  # files; each costs a whole frame of memory

_BY_INTEROP_ID = {
    "lin_ap0_scene": "ACES2065-1",
    "lin_ap1_scene": "ACEScg",
    "lin_rec2020_scene": "Linear Rec.2020",
    "lin_p3d65_scene": "Linear P3-D65",
}
_BY_RED_X = {0.735: "ACES2065-1", 0.713: "ACEScg", 0.708: "Linear Rec.2020", 0.68: "Linear P3-D65"}


@dataclass(eq=False, kw_only=True)
class ImageFrame(Frame):
    image: Image


@dataclass(frozen=True, kw_only=True)
class ImagePlate(Plate):
    numbering: Numbering | None
    exact_rate: Fraction
    transfer: Transfer | None

    def frames(self, start: int | None = None) -> Iterator[ImageFrame]:
        indexes = range(0 if start is None else start - self.first, len(self.files))
        return in_parallel((partial(self.frame, index) for index in indexes), _READ_AHEAD)

    def frame(self, index: int) -> ImageFrame:
        """The frame in `files[index]`."""
        file, number = self.files[index], self.first + index
        if self.numbering and file != self.numbering.file(number):
            raise DamagedPlateError(self.numbering.file(number), number, self.first, "has a file missing")
        try:
            image = load_image(file)
        except InputError as error:
            raise DamagedPlateError(file, number, self.first) from error
        frame = ImageFrame(
            samples=image.samples(),
            number=number,
            time=index / self.rate,
            pixel_aspect=self.pixel_aspect,
            orientation=self.orientation,
            transfer=self.transfer,
            image=image,
        )
        if (frame.width, frame.height) != (self.width, self.height):
            raise DamagedPlateError(file, number, self.first, "changes size")
        return frame

    def default_output(self) -> Path:
        suffix = self.files[0].suffix
        new_suffix = suffix if suffix.lower() in WRITABLE else ".tif" if self.numbering else ".png"
        if self.numbering is None:
            return self.path.with_name(self.path.stem + SWAPPED + new_suffix)
        # In a folder of its own, so that the plate's still holds just one sequence.
        if self.path.is_dir():
            folder = self.path.resolve().with_name(self.path.resolve().name + SWAPPED)
        else:
            folder = self.path.with_name((self.numbering.prefix.strip("._- ") or "frames") + SWAPPED)
        return replace(self.numbering, folder=folder).pattern.with_suffix(new_suffix)


def open_images(path: Path, numbering: Numbering | None, colorspace: str | None) -> ImagePlate:
    numbers = numbering.numbers() if numbering else [0]
    files = [numbering.file(number) for number in numbers] if numbering else [path]
    image = load_image(files[0])
    samples, spec = image.samples(), image.spec
    orientation = Orientation.from_exif(spec.get_int_attribute("Orientation", 1))
    width, height = orientation.size(*samples.size)
    name, notes = (colorspace, []) if colorspace else _guess_colorspace(image, files[0])
    transfer, exposure_notes = exposed_transfer(name, samples) if name else (None, [])
    rate = _rate(spec)
    return ImagePlate(
        path=path,
        kind="sequence" if numbering else "still",
        files=files,
        width=width,
        height=height,
        pixel_aspect=orientation.pixel_aspect(plausible_aspect(spec.get_float_attribute("PixelAspectRatio", 1))),
        rate=float(rate),
        first=numbers[0],
        expected_frames=len(files),
        field_order=None,
        notes=notes + exposure_notes,
        numbering=numbering,
        exact_rate=rate,
        orientation=orientation,
        transfer=transfer,
    )


def _guess_colorspace(image: Image, file: Path) -> tuple[str | None, list[str]]:
    spec, suffix = image.spec, file.suffix.lower()
    if image.pixels.dtype.kind == "f":
        red_x = round((spec.getattribute("chromaticities") or [0])[0], 3)
        name = _BY_INTEROP_ID.get(spec.get_string_attribute("oiio:ColorSpace")) or _BY_RED_X.get(red_x, LINEAR)
    elif suffix == ".cin" or spec.get_string_attribute("dpx:Transfer") in ("Printing density", "Logarithmic"):
        name = "ADX10"
    elif suffix == ".dpx":  # "Linear" in the header is what FFmpeg writes of anything
        name = None
    else:
        primaries, transfer, *_ = spec.getattribute("CICP") or (0, 0)
        return tagged_colorspace(transfer, primaries), []
    return name, [f"The colour space was taken to be {name or 'Rec.709 video'}; --colorspace names another."]


def _rate(spec: Any) -> Fraction:
    top, bottom = spec.getattribute("framesPerSecond", "rational") or (spec.get_float_attribute("dpx:FrameRate"), 1)
    # A DPX header often holds noise where the rate should be.
    return Fraction(top / bottom).limit_denominator(1001) if bottom and 1 <= top / bottom <= 1000 else _FILM_RATE
