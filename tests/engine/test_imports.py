"""The layers' contracts in pyproject.toml order the folders. This orders the files within them."""

from graphlib import TopologicalSorter

import grimp


def test_no_files_import_each_other_even_lazily():
    graph = grimp.build_graph("brainless_engine", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert "brainless_engine.runs.record.inspection" in imports["brainless_engine.runs.record.reader"]  # a lazy one
    TopologicalSorter(imports).prepare()  # raises a CycleError that names the files


def test_no_files_of_the_console_import_each_other():
    """A page names the app that holds it only in type annotations, so those imports are left out."""
    graph = grimp.build_graph("brainless_console", cache_dir=None, exclude_type_checking_imports=True)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert "brainless_console.app.app" in imports["brainless_console.commands.console"]  # a lazy one
    TopologicalSorter(imports).prepare()
