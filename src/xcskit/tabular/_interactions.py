"""Detecting interactions of two or three columns.

Each column is reduced to three levels, and these to indicator bitsets. Every pair of indicators is
scanned, and every triple if that is affordable. The best candidates then take a G-test of their
interaction, at a Bonferroni threshold over all the scanned combinations.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri, xlogy

from xcskit._jit import count_ones, entry_point, kernel
from xcskit._utils.typing import Bitset, BoolArray, FloatArray, IntArray
from xcskit.tabular._conditions import CODE_COUNT
from xcskit.tabular._loss import Loss

LEVEL_COUNT = 3
MAX_CELL_COUNT = LEVEL_COUNT**3
FALSE_POSITIVE_RATE = 0.002  # the probability that noise alone gives any detection
_MAX_PAIR_WORDS = 4e9  # the words that a scan may read, at about a nanosecond each
_MAX_TRIPLE_WORDS = 1.5e9
_OVERHEAD_WORDS = 8  # the fixed cost of one combination
_BATCH_SIZE = 16  # indicators in one call of a scan kernel, which Ctrl-C cannot interrupt
_MAX_SCANNED_OUTPUTS = 3
_MAX_TESTED_GROUPS = 60  # for each output and group size
_MAX_GROUPS = 6
_MAX_HIGH_DEGREE_COLUMNS = 10
_HIGH_DEGREE_Z_SCORE = 6
_VARIANCE_SMOOTHING = 0.02  # keeps a rare indicator from getting a large statistic

type ColumnGroup = tuple[int, ...]


@dataclass(frozen=True)
class Interactions:
    """The result of `detect_interactions`.

    Attributes:
        levels: Shape (column_count, row_count). Each value's level: 0, 1 or 2.
        groups: Pairs and triples of interacting columns, the most significant first.
        high_degree_columns: Columns that interact weakly with very many others, as the address
            bits of a multiplexer do.
        pair_column_count: Number of columns that were scanned in pairs.
        triple_column_count: Number of columns that were scanned in triples.
    """

    levels: IntArray
    groups: list[ColumnGroup]
    high_degree_columns: list[int]
    pair_column_count: int
    triple_column_count: int

    @property
    def columns(self) -> list[int]:
        """All the columns that are in a group or have a high degree."""
        return sorted(set(self.high_degree_columns).union(*self.groups))

    def compute_cells(self, group: ColumnGroup) -> IntArray:
        """Return each row's cell in the contingency table of `group`, in [0, MAX_CELL_COUNT)."""
        return _compute_cells(self.levels[list(group)])


class _IndicatorScan(NamedTuple):
    """The inputs of the scan kernels. A "sum" is that of the centered label over some rows."""

    bitsets: Bitset  # (indicator_count, word_count); the rows of label 1 fill the first words
    columns: IntArray  # the column of each indicator
    positive_word_count: int
    positive_fraction: float
    means: FloatArray  # of each indicator
    precisions: FloatArray  # the smoothed inverse of each indicator's variance
    single_sums: FloatArray  # over the rows of each indicator
    pair_sums: FloatArray  # `_scan_pairs` fills it for `_scan_triples`; empty if that will not run
    intersection: Bitset  # workspace for one bitset


class _BestMatches(NamedTuple):
    """For each indicator, its highest chi-squared statistic and the other indicators in it."""

    statistics: FloatArray
    partners: IntArray  # (indicator_count, 1) for pairs, or (indicator_count, 2) for triples


def detect_interactions(
    codes: IntArray, is_ordered: BoolArray, loss: Loss, rows: IntArray, priorities: FloatArray
) -> Interactions:
    """Find the columns whose joint effect on the targets exceeds their separate effects.

    Args:
        codes: Shape (column_count, row_count).
        is_ordered: Shape (column_count,).
        loss: The targets of all the rows.
        rows: The indices of the rows whose targets may be used.
        priorities: Shape (column_count,). If there are too many columns, the highest are scanned.
    """
    all_levels = np.array(list(map(_reduce_to_levels, codes, is_ordered, strict=True)), np.uint8)
    levels = all_levels[:, rows]
    columns, indicators = _make_indicators(levels, np.argsort(-priorities, kind="stable"))
    pair_count, triple_count = _count_affordable_indicators(len(columns), len(rows))

    margins: dict[ColumnGroup, float] = {}
    high_degree_columns: list[int] = []
    for labels in _iter_binary_labels(loss.select_rows(rows)) if pair_count > 1 else ():
        scan = _prepare_scan(indicators[:pair_count], columns, labels, triple_count)
        best_pairs = _BestMatches(np.zeros(pair_count), np.zeros((pair_count, 1), np.int64))
        best_triples = _BestMatches(np.zeros(triple_count), np.zeros((triple_count, 2), np.int64))
        statistic_totals = np.zeros(pair_count)
        for start, stop in _iter_batches(pair_count):
            _scan_pairs(scan, start, stop, best_pairs, statistic_totals)
        for start, stop in _iter_batches(triple_count):
            _scan_triples(scan, start, stop, best_triples)
        if not high_degree_columns:
            high_degree_columns = _find_high_degree_columns(statistic_totals, columns[:pair_count])
        for best_matches in (best_pairs, best_triples):
            for group, margin in _test_best_matches(best_matches, columns, levels, labels):
                margins[group] = max(margins.get(group, 0), margin)

    significant_groups = [group for group, margin in margins.items() if margin > 0]
    significant_groups.sort(key=lambda group: -margins[group])
    return Interactions(
        all_levels,
        significant_groups[:_MAX_GROUPS],
        high_degree_columns,
        pair_column_count=len(set(columns[:pair_count])),
        triple_column_count=len(set(columns[:triple_count])),
    )


