import pytest
from support.input_files import write_file

from xcskit.exceptions import InputError
from xcskit.io import maze
from xcskit.io.maze import parse_maze, read_maze


def test_parse_maze_normalizes_synonyms_and_separators():
    assert parse_maze(["#,t;Q", "*\tf G"], "m") == ["OOQ", ".FG"]


def test_parse_maze_skips_titles_and_blank_lines():
    assert parse_maze(["Maze 5", "", ".F", "", "OO"], "m") == [".F", "OO"]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([".F", ".x"], "m, line 2: 'X' is not a cell symbol"),
        ([".F", "..."], "m, line 2 has 3 cells, but the first row has 2"),
        ([".O"], "needs an empty cell .* and food"),
        (["FO"], "needs an empty cell .* and food"),
    ],
)
def test_parse_maze_rejects_an_invalid_maze(lines, message):
    with pytest.raises(InputError, match=message):
        parse_maze(lines, "m")


def test_parse_maze_rejects_too_many_cells(monkeypatch):
    monkeypatch.setattr(maze, "MAX_CELLS", 3)
    with pytest.raises(InputError, match="limit of 3 cells"):
        parse_maze([".F", ".."], "m")


def test_read_maze_reads_a_file(tmp_path):
    assert read_maze(write_file(tmp_path, "\ufeff.F\r\nOO\r\n")) == [".F", "OO"]
