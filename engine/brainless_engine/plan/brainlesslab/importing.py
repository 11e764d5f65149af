"""Recognises a BrainlessLab plan, checks it as a whole, and turns it into one of ours."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from brainless_engine.plan.brainlesslab import vocabulary as lab
from brainless_engine.plan.brainlesslab.tables import Given, Remarks, Table
from brainless_engine.plan.brainlesslab.targets import Target, read_target
from brainless_engine.plan.brainlesslab.writing import write
from brainless_engine.plan.document import parse
from brainless_engine.plan.faults import Fault, PlanError, first_faults
from brainless_engine.plan.limits import MOST_LABELS
from brainless_engine.plan.statements import key_lines, prefixes, skeleton

MOST_BYTES = 4_000_000  # more than for ours, since such a plan spells out every cell
CALIBRATION_TRIALS = 1024
FLOAT32 = "the networks are in float32 here, but a world's state is in float64, so trials differ from BrainlessLab's"
_SIGNS = re.compile(
    r"""^[ \t]*+ (?: ["']?format["']? [ \t]*+ = (?=[ \t"']++brainlesslab)
                   | ["']?format_version["']? [ \t]*+ =
                   | \[\[ [ \t]*+ targets [ \t]*+ \] )""",
    re.MULTILINE | re.IGNORECASE | re.VERBOSE,
)


class Imported(NamedTuple):
    text: str  # a plan of ours
    notes: list[str]  # where it departs from the file; the text has them too, as comments


def recognised(text: str) -> bool:
    """Whether the text is meant as a BrainlessLab plan, however faulty. Its keys do not count inside a string."""
    ends = [sign.end() - 1 for sign in _SIGNS.finditer(text)]
    bare = skeleton(text) if ends else ""
    return any(bare[end] == text[end] for end in ends)


def convert(text: str, source: str) -> Imported:
    """Convert a BrainlessLab plan to ours, or raise a PlanError with all its faults, under the file's own keys."""
    remarks, plan = Remarks(), Given(dict(lab.PLAN_DEFAULTS))
    top = Table((), parse(text, source, MOST_BYTES), remarks)
    # The keys of another format would each be a fault, and none of them the cause.
    top.read(lab.FORMAT, plan)
    if remarks.faults:
        key, message, _, _ = remarks.faults[0]
        raise PlanError([Fault(key, message, key_lines(text).get(key), source)])
    top.require("format", "format_version", "id")
    for table, terms in ((top.table("evaluation"), lab.EVALUATION), (top.table("numerics"), lab.NUMERICS)):
        table.read(terms, plan)
        table.close()
    if plan.values["dtype"] == "float32":
        remarks.note(("numerics", "dtype"), FLOAT32)
    top.read(lab.TOP, plan)
    tables = top.tables("targets", MOST_LABELS)
    top.close()
    if top.entries.get("targets", []) == []:
        remarks.fault(("targets",), "a plan needs at least one, written as [[targets]]")
    ids = _ids(tables)
    targets = [target for table in tables if (target := read_target(table, plan))]
    if plan.values["operation"] == "calibrate":
        _check_calibration(plan, targets, remarks)
    references = _references(targets, plan.values["operation"], remarks)

    def placed(found: Sequence[Fault]) -> list[Fault]:
        """Give each fault its line, and name its target by id. Return them in the order of the file."""
        lines = key_lines(text) if found else {}
        placed = []
        for key, message, _, _ in dict.fromkeys(found):
            line = next((lines[each] for each in prefixes(key) if each in lines), None)
            if key[:1] == ("targets",) and len(key) > 1:
                key = (f"targets[{ids[int(key[1])]}]", *key[2:])
            placed.append(Fault(key, message, line, source))
        return sorted(placed, key=lambda fault: fault.line or 0)

    if faults := placed(remarks.faults):
        raise PlanError(first_faults(faults, source))
    notes = _merged_notes(placed(remarks.notes))
    return Imported(write(plan.values, targets, references, notes), notes)


def _ids(tables: Sequence[Table]) -> list[str]:
    """Return the name of each target for messages, which is its id or else its position. Report repeated ids."""
    ids: list[str] = []
    first: dict[str, str] = {}
    for table in tables:
        name = table.entries.get("id")
        ids.append(name[:40] if name and isinstance(name, str) else table.key[-1])
        if isinstance(name, str):
            if (other := first.get(name.casefold())) is not None:
                case = "; letter case does not tell conditions apart here" if other != name else ""
                table.remarks.fault((*table.key, "id"), f"repeats '{other[:64]}'{case}")
            first.setdefault(name.casefold(), name)
    return ids


def _merged_notes(notes: Iterable[Fault]) -> list[str]:
    """Merge the notes that differ only in their target, since a sweep would repeat one for each of its cells."""
    alike: dict[Hashable, list[Fault]] = defaultdict(list)
    for note in notes:
        alike[note.key[1:], note.message].append(Fault(note.key, note.message))
    return [
        f"{first} (also in {len(rest):,} more of the targets)" if rest else str(first)
        for first, *rest in alike.values()
    ]


def _check_calibration(plan: Given, targets: Sequence[Target], remarks: Remarks) -> None:
    """Report what breaks BrainlessLab's rules for a plan whose operation is calibrate."""
    needs = "since the operation is calibrate"
    if plan.values["partition"] != "calibration":
        remarks.fault(("evaluation", "seed_partition"), f'must be "calibration", {needs}')
    if plan.values["diagnostic"]:
        remarks.fault(("diagnostic",), f"must be false, {needs}")
    if plan.values["blocks"] * plan.values["trials"] != CALIBRATION_TRIALS:
        remarks.fault(("evaluation", "blocks"), f"times trials_per_block must be {CALIBRATION_TRIALS:,}, {needs}")
    for target in targets:
        if target.settings["controller"] != "null":
            remarks.fault((*target.key, "controller"), f'must be "reference_null", {needs}')
    remarks.note(("operation",), "the mean of raw is each target's null. Other runs calibrate themselves, without it")


def _references(targets: Sequence[Target], operation: str, remarks: Remarks) -> dict[str, str]:
    """Return, by the id of each reservoir target that has one, the target that it is contrasted with.

    That is the baseline of an ablation, or else the null, on the same worlds.
    """
    candidates: dict[Hashable, list[str]] = defaultdict(list)
    for target in targets:
        if target.id == "baseline" if operation == "ablate" else target.settings["controller"] == "null":
            candidates[target.world].append(target.id)
    references = {}
    for target in targets:
        found = [name for name in candidates[target.world] if name != target.id]
        if found and target.settings["controller"] == "reservoir":
            references[target.id] = found[0]
            if len(found) > 1 and operation != "ablate":
                remarks.fault(target.key, f"has more than one reference on its worlds: {found[0]} and {found[1]}")
    return references
