"""Where a run's trials are computed. None of this changes a number."""

from pydantic import BaseModel

from brainless_engine.environment import cores


class Options(BaseModel, frozen=True):
    workers: int | None = None  # all the cores that the process is allowed

    @property
    def threads(self) -> int:
        return self.workers or len(cores())
