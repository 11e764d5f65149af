"""The looks that a user has chosen, kept between logins."""

from contextlib import suppress
from pathlib import Path
from typing import Self

from platformdirs import user_config_path
from pydantic import BaseModel


def _path() -> Path:
    return user_config_path("brainless-console") / "preferences.json"


class Preferences(BaseModel):
    theme: str = "textual-dark"
    ascii: bool = False

    @classmethod
    def load(cls) -> Self:
        with suppress(OSError, ValueError):
            return cls.model_validate_json(_path().read_bytes())
        return cls()

    def keep(self, **choices: object) -> None:
        for name, value in choices.items():
            setattr(self, name, value)
        with suppress(OSError):  # a choice that cannot be saved still holds until the console closes
            _path().parent.mkdir(parents=True, exist_ok=True)
            _path().write_text(self.model_dump_json())
