import msgspec

from xcskit.dsl.function import FunctionMetadata
from xcskit.serialization.migrations.format2.functions import migrate_toolbox


def test_migrate_toolbox_renames_every_metadata_key():
    evidence = {
        "instances": 1,
        "evaluations": 2,
        "seconds": 3.0,
        "checked": 4,
        "checked_lengths": [5],
        "doubts": ["a warning"],
        "columns": ["x"],
        "output": "y",
        "hexadecimal": [-1],
        "errors": 6,
        "exhaustive": True,
        "given": True,
    }
    function = {"name": "f", "evidence": evidence}
    migrate_toolbox({"functions": [function]})
    assert list(function) == ["name", "metadata"]
    assert msgspec.convert(function["metadata"], FunctionMetadata) == FunctionMetadata(
        instance_count=1,
        evaluation_count=2,
        seconds=3.0,
        checked_count=4,
        checked_lengths=(5,),
        warnings=("a warning",),
        input_columns=("x",),
        output_column="y",
        hexadecimal_indices=(-1,),
        error_count=6,
        is_exhaustive=True,
        is_predefined=True,
    )
