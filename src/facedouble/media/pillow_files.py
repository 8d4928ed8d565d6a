"""The pictures that Pillow reads better than OpenImageIO does."""

import warnings
from pathlib import Path

from PIL import Image, ImageOps

from facedouble.media.limits import check_size, too_large, unreadable

_EIGHT_BIT_FORMATS = ("JPEG", "WEBP", "AVIF", "GIF", "BMP")


def upright_with_pillow(path: Path) -> Image.Image | None:
    """Pillow keeps the inks of a CMYK file for its profile to convert, but reads only 8 bits. None for other files."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=(*_EIGHT_BIT_FORMATS, "TIFF")) as file:
            check_size(path, *file.size)
            if file.format == "TIFF" and file.mode != "CMYK":
                return None
            return ImageOps.exif_transpose(file)
    except Image.UnidentifiedImageError:
        return None
    except Image.DecompressionBombError as error:
        raise too_large(path) from error
    except (OSError, SyntaxError, ValueError, RuntimeError) as error:
        raise unreadable(path, "a picture") from error
