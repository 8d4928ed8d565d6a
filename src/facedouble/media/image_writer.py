"""Writing a still or a sequence."""

from dataclasses import replace
from pathlib import Path

from facedouble.errors import InputError
from facedouble.media.conversion import image_of, is_float
from facedouble.media.frame import Frame
from facedouble.media.image_files import LOSSY, WRITABLE, Image, save_image
from facedouble.media.images import ImageFrame, ImagePlate
from facedouble.media.numbering import Numbering
from facedouble.media.plate import Plate
from facedouble.media.samples import RgbSamples
from facedouble.media.writer import Writer

_SPELLINGS = {".jpeg": ".jpg", ".tiff": ".tif", ".heif": ".heic"}


class ImageWriter(Writer):
    def __init__(self, plate: Plate, path: Path, lossless: bool, private: bool) -> None:
        self._path, self._private = path, private
        self._numbering = output_numbering(plate, path)
        example = self._file(plate.first)
        self._same_format = plate.kind != "video" and _format(example) == _format(plate.files[0])
        self.files, self.notes = [], []
        if lossless and _format(example) in LOSSY:
            raise InputError(f"{example.name}: the format has no lossless mode. For --lossless, name a PNG output.")
        if not self._same_format:
            frame = next(plate.frames())
            image = image_of(frame, example)
            self.notes = _conversion_notes(plate, frame, image, _format(example))
            if lossless and not _keeps_samples(frame, image):
                own = ".mkv" if plate.kind == "video" else plate.files[0].suffix
                raise InputError(
                    f"{example.name}: the format would change the plate's samples. For --lossless, use {own}."
                )

    def __exit__(self, *failure: object) -> None:
        """Each file is whole once it is written."""

    def write(self, frame: Frame) -> None:
        file = self._file(frame.number)
        file.parent.mkdir(parents=True, exist_ok=True)
        image = frame.image if self._same_format and isinstance(frame, ImageFrame) else image_of(frame, file)
        if not self.files and image.has_other_pages:
            self.notes.append("Only each file's first page or layer was written.")
        saved = image.main_layer() if self._private else image
        if not self.files and saved is not image:
            self.notes.append("The extra channels and parts were left out, as they may show the real face.")
        save_image(file, saved, self._private)
        self.files.append(file)

    def _file(self, number: int) -> Path:
        return self._numbering.file(number) if self._numbering else self._path


def output_numbering(plate: Plate, path: Path) -> Numbering | None:
    """How the output's files are named, or None for a still. A folder takes the plate's own names."""
    if plate.kind == "still":
        if path.suffix.lower() not in WRITABLE:
            raise InputError(f"{path.name}: a still gives a picture. Name an output such as {path.stem}.png.")
        return None
    if path.suffix.lower() in WRITABLE:
        if numbering := Numbering.parse(path):
            return numbering
        raise InputError(
            f"{path.name}: one picture can't hold a {plate.kind}. Name a sequence, as in {path.stem}.####{path.suffix}."
        )
    if isinstance(plate, ImagePlate) and (own := Numbering.parse(plate.default_output())):
        return replace(own, folder=path)
    return Numbering(path, f"{plate.path.stem}.", 6, ".png")


def _format(path: Path) -> str:
    return _SPELLINGS.get(path.suffix.lower(), path.suffix.lower())


def _keeps_samples(frame: Frame, image: Image) -> bool:
    samples = image.samples()
    is_rgb = isinstance(frame.samples, RgbSamples)
    keeps_alpha = frame.samples.alpha() is None or samples.opacity is not None
    integers = not is_float(frame) and image.pixels.dtype.kind == "u"
    return is_rgb and keeps_alpha and integers and samples.bits >= frame.samples.bits


def _conversion_notes(plate: Plate, frame: Frame, image: Image, suffix: str) -> list[str]:
    notes = [f"The picture was converted to {8 * image.pixels.itemsize}-bit {suffix[1:].upper()}."]
    if suffix == ".exr":
        notes.append("The colour space was converted to linear Rec.709.")
    elif is_float(frame):
        notes.append("Linear light was converted to sRGB, and clipped at white.")
    elif frame.transfer:
        notes.append(f"The pictures are encoded as {frame.transfer.name}, but have no tag that says so.")
    if frame.samples.alpha() is not None and image.spec.alpha_channel < 0:
        notes.append("The alpha channel was left out.")
    if isinstance(frame, ImageFrame) and (frame.image.spec.nchannels > 4 or frame.image.other_parts):
        notes.append("The extra channels were left out.")
    if plate.kind == "video":
        notes.append("A sequence has no sound, subtitles or timestamps.")
    return notes
