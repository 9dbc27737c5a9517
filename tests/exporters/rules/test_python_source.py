import sys

from xcskit.exporters.rules.python_source import collect_definitions

RUNTIME_MODULE_NAME = "xcskit.exporters.rules.python_runtime"
READER_NAMES = ["_read_boolean", "_read_category", "_read_date", "_read_number", "_read_time"]


def test_definitions_follow_those_that_they_use():
    imports, definitions = collect_definitions("xcskit.schema.text", ["fold_name"])
    function_names = [source[4 : source.index("(")] for source in definitions if "def " in source]
    assert imports == ["import unicodedata"]
    assert function_names == ["normalize_text", "fold_text", "fold_name"]


def test_runtime_imports_only_the_standard_library():
    imports, _ = collect_definitions(RUNTIME_MODULE_NAME, READER_NAMES)
    assert {statement.split()[1].split(".")[0] for statement in imports} <= sys.stdlib_module_names
