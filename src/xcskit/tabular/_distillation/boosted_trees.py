"""Gradient-boosted trees on histograms. They model interactions, and their paths become conditions.

Nodes are numbered from 1, and the children of node n are 2n and 2n + 1.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from xcskit._jit import entry_point, kernel
from xcskit._jit.arrays import fill
from xcskit._jit.bitset import make_range_mask
from xcskit._utils.typing import FloatArray, IntArray
from xcskit.tabular._conditions import CODE_COUNT, MISSING_BIN, Condition, make_full_mask
from xcskit.tabular._distillation.boosting import (
    MAX_CELL_VISITS,
    BoostingProblem,
    BoostingState,
    BoostingTable,
    run_boosting,
)

_DEPTH = 4
_FIRST_LEAF = 2**_DEPTH
_NODE_COUNT = 2 * _FIRST_LEAF
_MIN_LEAF_ROWS = 5
_LEAF_RIDGE = 2.0
_ROW_FRACTION = 0.6  # sampled in each round
_COLUMN_FRACTION = 0.3
_MIN_SAMPLED_COLUMNS = 4
_MIN_ROUNDS = 30
_MAX_ROUNDS = 600
_MAX_ROUNDS_WITHOUT_IMPROVEMENT = 15
_MIN_LEARNING_RATE = 0.07
_MIN_TOTAL_LEARNING_RATE = 12  # over all the rounds
_CELLS_PER_OUTPUT = 15  # the cost of updating one score, in cell visits
_RESIDUAL = 0  # the last axis of a histogram
_HESSIAN = 1
_COUNT = 2

type ColumnFilter = Callable[[list[int]], bool]


class BoostedTrees(NamedTuple):
    """The result of `fit_boosted_trees`. Gains and paths come from the folds' models in turn."""

    scores: FloatArray  # (model_count, output_count, row_count)
    column_gains: FloatArray  # the total gain of the splits on each column
    paths: list[Condition]  # the condition of each node, in order of decreasing total gain


class _TreeSplits(NamedTuple):
    """The splits of a tree, by node; or of a tree for each model, by model and node."""

    columns: IntArray
    right_masks: IntArray  # the bins that go to the second child
    gains: FloatArray  # 0 for a node that is not split


class _TreeWorkspace(NamedTuple):
    histograms: FloatArray  # (node, code, statistic), for the current column
    row_nodes: IntArray  # the node that each row has reached
    leaf_values: FloatArray
    leaf_hessians: FloatArray


def fit_boosted_trees(
    problem: BoostingProblem, rng: np.random.Generator, is_forbidden: ColumnFilter | None = None
) -> BoostedTrees:
    """Boost trees that are split for each output in turn, and have leaf values for all outputs.

    Args:
        problem: The data.
        rng: Samples the rows and the columns of each tree.
        is_forbidden: Returns whether one tree may not use all of some columns.
    """
    model_count, output_count, row_count = problem.shape
    column_count = problem.model_columns.shape[1]
    sampled_count = max(round(_COLUMN_FRACTION * column_count), _MIN_SAMPLED_COLUMNS)
    sampled_count = min(sampled_count, column_count)
    cells_per_row = sampled_count * _DEPTH / 2 + _CELLS_PER_OUTPUT * output_count
    affordable_rounds = MAX_CELL_VISITS / (model_count * row_count * cells_per_row)
    round_count = int(np.clip(affordable_rounds, _MIN_ROUNDS, _MAX_ROUNDS))
    learning_rate = max(_MIN_LEARNING_RATE, _MIN_TOTAL_LEARNING_RATE / round_count)
    workspace = _TreeWorkspace(
        histograms=np.zeros((_FIRST_LEAF, CODE_COUNT, 3)),
        row_nodes=np.zeros(row_count, np.uint8),
        leaf_values=np.zeros(_NODE_COUNT),
        leaf_hessians=np.zeros(_NODE_COUNT),
    )
    recorded_trees: list[_TreeSplits] = []

    def add_step(round_index: int, state: BoostingState, noise_variance: float) -> None:
        columns = rng.permuted(problem.model_columns, axis=1)[:, :sampled_count].copy()
        if is_forbidden:
            for model_columns in columns:
                allowed_columns = _drop_forbidden_columns(model_columns.tolist(), is_forbidden)
                model_columns[:] = np.resize(allowed_columns, sampled_count)
        rows = np.flatnonzero(rng.random(row_count) < _ROW_FRACTION)
        shape = (model_count, _FIRST_LEAF)
        trees = _TreeSplits(np.zeros(shape, np.int64), np.zeros(shape, np.int64), np.zeros(shape))
        output = round_index % output_count
        _grow_trees(problem.table, columns, rows, output, state, learning_rate, trees, workspace)
        model = round_index % problem.sample.fold_count
        recorded_trees.append(_TreeSplits._make(array[model] for array in trees))

    scores = run_boosting(problem.sample, add_step, round_count, _MAX_ROUNDS_WITHOUT_IMPROVEMENT)
    return BoostedTrees(scores, *_summarize_trees(recorded_trees, problem.table.bin_counts))


