"""The user's choice of theme and of ASCII drawing, kept in a file between logins."""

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
        """Read the saved preferences, or give the defaults if they cannot be read."""
        with suppress(OSError, ValueError):
            return cls.model_validate_json(_path().read_bytes())
        return cls()

    def save(self, **choices: object) -> None:
        """Change some preferences, and write them all to the file."""
        for name, value in choices.items():
            setattr(self, name, value)
        with suppress(OSError):  # a choice that cannot be saved still holds until the console closes
            _path().parent.mkdir(parents=True, exist_ok=True)
            _path().write_text(self.model_dump_json())
