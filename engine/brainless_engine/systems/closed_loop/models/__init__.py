"""The built-in models, one to a file. `MODELS` also holds the plug-ins' once they are loaded."""

from brainless_engine.systems.closed_loop.models.defaults import with_defaults
from brainless_engine.systems.closed_loop.models.falandays import FALANDAYS
from brainless_engine.systems.closed_loop.models.sorn import SORN

MODELS = {model.name: with_defaults(model) for model in (FALANDAYS, SORN)}