def _drop_forbidden_columns(columns: list[int], is_forbidden: ColumnFilter) -> list[int]:
    """Keep each column that is allowed together with those kept before it."""
    allowed_columns: list[int] = []
    for column in columns:
        if not is_forbidden([*allowed_columns, column]):
            allowed_columns.append(column)
    return allowed_columns


def _summarize_trees(
    trees: Sequence[_TreeSplits], bin_counts: IntArray
) -> tuple[FloatArray, list[Condition]]:
    """Return the total gain of each column, and the paths in order of decreasing total gain."""
    column_gains = np.zeros(len(bin_counts))
    path_gains = defaultdict[Condition, float](float)
    for tree in trees:
        node_masks: dict[int, dict[int, int]] = {1: {}}  # the excluded bins, by node and column
        splits = zip(tree.columns.tolist(), tree.right_masks.tolist(), tree.gains.tolist())
        for node, (column, right_mask, gain) in enumerate(splits):
            if gain <= 0:
                continue
            column_gains[column] += gain
            masks = node_masks[node]
            all_bins = make_full_mask(int(bin_counts[column]))
            for child, excluded in ((2 * node, right_mask), (2 * node + 1, all_bins & ~right_mask)):
                node_masks[child] = masks | {column: masks.get(column, 0) | excluded}
                path_gains[tuple(sorted(node_masks[child].items()))] += gain
    return column_gains, sorted(path_gains, key=path_gains.__getitem__, reverse=True)


@entry_point
def _grow_trees(
    table: BoostingTable,
    model_columns: IntArray,
    rows: IntArray,
    split_output: int,
    state: BoostingState,
    learning_rate: float,
    trees: _TreeSplits,
    workspace: _TreeWorkspace,
) -> None:
    """Fill the zeroed `trees` by splitting `rows` for `split_output`, and add to the scores."""
    # A split respects a monotonic constraint only for the output that chose it.
    is_constrained = False
    for direction in table.directions:
        is_constrained |= direction != 0
    for model in range(len(model_columns)):
        tree = _TreeSplits(trees.columns[model], trees.right_masks[model], trees.gains[model])
        residuals = state.residuals[model, split_output]
        hessians = state.hessians[model, split_output]
        fill(workspace.row_nodes, 1)
        for depth in range(_DEPTH):
            for column in model_columns[model]:
                _fill_histograms(table.codes[column], rows, residuals, hessians, depth, workspace)
                _improve_splits(table, column, depth, tree, workspace)
            _move_rows_to_children(table, tree, workspace.row_nodes)
        for output in range(state.residuals.shape[1]):
            if output == split_output or not is_constrained:
                _add_leaf_values(state, model, output, learning_rate, workspace)


@kernel
def _fill_histograms(
    codes: IntArray,
    rows: IntArray,
    residuals: FloatArray,
    hessians: FloatArray,
    depth: int,
    workspace: _TreeWorkspace,
) -> None:
    """Compute one column's histogram for each node at `depth`."""
    histograms = workspace.histograms.flat  # flat, so that the strides are constants
    row_nodes = workspace.row_nodes
    cells_per_node = 3 * CODE_COUNT
    for cell in range(cells_per_node << depth, cells_per_node << (depth + 1)):
        histograms[cell] = 0.0
    for row in rows:
        cell = 3 * (CODE_COUNT * np.int64(row_nodes[row]) + codes[row])
        histograms[cell + _RESIDUAL] += residuals[row]
        histograms[cell + _HESSIAN] += hessians[row]
        histograms[cell + _COUNT] += hessians[row] > 0


