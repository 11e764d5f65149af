"""Checks a plug-in's measure: its declaration as it is loaded, and what its function returns for each trial."""

import math
from dataclasses import replace
from numbers import Real

import numpy as np

from brainless_engine.plugins.checks import refuse_other_fields
from brainless_engine.plugins.declarations import MeasureDeclaration
from brainless_engine.plugins.source import PluginError, Source, line_of
from brainless_engine.systems.closed_loop.measures.named import NamedMeasure
from brainless_engine.systems.closed_loop.measures.trial import Trial


def declare(measure: NamedMeasure, **origin: str) -> MeasureDeclaration:
    """Check a measure's fields, and return them as data. `origin` gives its file's name and hash."""
    refuse_other_fields(measure, {*MeasureDeclaration.model_fields, "compute"})
    if not callable(measure.compute):
        raise PluginError("compute must be a function of (trial)")
    ends = {"low": None if measure.low == -math.inf else measure.low}
    ends["high"] = None if measure.high == math.inf else measure.high
    return MeasureDeclaration.model_validate(vars(measure) | origin | ends)


def guard(source: Source, line: int, measure: NamedMeasure, declared: MeasureDeclaration) -> NamedMeasure:
    """Return the measure with checks around its function. `line` is where the source declares it."""

    def compute(trial: Trial) -> float:
        """Run the plug-in's measure on a trial, and refuse what is not a number, or is finite and out of range."""
        assert measure.compute
        # NumPy's 0 / 0 is the natural way to leave a measure undefined, so it is not warned of.
        with source.blamed(line_of(measure.compute, line)), np.errstate(all="ignore"):
            value: object = measure.compute(trial)
            if not isinstance(value, Real | np.bool_):
                raise PluginError(f"{declared.name} must return one number, or math.nan, not a {type(value).__name__}")
            number, slack = float(value), 1e-9 * abs(float(value))
            if math.isfinite(number) and not measure.low - slack <= number <= measure.high + slack:
                raise PluginError(
                    f"{declared.name} gave {number:g}, outside its range of {measure.low:g} to {measure.high:g}"
                )
        return number

    return replace(declared.kind(), compute=compute)


def try_out(source: Source, line: int, measure: NamedMeasure) -> None:
    """Do nothing. A made-up trial could lack a setting that the function reads, so its first real one is its test."""
