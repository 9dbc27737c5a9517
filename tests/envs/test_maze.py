import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from xcskit.envs.maze import CompiledMaze
from xcskit.exceptions import InputError
from xcskit.io.maze import parse_maze
from xcskit.lcs.protocols import RUNNING, TERMINATED

NORTH = 0
EAST = 2
WEST = 6


def make_maze(text, cell=0):
    maze = CompiledMaze.from_rows(text.split())
    maze.current_cell[0] = cell
    return maze


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (".O. ..F O..", "01 00 11 00 00 01 00 00"),
        (".Q. ..F O.G", "011 000 110 111 000 010 000 000"),
    ],
)
def test_observation_encodes_the_neighbors_clockwise_from_north(text, expected):
    observation = np.zeros(30, int)
    length = make_maze(text, cell=4).observe(observation)
    assert "".join(map(str, observation[:length])) == expected.replace(" ", "")


@pytest.mark.parametrize(
    ("action", "expected_cell", "expected_reward", "expected_status"),
    [
        pytest.param(EAST, 0, 0, RUNNING, id="into an obstacle"),
        pytest.param(NORTH, 6, 0, RUNNING, id="across the edge"),
        pytest.param(WEST, 2, 1000, TERMINATED, id="to food"),
    ],
)
def test_step_moves_on_a_torus(action, expected_cell, expected_reward, expected_status):
    maze = make_maze(".OF ... ...")
    reward = np.zeros(1)
    status = maze.step(np.array([action], float), reward)
    assert maze.current_cell[0] == expected_cell
    assert reward[0] == expected_reward
    assert status == expected_status


def test_reset_starts_in_any_empty_cell():
    maze = make_maze(".OF Q..")
    start_cells = set()
    for seed in range(50):
        maze.reset(seed)
        start_cells.add(maze.current_cell[0])
    assert start_cells == {0, 4, 5}


def test_shortest_path_length_is_infinite_for_an_enclosed_cell():
    assert make_maze("F..O.O").compute_shortest_path_lengths().tolist() == [1, 2, np.inf]


@given(st.text("OF*.QGx \n", max_size=30))
def test_any_text_gives_a_rectangular_maze_or_an_input_error(text):
    try:
        rows = parse_maze(text.splitlines(), "maze")
    except InputError as error:
        assert str(error).startswith("maze")
    else:
        assert {len(row) for row in rows} == {len(rows[0])}
        assert len(CompiledMaze.from_rows(rows).start_cells) == "".join(rows).count(".")
