"""PDNE's tabs on the Results page."""

from brainless_console.systems.pdne.agreement import Agreement
from brainless_console.systems.pdne.courses import Evolution, Prediction
from brainless_console.systems.pdne.populations import Roles, Signs

EXHIBITS = (Agreement, Signs, Roles, Evolution, Prediction)
