"""The results of an experiment: its figures and tables, and the paper's claims with verdicts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure


class Verdict(StrEnum):
    AGREES = "agrees"
    DIFFERS = "differs"
    FITTED = "fitted"  # agrees, but only because a parameter was tuned for that
    NOT_TESTED = "not tested"


class Claim(NamedTuple):
    """A published result, and what was measured with the paper's settings.

    Attributes:
        published: The result that the paper reports.
        measured: The result of this study.
        agrees: Whether the two agree, or None if the study was too small to decide.
        aided: The same measurement with xcskit's default heuristics, or "" if there is none.
        fitted: Whether a parameter that the paper omits was tuned to give the published result.
    """

    published: str
    measured: str
    agrees: bool | None
    aided: str = ""
    fitted: bool = False

    @property
    def verdict(self) -> Verdict:
        if self.agrees is None:
            return Verdict.NOT_TESTED
        if not self.agrees:
            return Verdict.DIFFERS
        return Verdict.FITTED if self.fitted else Verdict.AGREES


@dataclass(frozen=True)
class ExperimentResult:
    """The content of one section of the report.

    Figures, tables and formulas are keyed by title. The part of a title before any colon, comma or
    parenthesis names the file of a figure or a table.
    """

    claims: Sequence[Claim]
    figures: Mapping[str, Figure]
    tables: Mapping[str, pd.DataFrame]
    formulas: Mapping[str, str] = field(default_factory=dict)


def format_true_count(flags: pd.Series[bool]) -> str:
    """Format how many of `flags` are true.

    >>> format_true_count(pd.Series([True, False, True]))
    '2 of 3'
    """
    return f"{flags.sum()} of {len(flags)}"
