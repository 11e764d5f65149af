import pytest

from brainless_engine.plugins import loading
from brainless_engine.systems import registry, shadowing


@pytest.fixture(autouse=True)
def _no_plugins_left():
    """Each test starts as a new process would, and leaves only the built-in kinds to the others."""
    system = registry.system_of("falandays")
    tables = (registry.MODELS, registry.TASKS, registry.ALIASES, system.models, system.tasks)
    tables += (registry.MEASURES, system.measures, loading._LOADED, loading._NAMED, loading._FILES, loading._DECLARED)
    tables += (shadowing.SHADOWED,)
    before = [dict(table) for table in tables]
    loading.load_installed.cache_clear()
    yield
    for table, usual in zip(tables, before, strict=True):
        table.clear()
        table.update(usual)
    loading.load_installed.cache_clear()
