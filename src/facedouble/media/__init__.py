"""Reading plates and pictures, and writing a plate back as it came."""

from facedouble.media.frame import Frame, frame_from_array
from facedouble.media.opening import check_output, open_plate, open_writer, output_files
from facedouble.media.pictures import pictures_in, read_picture, write_picture
from facedouble.media.plate import DamagedPlateError, Plate
from facedouble.media.writer import Writer

__all__ = [
    "DamagedPlateError",
    "Frame",
    "Plate",
    "Writer",
    "check_output",
    "frame_from_array",
    "open_plate",
    "open_writer",
    "output_files",
    "pictures_in",
    "read_picture",
    "write_picture",
]