@kernel
def _improve_splits(
    table: BoostingTable, column: int, depth: int, tree: _TreeSplits, workspace: _TreeWorkspace
) -> None:
    """Split each node at `depth` on `column`, if that gains more than its best split so far."""
    for node in range(1 << depth, 2 << depth):
        gain, right_mask = _find_best_split(table, column, workspace.histograms[node])
        if gain > tree.gains[node] and (node == 1 or tree.gains[node >> 1] > 0):
            tree.gains[node] = gain
            tree.columns[node] = column
            tree.right_masks[node] = right_mask


@kernel
def _move_rows_to_children(table: BoostingTable, tree: _TreeSplits, row_nodes: IntArray) -> None:
    for row in range(len(row_nodes)):
        node = row_nodes[row]
        code = table.codes[tree.columns[node], row]
        row_nodes[row] = 2 * node + (tree.right_masks[node] >> code & 1)


@kernel
def _add_leaf_values(
    state: BoostingState, model: int, output: int, learning_rate: float, workspace: _TreeWorkspace
) -> None:
    """Take a Newton step in each leaf, computed from all the training rows of `model`."""
    _, row_nodes, leaf_values, leaf_hessians = workspace
    residuals = state.residuals[model, output]
    hessians = state.hessians[model, output]
    scores = state.scores[model, output]
    fill(leaf_values, 0.0)
    fill(leaf_hessians, _LEAF_RIDGE)
    for row in range(len(row_nodes)):
        leaf_values[row_nodes[row]] += residuals[row]
        leaf_hessians[row_nodes[row]] += hessians[row]
    for node in range(_FIRST_LEAF, _NODE_COUNT):
        leaf_values[node] *= learning_rate / leaf_hessians[node]
    for row in range(len(row_nodes)):
        scores[row] += leaf_values[row_nodes[row]]


@kernel
def _find_best_split(table: BoostingTable, column: int, histogram: FloatArray) -> tuple[float, int]:
    """Return the gain and the right child's mask of the best cut, or the best single category.

    Missing values may go to either child.
    """
    bin_count = table.bin_counts[column]
    is_ordered = table.is_ordered[column]
    direction = table.directions[column]
    total_residual = histogram[MISSING_BIN, _RESIDUAL]
    total_hessian = histogram[MISSING_BIN, _HESSIAN]
    total_count = histogram[MISSING_BIN, _COUNT]
    for code in range(bin_count if is_ordered else MISSING_BIN):
        total_residual += histogram[code, _RESIDUAL]
        total_hessian += histogram[code, _HESSIAN]
        total_count += histogram[code, _COUNT]
    if total_count < 2 * _MIN_LEAF_ROWS:
        return 0.0, 0
    unsplit_score = total_residual * total_residual / (total_hessian + _LEAF_RIDGE)
    best_score = unsplit_score
    best_mask = 0
    for includes_missing in range(2 if histogram[MISSING_BIN, _COUNT] > 0 else 1):
        # These sums are of the bins that go right together with the current one.
        base_residual = includes_missing * histogram[MISSING_BIN, _RESIDUAL]
        base_hessian = includes_missing * histogram[MISSING_BIN, _HESSIAN]
        base_count = includes_missing * histogram[MISSING_BIN, _COUNT]
        for code in range(bin_count):
            if histogram[code, _COUNT] <= 0:
                continue
            residual = base_residual + histogram[code, _RESIDUAL]
            hessian = base_hessian + histogram[code, _HESSIAN]
            count = base_count + histogram[code, _COUNT]
            left_residual = total_residual - residual
            left_denominator = total_hessian - hessian + _LEAF_RIDGE
            denominator = hessian + _LEAF_RIDGE
            score = residual * residual / denominator + left_residual**2 / left_denominator
            if score > best_score and _MIN_LEAF_ROWS <= count <= total_count - _MIN_LEAF_ROWS:
                increase = left_residual / left_denominator - residual / denominator
                if direction * increase >= 0:
                    value_mask = make_range_mask(0, code) if is_ordered else 1 << code
                    best_score = score
                    best_mask = value_mask | includes_missing << MISSING_BIN
            if is_ordered:
                base_residual = residual
                base_hessian = hessian
                base_count = count
    return best_score - unsplit_score, best_mask
