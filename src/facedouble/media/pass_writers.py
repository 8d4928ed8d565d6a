"""Writing a pass: a picture for the compositor that goes with each of the plate's frames, stored with no loss."""

from contextlib import AbstractContextManager
from dataclasses import replace
from enum import Enum
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import ColorRange

from facedouble.errors import InputError
from facedouble.media.codecs import RECIPES
from facedouble.media.containers import CONTAINERS
from facedouble.media.conversion import footage_of, is_float, rgb_picture
from facedouble.media.encoding import Encoding
from facedouble.media.frame import Frame
from facedouble.media.image_files import WRITABLE, new_image, save_image
from facedouble.media.image_writer import output_numbering
from facedouble.media.images import ImageFrame
from facedouble.media.numbering import Numbering
from facedouble.media.plate import Plate
from facedouble.media.samples import quantise
from facedouble.media.video import Footage
from facedouble.media.video_writer import VideoWriter


class Pass(Enum):
    """Each value is its flag."""

    MATTE = "matte"
    LAYER = "layer"
    STMAP = "stmap"


EXR = ".exr"
_PICTURES = (".png", ".tif", ".tiff", EXR)
# A lossless codec and its pixel format, for an 8-bit plate and for a deeper one.
_VIDEOS = {
    Pass.MATTE: {
        ".mkv": (("ffv1", "gray"), ("ffv1", "gray16le")),
        ".mov": (("png", "gray"), ("png", "gray16be")),
        ".mp4": (("h264", "gray"), ("h264", "gray")),
    },
    Pass.LAYER: {
        ".mkv": (("ffv1", "bgra"), ("ffv1", "gbrap16le")),
        ".mov": (("qtrle", "argb"), ("png", "rgba64be")),
    },
    Pass.STMAP: {},
}
_COLOUR_ATTRIBUTES = ("chromaticities", "colorInteropID", "oiio:ColorSpace")


def default_suffix(plate: Plate, kind: Pass) -> str:
    return EXR if kind is Pass.STMAP or plate.files[0].suffix.lower() == EXR else ".png"


def _numbering(plate: Plate, path: Path, kind: Pass) -> Numbering | None:
    """How the pass's files are named, or None if it is one file."""
    suffix, videos = path.suffix.lower(), () if plate.kind == "still" else tuple(_VIDEOS[kind])
    pictures = (EXR,) if kind is Pass.STMAP else _PICTURES
    is_folder = plate.kind != "still" and suffix not in (*CONTAINERS, *WRITABLE) and (not suffix or path.is_dir())
    if not is_folder and suffix not in (*videos, *pictures):
        choices = ", ".join((*pictures, *videos))
        raise InputError(f"{path}: this format can't hold --{kind.value} exactly. Use one of {choices}.")
    numbering = None if suffix in videos else output_numbering(plate, path)
    if numbering and is_folder:
        return replace(numbering, suffix=numbering.suffix.rpartition(".")[0] + default_suffix(plate, kind))
    return numbering


def pass_files(plate: Plate, path: Path, kind: Pass) -> list[Path]:
    """The files that `open_pass` would write. Raises the `InputError` that it would, without writing anything."""
    if numbering := _numbering(plate, path, kind):
        return [numbering.file(number) for number in plate.expected_numbers]
    if path.suffix.lower() in CONTAINERS:
        PassVideo(plate, path, kind, rehearsal=True).abandon()
    return [path]


def open_pass(plate: Plate, path: Path, kind: Pass, segment: Path | None = None) -> "PassImages | PassVideo":
    """Both take upright float pixels, h × w × 1 or 4, through `add`."""
    return PassVideo(plate, path, kind, segment) if path.suffix.lower() in CONTAINERS else PassImages(plate, path, kind)


def pass_type(frame: Frame) -> type[np.unsignedinteger]:
    """How a pass is stored in all formats but EXR."""
    return np.uint16 if frame.samples.bits > 8 else np.uint8


class PassImages(AbstractContextManager):
    def __init__(self, plate: Plate, path: Path, kind: Pass) -> None:
        self._path, self._kind, self._numbering = path, kind, _numbering(plate, path, kind)
        self.linear = self._file(plate.first).suffix.lower() == EXR
        self.files: list[Path] = []

    def __exit__(self, *failure: object) -> None:
        """Each file is whole once it is written."""

    def add(self, frame: Frame, pixels: np.ndarray) -> None:
        image = new_image(pixels if self.linear else quantise(pixels, pass_type(frame)))
        image.spec.attribute("PixelAspectRatio", frame.pixel_aspect)
        if self._kind is Pass.LAYER and isinstance(frame, ImageFrame) and self.linear == is_float(frame):
            for attribute in frame.image.spec.extra_attribs:
                if self.linear and attribute.name in _COLOUR_ATTRIBUTES:
                    image.spec.attribute(attribute.name, attribute.type, attribute.value)
            if (profile := frame.image.icc_profile) and frame.image.spec.nchannels >= 3:
                image.set_icc_profile(profile)
        self.files.append(self._file(frame.number))
        save_image(self.files[-1], image)

    def _file(self, number: int) -> Path:
        return self._numbering.file(number) if self._numbering else self._path


class PassVideo(VideoWriter):
    """It has the plate's timestamps, timecode and geometry, and none of its other tracks."""

    linear = False

    def __init__(
        self, plate: Plate, path: Path, kind: Pass, segment: Path | None = None, *, rehearsal: bool = False
    ) -> None:
        self._kind = kind
        super().__init__(plate, path, lossless=True, private=True, segment=segment, rehearsal=rehearsal)

    def add(self, frame: Frame, pixels: np.ndarray) -> None:
        if self._plate.kind == "video":  # a video is turned by its tag, and pictures before they are encoded
            pixels = np.atleast_3d(frame.orientation.stored(pixels))
        self._encode(frame, self._picture(quantise(pixels, pass_type(frame))))

    def _plan(self, path: Path, *_: object) -> tuple[Footage, Encoding]:
        footage, suffix = footage_of(self._plate), path.suffix.lower()
        plate = footage.opening
        codec, pixel_format = _VIDEOS[self._kind][suffix][plate.format.components[0].bits > 8]
        opening = self._picture(np.zeros((plate.height, plate.width, 4 if self._kind is Pass.LAYER else 1), np.uint8))
        if self._kind is Pass.LAYER:
            opening.color_primaries, opening.color_trc = plate.color_primaries, plate.color_trc
        recipe = RECIPES[codec]
        encoding = Encoding(
            CONTAINERS[suffix],
            False,
            codec,
            False,
            recipe,
            pixel_format,
            False,
            dict(recipe.lossless_options or {}),
            [],
        )
        return replace(footage, opening=opening), encoding

    def _mirror(self, source: InputContainer) -> None:
        self._video = self._add_video(None)
        self._copy_timecode(source)

    @staticmethod
    def _picture(codes: np.ndarray) -> av.VideoFrame:
        if codes.shape[2] > 1:
            return rgb_picture(codes)
        picture = av.VideoFrame.from_ndarray(codes[..., 0], "gray16le" if codes.itemsize == 2 else "gray")
        picture.color_range = ColorRange.JPEG
        return picture
