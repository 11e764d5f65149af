"""The `check` command."""

import brainless_engine as brainless
from brainless_console.commands import arguments
from brainless_console.commands.arguments import Json, Overrides, PlanName, Workers


def check(plan: PlanName, overrides: Overrides = None, workers: Workers = None, as_json: Json = False) -> None:
    """Validate a plan, and estimate its time and memory."""
    from brainless_console.commands.output import show, show_json
    from brainless_console.render.summaries import plan_summary
    from brainless_console.render.text import plain
    from brainless_engine.runs.options import Options

    file = arguments.open_plan(plan, overrides)
    size = brainless.check(file, workers)
    if as_json:
        show_json(size._asdict())
    else:
        resolved, threads = brainless.resolve_plan(file), Options(workers=workers).threads
        show(
            plain(f"{resolved.name} is valid. {resolved.question}".strip()), plan_summary(resolved, threads, size.data)
        )
