"""HDR metadata, which encoders take as options rather than from the pictures."""

import struct

import av

_DYNAMIC = {"DOVI_RPU_BUFFER": "Dolby Vision", "DYNAMIC_HDR_PLUS": "HDR10+", "DYNAMIC_HDR_VIVID": "HDR Vivid"}

# For each encoder: its option, its names for the two records, and its units of chromaticity and of luminance.
_SYNTAX = {
    "libx264": ("x264-params", "mastering-display", "cll", 50000, 10000),
    "libx265": ("x265-params", "master-display", "max-cll", 50000, 10000),
    "libsvtav1": ("svtav1-params", "mastering-display", "content-light", 1, 1),
}


def with_static_metadata(options: dict[str, str], encoder: str, picture: av.VideoFrame) -> dict[str, str]:
    """`options` with the picture's mastering display and content light level."""
    if encoder not in _SYNTAX:
        return options
    option, display_key, light_key, chromaticity_unit, luminance_unit = _SYNTAX[encoder]
    params = [options[option]] if option in options else []
    if display := picture.side_data.get("MASTERING_DISPLAY_METADATA"):
        terms = struct.unpack_from("20i", bytes(display))  # AVMasteringDisplayMetadata: ten fractions
        units = [chromaticity_unit] * 8 + [luminance_unit] * 2
        rx, ry, gx, gy, bx, by, wx, wy, darkest, brightest = (
            round(top * unit / (bottom or 1), 5 if unit == 1 else None)
            for top, bottom, unit in zip(terms[::2], terms[1::2], units, strict=True)
        )
        params.append(f"{display_key}=G({gx},{gy})B({bx},{by})R({rx},{ry})WP({wx},{wy})L({brightest},{darkest})")
    if light := picture.side_data.get("CONTENT_LIGHT_LEVEL"):
        params.append("{}={},{}".format(light_key, *struct.unpack_from("2I", bytes(light))))
    return options | {option: ":".join(params)} if params else options


def dynamic_metadata_notes(picture: av.VideoFrame) -> list[str]:
    return [f"{name} metadata was left out." for key, name in _DYNAMIC.items() if picture.side_data.get(key)]
