"""Shortens labels that are shown together, keeping the parts that tell them apart."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, pairwise, takewhile

ELLIPSIS = "…"
_NUMBER = r"(?<![^\W_])-?\d[\d.]*(?:e[-+]?\d+)?|\d[\d.]*"
_PIECE = re.compile(rf"{_NUMBER}|[^\W\d_]+|.", re.DOTALL)  # a number, a word, or one character between them


def shortened(labels: Sequence[str], width: int, length: Callable[[str], int] = len) -> list[str]:
    """Fit each label into `width`, as `length` measures it, so that different labels stay different if they can.

    Words are abbreviated first, and then what all the labels share is dropped. A number is never cut.
    """
    if all(length(label) <= width for label in labels):
        return list(labels)
    pieces = [_PIECE.findall(label) for label in labels]
    best: list[str] = []
    for attempt in chain(_abbreviations(pieces, width), _cuts(pieces, width, length)):
        fitted = [whole if length(whole) <= width else short for whole, short in zip(labels, attempt, strict=True)]
        if all(length(label) <= width for label in fitted) and len(set(fitted)) > len(set(best)):
            best = fitted
        if len(set(best)) == len(set(labels)):
            break
    return best


def _shared_start(sequences: Sequence[Sequence[str]]) -> int:
    """Count the letters or pieces with which all these sequences start."""
    return len(list(takewhile(lambda column: len(set(column)) == 1, zip(*sequences, strict=False))))


def _abbreviations(pieces: Sequence[Sequence[str]], width: int) -> Iterator[list[str]]:
    """Yield the labels with ever shorter words: whole at first, and then without their shared start and end."""
    words = sorted({piece for label in pieces for piece in label if piece.isalpha()})
    needed = dict.fromkeys(words, 1)  # the letters that tell each word from the others
    for pair in pairwise(words):
        for word in pair:
            needed[word] = max(needed[word], _shared_start(pair) + 1)

    def abbreviated(piece: str, letters: int) -> str:
        kept = max(letters, needed.get(piece, len(piece)))
        return piece[:kept] + ELLIPSIS if kept + 1 < len(piece) else piece

    for labels, fewest in ((pieces, 4), (_without_shared_ends(pieces), 1)):
        for letters in range(min(width, max(map(len, words), default=1)), fewest - 1, -1):
            yield ["".join(abbreviated(piece, letters) for piece in label) for label in labels]


def _without_shared_ends(pieces: Sequence[Sequence[str]]) -> Sequence[Sequence[str]]:
    """Put an ellipsis in place of the pieces that every label starts with, and of those that every label ends with."""
    if len(set(map(tuple, pieces))) < 2:
        return pieces
    for _ in ("start", "end"):
        shared = _shared_start(pieces)
        pieces = [[*([ELLIPSIS] if shared else []), *label[shared:]][::-1] for label in pieces]
    return pieces


def _cuts(pieces: Sequence[Sequence[str]], width: int, length: Callable[[str], int]) -> Iterator[list[str]]:
    """Yield the labels with a stretch taken out of them, which moves from their end towards their start."""

    def fitting(units: Sequence[str], room: int) -> list[str]:
        kept: list[str] = []
        for unit in units:
            if (room := room - length(unit)) < 0:
                break
            kept.append(unit)
        return kept

    def cut(label: Sequence[str], tail: int) -> str:
        units = [unit for piece in label for unit in (piece if piece.isalpha() else [piece])]
        head, end = fitting(units, width - 1 - tail), fitting(units[::-1], tail)[::-1]
        return "".join([*head, ELLIPSIS, *end])

    for labels in (pieces, _without_shared_ends(pieces)):
        for tail in range(max(1, width)):
            yield [whole if length(whole := "".join(label)) <= width else cut(label, tail) for label in labels]
