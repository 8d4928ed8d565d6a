"""How each video codec is encoded: fast, and with no loss that can be seen."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import av


@dataclass(frozen=True)
class Recipe:
    label: str
    encoder: str
    options: Mapping[str, str] = field(default_factory=dict)
    lossless_options: Mapping[str, str] | None = None
    even_size: bool = False  # it refuses a size that its chroma does not divide
    interlaces: bool = False
    splices: bool = False  # each packet stands alone, so the plate's own can go between new ones

    @property
    def always_lossless(self) -> bool:
        return self.options == self.lossless_options

    @property
    def pixel_formats(self) -> list[str]:
        """Empty if it takes any."""
        return [pixel_format.name for pixel_format in av.Codec(self.encoder, "w").video_formats or []]


def _lossless(label: str, encoder: str, **options: str) -> Recipe:
    return Recipe(label, encoder, options, options)


_FINE_QUANTISER = {"qmin": "2", "qmax": "2"}
# Without low delay the first frame is decoded before time 0, and an MPEG muxer then moves every timestamp.
_MPEG = _FINE_QUANTISER | {"flags": "+low_delay", "strict": "unofficial"}
_VPX = {"deadline": "good", "cpu-used": "5"}
_VP9 = _VPX | {"row-mt": "1", "b": "0"}
_CRUDE_SEARCH = "me=dia:subme=1:partitions=i8x8,i4x4:aq-strength=0.6"
_FEW_FRAMES_HELD = "sync-lookahead=0"

RECIPES = {
    "h264": Recipe(
        "H.264",
        "libx264",
        # As faithful as `veryfast` at CRF 16, from a cruder search and more bits.
        {"preset": "veryfast", "crf": "14", "x264-params": f"{_CRUDE_SEARCH}:{_FEW_FRAMES_HELD}"},
        {"preset": "veryfast", "qp": "0"},
        even_size=True,
        interlaces=True,
    ),
    "hevc": Recipe(
        "HEVC",
        "libx265",
        {"preset": "superfast", "crf": "14", "x265-params": "log-level=none"},
        {"preset": "superfast", "x265-params": "log-level=none:lossless=1"},
        even_size=True,
    ),
    "av1": Recipe("AV1", "libsvtav1", {"preset": "10", "crf": "14"}),
    "vp9": Recipe("VP9", "libvpx-vp9", _VP9 | {"crf": "12"}, _VP9 | {"lossless": "1"}),
    # VP8's constant quality needs a ceiling on the bit rate, and its alpha needs plain reference frames.
    "vp8": Recipe("VP8", "libvpx", _VPX | {"crf": "4", "qmax": "10", "b": "100M", "auto-alt-ref": "0"}),
    "mpeg1video": Recipe("MPEG-1", "mpeg1video", _MPEG),
    "mpeg2video": Recipe("MPEG-2", "mpeg2video", _MPEG, interlaces=True),
    "mpeg4": Recipe("MPEG-4", "mpeg4", _FINE_QUANTISER, interlaces=True),
    "mjpeg": Recipe("Motion JPEG", "mjpeg", {"qmin": "1", "qmax": "1", "strict": "unofficial"}, splices=True),
    "prores": Recipe("ProRes", "prores", interlaces=True, splices=True),
    "dnxhd": Recipe("DNxHR", "dnxhd", interlaces=True, splices=True),
    "dvvideo": Recipe("DV", "dvvideo", interlaces=True, splices=True),
    "ffv1": _lossless("FFV1", "ffv1", level="3", g="1"),
    "huffyuv": _lossless("HuffYUV", "huffyuv"),
    "ffvhuff": _lossless("FFVHuff", "ffvhuff"),
    "utvideo": _lossless("Ut Video", "utvideo"),
    "magicyuv": _lossless("MagicYUV", "magicyuv"),
    "qtrle": _lossless("QuickTime Animation", "qtrle"),
    "png": _lossless("PNG", "png"),
    "v210": _lossless("uncompressed 10-bit", "v210"),
    "rawvideo": _lossless("uncompressed", "rawvideo"),
}
