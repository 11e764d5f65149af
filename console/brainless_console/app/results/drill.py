"""The dialogs that lead from an estimate to its blocks, and from a block to its trials."""

from asyncio import to_thread
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from brainless_console.app.app import TrialId
from brainless_console.app.dialogs import Dialog
from brainless_console.app.table import Table
from brainless_console.app.widgets import Chart
from brainless_console.render.grids import Grid, frame_grid
from brainless_console.render.terminal import draw_panel
from brainless_engine.analysis.results import Estimate
from brainless_engine.errors import BrainlessError, explain
from brainless_engine.systems.cell_names import level_name

if TYPE_CHECKING:
    from brainless_engine.analysis.scatter import Scatter


class Rows(Dialog[TrialId]):
    """A dialog with a table, in which Enter picks a row. It is dismissed with the trial to replay."""

    DEFAULT_CSS = "Rows > #dialog { width: 120; height: 100%; max-height: 100%; margin-bottom: 1; }"

    def read(self) -> Grid:
        """Make the table. This runs off the screen's thread, so it may be slow."""
        raise NotImplementedError

    def body(self) -> ComposeResult:
        yield Table({"failed": "bold red"})

    def on_mount(self) -> None:
        self.query_one(Table).show(Grid(["Reading..."], []))
        self._fill()

    @work
    async def _fill(self) -> None:
        try:
            grid = await to_thread(self.read)
        except (BrainlessError, OSError) as error:
            grid = Grid([f"! {explain(error)}"], [])
        for table in self.query(Table):  # none, if the dialog is closing
            table.show(grid)
            self.filled()

    def filled(self) -> None:
        """Do whatever needs the table's rows."""

    async def on_table_picked(self) -> None:
        await self.run_action("pick")


class Blocks(Rows):
    """The value of one estimate in each of its blocks, under their distribution or under another scatter of them."""

    DEFAULT_CSS = "Blocks Chart { height: 50%; }"

    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "pick", "Trials of this block")]

    def __init__(self, estimate: Estimate, scatter: "Scatter | None" = None) -> None:
        self.estimate, self.scatter, self._own = estimate, scatter, scatter is None
        place = ", ".join(level_name(factor, level) for factor, level in estimate.levels.items())
        super().__init__(f"Blocks of {estimate.name or 'the cell'}: {place}")

    def read(self) -> Grid:
        from brainless_engine.analysis import drill
        from brainless_engine.analysis.scatter import distribution

        if self.scatter and not self._own:
            return frame_grid(self.scatter.frame())
        self.scatter = distribution(self.estimate)
        return frame_grid(drill.blocks(self.estimate))

    def body(self) -> ComposeResult:
        yield Chart()
        yield from super().body()

    def filled(self) -> None:
        self.on_table_moved()

    def on_table_moved(self) -> None:
        """Mark the point of the block that the cursor is on."""
        table = self.query_one(Table)
        if self.scatter and table.grid.rows:
            self.query_one(Chart).show(partial(draw_panel, self.scatter.panel(int(table.grid.rows[table.cursor][0]))))

    def action_pick(self) -> None:
        """Open the trials of the block under the cursor. If one of them is picked, close with it."""
        if (table := self.query_one(Table)).grid.rows:
            block = int(table.grid.rows[table.cursor][0])
            self.app.push_screen(Trials(self.estimate, block), lambda trial: self._leave(trial) if trial else None)

    def _leave(self, trial: TrialId) -> None:
        self.dismiss(trial)


class Trials(Rows):
    """The trials of one block that went into an estimate."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "pick", "Replay this trial")]

    def __init__(self, estimate: Estimate, block: int) -> None:
        super().__init__(f"Trials of block {block}")
        self.estimate, self.block = estimate, block

    def read(self) -> Grid:
        """Tabulate the trials without their empty or repeated columns, and keep them in `trials` for `action_pick`."""
        from brainless_engine.analysis import drill
        from brainless_engine.analysis.columns import factor_columns

        estimate, block = self.estimate, self.block
        frame = drill.trials(estimate, block)
        if (drawn := estimate.results.settings.by) in estimate.levels:
            frame = frame[frame[drawn] == estimate.levels[drawn]]
        self.trials = [TrialId(cell, block, trial) for cell, trial in zip(frame.index, frame["trial"], strict=True)]
        known = [factor_columns(estimate.results.plan).get(factor) for factor in estimate.levels]
        blank = [name for name in frame if frame[name].isna().all() or (frame[name].astype(str) == "").all()]
        hidden = {*known, *blank, "block", "calibration"} - {"raw"}
        return frame_grid(frame[[name for name in frame if name not in hidden]])

    def action_pick(self) -> None:
        if (table := self.query_one(Table)).grid.rows:
            self.dismiss(self.trials[table.cursor])
