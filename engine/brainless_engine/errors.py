"""Errors whose message is written for the user, and is shown without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class BrainlessError(Exception):
    """Something the user asked for cannot be done; the message names the cause."""


class RecordError(BrainlessError):
    """A record is missing, damaged, or in the wrong state for the request."""


def explain(error: BrainlessError | OSError) -> str:
    """Return an error's message for the user. That of an OSError names its file."""
    return f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else str(error)


def hint(name: str, known: Iterable[str]) -> str:
    """Return the end of a message about an unknown name: the nearest known name, and then all of them."""
    by_fold = {option.casefold(): option for option in known}
    nearest = get_close_matches(name.casefold()[:100], by_fold, n=1)
    guess = f"Did you mean '{by_fold[nearest[0]]}'? " if nearest else ""
    return f"{guess}Allowed: {', '.join(by_fold.values()) or 'none'}"
