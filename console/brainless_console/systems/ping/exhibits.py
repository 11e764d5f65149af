"""PING's tabs on the Results page."""

from brainless_console.systems.ping.loop import Loop
from brainless_console.systems.ping.rasters import Rasters
from brainless_console.systems.ping.spectrum import Spectrum

EXHIBITS = (Loop, Rasters, Spectrum)
