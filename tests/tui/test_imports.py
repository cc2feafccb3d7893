import graphlib

import grimp


def test_no_modules_of_the_tui_import_each_other():
    graph = grimp.build_graph("workbench", exclude_type_checking_imports=True, cache_dir=None)
    modules = graph.find_descendants("workbench.tui")
    imports = {module: graph.find_modules_directly_imported_by(module) & modules for module in modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(modules)
