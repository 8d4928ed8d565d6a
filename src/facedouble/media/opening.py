"""From a path to the reader or the writer for it."""

from pathlib import Path

from facedouble.errors import InputError
from facedouble.media.containers import CONTAINERS
from facedouble.media.image_files import READABLE, WRITABLE
from facedouble.media.image_writer import ImageWriter, output_numbering
from facedouble.media.images import open_images
from facedouble.media.limits import check_name, check_readable
from facedouble.media.numbering import Numbering
from facedouble.media.plate import SWAPPED, Plate
from facedouble.media.video import open_video
from facedouble.media.video_writer import VideoWriter
from facedouble.media.writer import Writer


def open_plate(path: Path | str, colorspace: str | None = None) -> Plate:
    """Open a video, a still, or a sequence named by a pattern or its folder. `colorspace` is an OpenColorIO name."""
    path = Path(path)
    check_name(path)
    if path.is_dir():
        return open_images(path, Numbering.of_folder(path), colorspace)
    is_picture = path.suffix.lower() in READABLE
    if is_picture and not path.exists() and (numbering := Numbering.parse(path)):
        return open_images(path, numbering, colorspace)
    check_readable(path)
    return open_images(path, None, colorspace) if is_picture else open_video(path, colorspace)


def open_writer(
    plate: Plate,
    path: Path | str,
    lossless: bool = False,
    private: bool = False,
    segment: Path | None = None,
    codec: str | None = None,
) -> Writer:
    """`private` leaves out every tag that could tell where, when or with what the plate was shot.

    `segment` and `codec` are as for `VideoWriter`. Pictures need neither.
    """
    path = Path(path)
    if _is_video(plate, path):
        return VideoWriter(plate, path, lossless, private, segment, codec=codec)
    return ImageWriter(plate, path, lossless, private)


def check_output(plate: Plate, path: Path | str, lossless: bool = False, codec: str | None = None) -> None:
    """Raise the `InputError` that `open_writer` would, without writing anything."""
    path = Path(path)
    if _is_video(plate, path):
        VideoWriter(plate, path, lossless, private=False, codec=codec, rehearsal=True).abandon()
    elif codec:
        raise InputError(f"{path.name}: --codec is for a video, made from a video or a sequence. Name a .mov with -o.")
    else:
        ImageWriter(plate, path, lossless, private=False)


def output_files(plate: Plate, path: Path | str) -> list[Path]:
    """The files that `open_writer` would write. From a video to a sequence, their count is an estimate."""
    path = Path(path)
    numbering = None if _is_video(plate, path) else output_numbering(plate, path)
    return [numbering.file(number) for number in plate.expected_numbers] if numbering else [path]


def _is_video(plate: Plate, path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix not in (*CONTAINERS, *WRITABLE, "", SWAPPED) and not path.is_dir():
        raise InputError(f"{path.name}: {suffix} files can't be written. Use {plate.default_output().suffix}.")
    return suffix in CONTAINERS and plate.kind != "still"
