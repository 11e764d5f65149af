"""Writes a GIF one picture at a time. Pillow's `save` would hold every picture in memory until the last."""

from collections.abc import Iterable
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import GifImagePlugin, Image


def write_gif(file: BinaryIO, pictures: Iterable[tuple[NDArray[np.uint8], int]], palette: NDArray[np.uint8]) -> None:
    """Write a looping GIF. Each picture indexes the palette's [colour, RGB], and comes with its milliseconds."""
    clear, before = len(palette), None  # a further colour stands for a pixel that stays as it was
    for pixels, milliseconds in pictures:
        if before is None:
            first = Image.fromarray(pixels)
            first.putpalette(palette.tobytes() + bytes(3))
            header, _ = GifImagePlugin.getheader(first, info={"loop": 0, "optimize": False})
            file.writelines(header)
            before = np.full_like(pixels, clear)
        changed = pixels != before
        left, top, right, bottom = Image.fromarray(changed).getbbox() or (0, 0, 1, 1)
        window = np.s_[top:bottom, left:right]
        patch = Image.fromarray(np.where(changed[window], pixels[window], np.uint8(clear)))
        file.writelines(
            GifImagePlugin.getdata(patch, (left, top), duration=milliseconds, transparency=clear, disposal=1)
        )
        before = pixels
    file.write(b";")
