"""The verdict on each claim that the plan fixed beforehand."""

from brainless_engine.analysis import tables
from brainless_engine.analysis.claims import judgements
from brainless_engine.analysis.query import Answer, RunView
from brainless_engine.runs.record import layout
from brainless_engine.systems.analyses import Finding, View


def table(answer: Answer) -> Finding:
    found = judgements(answer.results)
    parts = [(verdict, where, estimate) for verdict in found for where, estimate in verdict.parts]
    rows = [(v.name, v.word, where, e.value, e.low, e.high, e.blocks, *e.verdict[1:], e.note) for v, where, e in parts]
    names = {word: [each.name for each in found if each.word == word] for word in dict.fromkeys(v.word for v in found)}
    columns = "claim verdict claimed estimate low high blocks band_low band_high note"
    frame = tables.with_estimates(answer.plan, [estimate for *_, estimate in parts], rows, columns)
    extended = layout.extensions(answer.results.means.ledger)
    return Finding(
        frame[["claim", "verdict", *frame.columns.drop(["claim", "verdict"])]],
        "".join(f"{word.capitalize()}: {', '.join(each)}. " for word, each in names.items())
        + "A claim holds if its band, which allows for all the estimates read with it, lies on the claimed side."
        + (" They were judged once, at the planned blocks, and the run was extended since." if extended else ""),
    )


VIEW: RunView = View(table, "Which of the claims fixed beforehand held", lambda plan: plan.claims, leading=True)
