"""A decoder's picture as `Samples`, with no copy."""

import re
from dataclasses import dataclass

import av
import numpy as np
from av.codec.codec import find_best_pix_fmt_of_list
from av.video.reformatter import ColorRange, Colorspace, Interpolation

from facedouble.media.frame import Frame
from facedouble.media.samples import RgbSamples, Samples
from facedouble.media.yuv import BT601, BT709, LUMA_WEIGHTS, YuvLayout, YuvSamples

# The formats with one plane to a channel, in whole little-endian numbers or floats.
_PLANAR = re.compile(r"(yuv[aj]?4\d\dp|gbra?p|gray)((9|1[0246]|f32)le)?")
_LARGEST_SD = 1024 * 576  # players take larger untagged video as BT.709, and the rest as BT.601
_EXACT = Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INP


@dataclass(eq=False, kw_only=True)
class VideoFrame(Frame):
    picture: av.VideoFrame
    pts: int  # in the stream's time base
    duration: int
    layout: YuvLayout | None

    def _own_samples(self) -> None:
        del self.samples  # PyAV won't move a picture that arrays point into
        self.picture.make_writable()  # the decoder may still predict other frames from this one
        self.samples = samples_of(self.picture, self.layout)


def has_alpha(pixel_format: av.VideoFormat) -> bool:
    return any(component.is_alpha for component in pixel_format.components)


def nearest_format(pixel_format: av.VideoFormat, choices: list[str]) -> str:
    if pixel_format.name in choices:
        return pixel_format.name
    best, _ = find_best_pix_fmt_of_list(choices, pixel_format, has_alpha(pixel_format))
    assert best is not None
    return best.name


def planar_format(pixel_format: av.VideoFormat) -> str:
    """The planar format that holds this one's samples."""
    return nearest_format(pixel_format, sorted(filter(_PLANAR.fullmatch, av.video.format.names)))


def chroma_step(pixel_format: av.VideoFormat) -> tuple[int, int]:
    return 4 // pixel_format.chroma_width(4), 4 // pixel_format.chroma_height(4)


def layout_of(picture: av.VideoFrame, interlaced: bool) -> YuvLayout | None:
    """None for a planar picture that is RGB or grey."""
    if not picture.format.name.startswith("yuv"):
        return None
    untagged = BT709 if picture.width * picture.height > _LARGEST_SD else BT601
    return YuvLayout(
        width=picture.width,
        height=picture.height,
        bits=picture.format.components[0].bits,
        chroma_step=chroma_step(picture.format),
        matrix=picture.colorspace if picture.colorspace in LUMA_WEIGHTS else untagged,
        full_range=picture.color_range == ColorRange.JPEG or picture.format.name.startswith("yuvj"),
        interlaced=interlaced,
    )


def samples_of(picture: av.VideoFrame, layout: YuvLayout | None) -> Samples:
    components = picture.format.components
    bits = components[0].bits
    dtype = np.uint8 if bits == 8 else np.uint16 if bits <= 16 else np.float32
    planes = [np.frombuffer(memoryview(plane), dtype).reshape(plane.height, -1) for plane in picture.planes]
    if layout:
        return YuvSamples(planes, layout)
    channels = [planes[component.plane][:, : picture.width] for component in components]
    return RgbSamples(channels[:3], bits, channels[3] if len(channels) == 4 else None)


def converted(picture: av.VideoFrame, pixel_format: str, limited_range: bool = False) -> av.VideoFrame:
    """The picture in another pixel format. Y'CbCr keeps its matrix and, unless told otherwise, its range."""
    wants_yuv = not av.VideoFormat(pixel_format).is_rgb
    to_yuv = wants_yuv and picture.format.is_rgb
    squeeze = to_yuv or (wants_yuv and limited_range and picture.color_range == ColorRange.JPEG)
    if picture.format.name == pixel_format and not squeeze:
        return picture
    return picture.reformat(
        format=pixel_format,
        dst_colorspace=Colorspace.ITU709 if to_yuv else None,
        dst_color_range=ColorRange.MPEG if squeeze else picture.color_range,
        interpolation=_EXACT,
    )
