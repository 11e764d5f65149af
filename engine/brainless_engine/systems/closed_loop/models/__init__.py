"""The reservoirs, one to a file."""

from brainless_engine.systems.closed_loop.models.defaults import with_defaults
from brainless_engine.systems.closed_loop.models.falandays import FALANDAYS
from brainless_engine.systems.closed_loop.models.sorn import SORN

MODELS = {model.name: with_defaults(model) for model in (FALANDAYS, SORN)}