def _reduce_to_levels(codes: IntArray, is_ordered: bool) -> IntArray:
    """Map codes to terciles; or to the two most frequent codes, and all the others."""
    counts = np.bincount(codes, minlength=CODE_COUNT)
    if is_ordered and np.count_nonzero(counts) > LEVEL_COUNT:
        middle_ranks = np.cumsum(counts) - counts / 2
        level_by_code = (LEVEL_COUNT * middle_ranks // len(codes)).astype(int)
    else:
        level_by_code = np.argsort(np.argsort(-counts, kind="stable"))
    return level_by_code.clip(0, LEVEL_COUNT - 1)[codes]


def _make_indicators(levels: IntArray, column_order: IntArray) -> tuple[IntArray, BoolArray]:
    """Return the column of each non-constant indicator of level 0 or 2, and the indicators."""
    sorted_levels = levels[column_order]
    indicators = np.stack([sorted_levels == 0, sorted_levels == 2], axis=1)
    indicators = indicators.reshape(-1, levels.shape[1])
    is_varying = indicators.any(axis=1) & ~indicators.all(axis=1)
    return np.repeat(column_order, 2)[is_varying], indicators[is_varying]


def _count_affordable_indicators(indicator_count: int, row_count: int) -> tuple[int, int]:
    """Return how many indicators to scan in pairs, and how many in triples."""
    word_count = row_count / 64 + _OVERHEAD_WORDS
    max_for_pairs = int((2 * _MAX_PAIR_WORDS / word_count) ** 0.5)
    max_for_triples = int((6 * _MAX_TRIPLE_WORDS / word_count) ** (1 / 3))
    # Columns of high priority are no more likely to hold a triple, so all are scanned or none.
    triple_count = indicator_count if indicator_count <= max_for_triples else 0
    return min(indicator_count, max_for_pairs), triple_count


def _iter_batches(indicator_count: int) -> Iterator[tuple[int, int]]:
    """Yield the start and the stop index of each batch of indicators."""
    for start in range(0, indicator_count, _BATCH_SIZE):
        yield start, min(start + _BATCH_SIZE, indicator_count)


def _iter_binary_labels(loss: Loss) -> Iterator[BoolArray]:
    """Yield the outputs of highest variance as non-constant binary labels."""
    outputs = np.argsort(-loss.targets.var(axis=1), kind="stable")[:_MAX_SCANNED_OUTPUTS]
    for targets in loss.targets[outputs]:
        labels = targets > (0.5 if loss.is_classifier else np.median(targets))
        if labels.any() and not labels.all():
            yield labels


def _prepare_scan(
    indicators: BoolArray, columns: IntArray, labels: BoolArray, triple_count: int
) -> _IndicatorScan:
    positive_words = _pack_words(indicators[:, labels])
    bitsets = np.hstack([positive_words, _pack_words(indicators[:, ~labels])])
    means = indicators.mean(axis=1)
    positive_fraction = float(labels.mean())
    return _IndicatorScan(
        bitsets=bitsets,
        columns=columns,
        positive_word_count=positive_words.shape[1],
        positive_fraction=positive_fraction,
        means=means,
        precisions=1 / (means * (1 - means) + _VARIANCE_SMOOTHING),
        single_sums=indicators[:, labels].sum(axis=1) - positive_fraction * indicators.sum(axis=1),
        pair_sums=np.zeros((triple_count, triple_count)),
        intersection=np.zeros(bitsets.shape[1], np.uint64),
    )


def _pack_words(indicators: BoolArray) -> Bitset:
    """Pack each row of `indicators` into 64-bit words, padded with zeros."""
    packed_bytes = np.packbits(indicators, axis=1)
    padding = -packed_bytes.shape[1] % 8
    return np.pad(packed_bytes, ((0, 0), (0, padding))).copy("C").view(np.uint64)


def _find_high_degree_columns(statistic_totals: FloatArray, columns: IntArray) -> list[int]:
    """Return the columns whose total over all pairs is far above the median, if they are few."""
    relative_deviation = math.sqrt(2 / len(statistic_totals))  # of a chi-squared variable
    threshold = np.median(statistic_totals) * (1 + _HIGH_DEGREE_Z_SCORE * relative_deviation)
    high_degree_columns = sorted(set(columns[statistic_totals > threshold].tolist()))
    return high_degree_columns if len(high_degree_columns) <= _MAX_HIGH_DEGREE_COLUMNS else []


def _test_best_matches(
    best_matches: _BestMatches, columns: IntArray, levels: IntArray, labels: BoolArray
) -> Iterator[tuple[ColumnGroup, float]]:
    """Yield the most promising groups of columns, each with the margin of its G-test."""
    statistics, partners = best_matches
    group_size = 1 + partners.shape[1]
    test_count = max(math.comb(len(statistics), group_size), 1)
    candidate_count = min(_MAX_TESTED_GROUPS, np.count_nonzero(statistics))
    for indicator in np.argsort(-statistics, kind="stable")[:candidate_count]:
        group = sorted(columns[[indicator, *partners[indicator]]].tolist())
        yield tuple(group), _compute_interaction_margin(levels[group], labels, test_count)


def _compute_interaction_margin(levels: IntArray, labels: BoolArray, test_count: int) -> float:
    """Return the joint G statistic, less the best of any two-way split and the critical value."""
    separate_statistic = max(
        compute_g_statistic(levels[[index]], labels)
        + compute_g_statistic(np.delete(levels, index, 0), labels)
        for index in range(len(levels))
    )
    degrees_of_freedom = max(len(np.unique(_compute_cells(levels))) - 1, 1)
    critical_value = float(chdtri(degrees_of_freedom, FALSE_POSITIVE_RATE / test_count))
    return compute_g_statistic(levels, labels) - separate_statistic - critical_value


def compute_g_statistic(levels: IntArray, labels: BoolArray) -> float:
    """Return the G statistic of `labels` against the joint `levels` of up to three columns.

    Unlike SciPy's `chi2_contingency`, it accepts empty cells.
    """
    counts = np.bincount(2 * _compute_cells(levels) + labels, minlength=2 * MAX_CELL_COUNT)
    observed = counts.reshape(-1, 2)
    expected = np.outer(observed.sum(axis=1), observed.sum(axis=0)) / len(labels)
    return float(2 * xlogy(observed, observed / expected.clip(1e-9)).sum())


def _compute_cells(levels: IntArray) -> IntArray:
    return LEVEL_COUNT ** np.arange(len(levels)) @ levels


@entry_point
def _scan_pairs(
    scan: _IndicatorScan, start: int, stop: int, best: _BestMatches, statistic_totals: FloatArray
) -> None:
    """Score each pair by the covariance of the label with its product of centered indicators.

    The later indicator of the pair is in [start, stop).
    """
    means = scan.means
    single_sums = scan.single_sums
    for a in range(start, stop):
        for b in range(a):
            pair_sum = _sum_intersection(scan, scan.bitsets[a], scan.bitsets[b])
            if len(scan.pair_sums):
                scan.pair_sums[a, b] = pair_sum
            if scan.columns[a] != scan.columns[b]:
                covariance = pair_sum - means[a] * single_sums[b] - means[b] * single_sums[a]
                statistic = covariance * covariance * scan.precisions[a] * scan.precisions[b]
                statistic_totals[a] += statistic
                statistic_totals[b] += statistic
                if statistic > best.statistics[a]:
                    best.statistics[a] = statistic
                    best.partners[a, 0] = b


@entry_point
def _scan_triples(scan: _IndicatorScan, start: int, stop: int, best: _BestMatches) -> None:
    """Score each triple of indicators from three columns, as `_scan_pairs` scores pairs."""
    means = scan.means
    single_sums = scan.single_sums
    pair_sums = scan.pair_sums
    precisions = scan.precisions
    for a in range(start, stop):
        for b in range(_count_earlier_indicators(scan, a)):
            for word in range(len(scan.intersection)):
                scan.intersection[word] = scan.bitsets[a, word] & scan.bitsets[b, word]
            pair_covariance = (
                pair_sums[a, b] - means[a] * single_sums[b] - means[b] * single_sums[a]
            )
            for c in range(_count_earlier_indicators(scan, b)):
                triple_sum = _sum_intersection(scan, scan.intersection, scan.bitsets[c])
                covariance = triple_sum - means[c] * pair_covariance
                covariance += (
                    means[a] * means[b] * single_sums[c]
                    - means[a] * pair_sums[b, c]
                    - means[b] * pair_sums[a, c]
                )
                statistic = covariance * covariance * precisions[a] * precisions[b] * precisions[c]
                if statistic > best.statistics[a]:
                    best.statistics[a] = statistic
                    best.partners[a, 0] = b
                    best.partners[a, 1] = c


@kernel
def _count_earlier_indicators(scan: _IndicatorScan, indicator: int) -> int:
    """Count the indicators of earlier columns. The two indicators of a column are adjacent."""
    return indicator if scan.columns[indicator] != scan.columns[indicator - 1] else indicator - 1


@kernel
def _sum_intersection(scan: _IndicatorScan, first: Bitset, second: Bitset) -> float:
    """Sum the centered label over the rows that are in both bitsets."""
    positive_count = 0
    for word in range(scan.positive_word_count):
        positive_count += count_ones(first[word] & second[word])
    negative_count = 0
    # An unsigned index needs no check for a negative value.
    for word in range(np.uint64(scan.positive_word_count), np.uint64(len(first))):
        negative_count += count_ones(first[word] & second[word])
    return positive_count - scan.positive_fraction * (positive_count + negative_count)
