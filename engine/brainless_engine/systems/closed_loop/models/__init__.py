"""The reservoirs, one to a file."""

from brainless_engine.systems.closed_loop.models.falandays import FALANDAYS

MODELS = {model.name: model for model in (FALANDAYS,)}
