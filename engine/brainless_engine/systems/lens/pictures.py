"""Turns a picture into a scene: rotates it upright, makes it grey, crops it about its centre and scales it down."""

import warnings
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from brainless_engine.disk import expanded
from brainless_engine.errors import BrainlessError
from brainless_engine.kernels.lanes import Floats
from brainless_engine.optional import missing_extra
from brainless_engine.systems.lens.scene import COLUMNS, ROWS

if TYPE_CHECKING:
    from PIL.Image import Image

MOST_PIXELS = 50_000_000
MOST_BYTES = 200_000_000
FORMATS = ("PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP", "PPM")
BACKDROP = 0.5  # behind what is transparent, so that both dark and light drawings show


class Picture(NamedTuple):
    path: Path  # absolute
    scene: Floats
    size: tuple[int, int]  # width and height, upright

    @property
    def kept(self) -> float:
        """The share of the picture's area that is left after cropping."""
        shape = self.size[0] * ROWS / (self.size[1] * COLUMNS)
        return min(shape, 1 / shape)


def load(name: str) -> Picture:
    """Read a picture file, or raise an error that says why it cannot be used."""
    if not find_spec("PIL"):
        raise missing_extra("pictures", "reading a picture needs Pillow")
    from PIL import Image, ImageOps, UnidentifiedImageError

    path = expanded(name).absolute()
    too_large = f"has more than the limit of {MOST_PIXELS // 10**6} million pixels; scale it down"
    try:
        if not path.is_file():  # reading a pipe would never end
            raise BrainlessError("is not a plain file" if path.exists() else "does not exist")
        if path.stat().st_size > MOST_BYTES:
            raise BrainlessError(f"is larger than the limit of {MOST_BYTES // 10**6} MB")
        # Opening reads only the header. Pillow's warnings, on size or odd metadata, would be printed over the screen.
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=FORMATS) as opened:
            if opened.width * opened.height > MOST_PIXELS:
                raise BrainlessError(too_large)
            upright = ImageOps.exif_transpose(opened)
            grey = Image.fromarray(_brightness(upright))
        scene = np.asarray(ImageOps.fit(grey, (COLUMNS, ROWS), Image.Resampling.BOX), np.float64)
        return Picture(path, scene.clip(0, 1), upright.size)
    except BrainlessError as error:
        fault = str(error)
    except Image.DecompressionBombError:
        fault = too_large
    except UnidentifiedImageError:
        fault = f"is not in a known format. Allowed: {', '.join(FORMATS)}"
    except (OSError, ValueError, SyntaxError, EOFError) as error:  # Pillow's decoders raise all of these
        fault = f"cannot be read: {getattr(error, 'strerror', None) or error}"
    raise BrainlessError(f"the picture {path} {fault}")


def _brightness(image: "Image") -> "np.typing.NDArray[np.float32]":
    """Convert an image to brightness from 0 to 1.

    Pillow's own conversion would clip pictures of more than 8 bits to white, and drop transparency.
    """
    if image.mode.startswith(("I", "F")):
        values, white = np.asarray(image, np.float32), 1 if image.mode == "F" else 65535
        if not 0 <= values.min() <= values.max() <= white:
            raise BrainlessError(f"has values outside 0 to {white}; save it with 8 or 16 bits")
        grey = values / np.float32(white)
        grey[values == image.info.get("transparency", -1)] = BACKDROP
        return grey
    if not image.has_transparency_data:
        return np.asarray(image.convert("L"), np.float32) / np.float32(255)
    grey, alpha = (
        np.asarray(band, np.float32) / np.float32(255) for band in image.convert("RGBA").convert("LA").split()
    )
    return grey * alpha + np.float32(BACKDROP) * (1 - alpha)
