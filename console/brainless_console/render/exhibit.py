"""A picture that belongs to one system. The Results page, `results --view` and the report all show it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self

from rich.text import Text

from brainless_console.render.text import plain
from brainless_engine.analysis.evidence import Evidence
from brainless_engine.analysis.results import Results
from brainless_engine.errors import BrainlessError, hint
from brainless_engine.plan.schema import Plan

if TYPE_CHECKING:
    import pandas as pd


class Choice(NamedTuple):
    """Something that the user picks, such as a block. The first option is the default."""

    name: str
    help: str
    options: Callable[[Evidence], Sequence[str]]
    free: bool = False  # other text is passed on too, for the exhibit to read or refuse


BLOCK = Choice("block", "The block to show", lambda evidence: [str(block) for block in evidence.blocks])


class Exhibit(ABC):
    """It is made off the UI thread, once a block has finished, so all slow work belongs in `__init__`."""

    name: ClassVar[str]  # one short word, for its tab
    help: ClassVar[str]
    choices: ClassVar[tuple[Choice, ...]] = ()  # the page steps through the first with [ and ]
    leading: ClassVar[bool] = False  # it answers the plan's question, so it is shown without being asked for
    title: str
    words = ""  # how to read it, or what it shows

    def __init__(self, evidence: Evidence, chosen: Mapping[str, str]) -> None:
        """`chosen` has every choice. It raises a BrainlessError for one that it cannot show."""
        self.evidence, self.chosen = evidence, chosen

    @classmethod
    def applies(cls, plan: Plan) -> bool:
        return True

    @abstractmethod
    def draw(self, width: int, height: int) -> Text:
        """At most that many columns and lines: 80 by 14 in the smallest terminal."""

    @abstractmethod
    def frame(self) -> "pd.DataFrame":
        """The numbers behind the picture."""

    @classmethod
    def of(cls, results: Results, asked: Mapping[str, str] | None = None) -> Self:
        """With the choices as the user typed them; the rest take their defaults."""
        evidence, asked = Evidence(results), asked or {}
        if not evidence.blocks:
            raise BrainlessError("no block has finished in every cell yet")
        names = [choice.name for choice in cls.choices]
        for name in asked.keys() - names:
            offer = hint(name, names) if names else "It has none."
            raise BrainlessError(f"{cls.name} has no choice '{name[:64]}'. {offer}")
        return cls(
            evidence, {choice.name: _read(choice, asked.get(choice.name, ""), evidence) for choice in cls.choices}
        )

    def picture(self, width: int, height: int) -> Text:
        provisional = Text("provisional; " * self.evidence.provisional, "bold yellow")
        return Text("\n").join([provisional + plain(self.title, "bold"), self.draw(width, height), plain(self.words)])


def _read(choice: Choice, text: str, evidence: Evidence) -> str:
    options, text = choice.options(evidence), text.strip()
    if known := next((each for each in options if not text or each.casefold() == text.casefold()), None):
        return known
    if not choice.free:
        raise BrainlessError(f"no {choice.name} '{text[:64]}'. {hint(text, options)}")
    return text
