import sys

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.input_files import write_file

from xcskit.exceptions import InputError
from xcskit.io import parquet
from xcskit.io.parquet import open_parquet


def write_parquet(directory, columns):
    pq.write_table(pa.table(columns), directory / "table.parquet")
    return directory / "table.parquet"


def read_chunks(path):
    with open_parquet(path) as reader:
        return list(reader.iter_chunks(()))


def test_rows_are_numbered_across_chunks(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "CELLS_PER_CHUNK", 1)
    chunks = read_chunks(write_parquet(tmp_path, {"x": [10, 20, 30]}))
    assert [chunk[0].to_dict() for chunk in chunks] == [{1: 10, 2: 20}, {3: 30}]


def test_large_integers_beside_nulls_stay_exact(tmp_path):
    chunks = read_chunks(write_parquet(tmp_path, {"x": [2**60 + 1, None]}))
    assert pd.concat(chunks)[0].tolist() == [2**60 + 1, None]


def test_file_in_another_format_is_rejected(tmp_path):
    with pytest.raises(InputError, match="cannot be read as Parquet"):
        read_chunks(write_file(tmp_path, "a,b\n1,2\n", "table.parquet"))


def test_corrupt_page_is_rejected(tmp_path):
    path = write_parquet(tmp_path, {"x": list(range(100))})
    content = path.read_bytes()
    path.write_bytes(content[:4] + b"\xff" * 20 + content[24:])
    with pytest.raises(InputError, match="cannot be read as Parquet"):
        read_chunks(path)


def test_date_beyond_the_range_of_python_is_rejected(tmp_path):
    path = write_parquet(tmp_path, {"x": pa.array([2**30], pa.date32())})
    with pytest.raises(InputError, match="cannot be read as Parquet"):
        read_chunks(path)


def test_file_with_no_columns_is_rejected(tmp_path):
    with pytest.raises(InputError, match="has no columns"):
        read_chunks(write_parquet(tmp_path, {}))


def test_missing_pyarrow_is_reported_with_the_extra_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(InputError, match=r"install xcskit\[parquet\]"):
        read_chunks(tmp_path / "table.parquet")


@pytest.mark.parametrize(("index_name", "header"), [(None, ["x", "y"]), ("key", ["key", "x", "y"])])
def test_pandas_index_is_dropped_or_precedes_the_columns(tmp_path, index_name, header):
    frame = pd.DataFrame({"x": [1, 2, 3], "y": [4, 5, 6]}, pd.Index([7, 0, 9], name=index_name))
    frame.to_parquet(tmp_path / "table.parquet")
    with open_parquet(tmp_path / "table.parquet") as reader:
        (chunk,) = reader.iter_chunks(())
    assert reader.header == header
    assert chunk.iloc[0].tolist() == [7, 1, 4][-len(header) :]
