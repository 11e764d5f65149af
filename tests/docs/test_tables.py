"""The manual keeps up with the declarations."""

import re

import pytest

from brainless_engine.plan.files import PlanFile
from docs.tables import PAGES, refreshed, tables

TEXTS = {page.name: page.read_text(encoding="utf-8") for page in PAGES}


@pytest.mark.parametrize("page", [page for page, text in TEXTS.items() if "<!-- table:" in text])
def test_tables_are_up_to_date(page):
    assert TEXTS[page] == refreshed(TEXTS[page]), "run: python docs/tables.py"


def test_every_model_and_task_has_its_table():
    assert set(re.findall(r"<!-- table: (\w+) -->", "".join(TEXTS.values()))) == set(tables())


def test_the_example_plans_have_the_cells_that_the_page_says():
    examples = re.findall(r"```toml\n(name = .*?)```\s+This makes (\d+) cells", TEXTS["plans.md"], re.DOTALL)
    assert len(examples) == 2
    for text, cells in examples:
        assert len(PlanFile(text).plan().cells) == int(cells)
