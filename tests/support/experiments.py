"""A trivial experiment, for testing the reproduction report without training anything."""

from matplotlib.figure import Figure

from xcskit.experiments.reproduction.report import Experiment
from xcskit.experiments.reproduction.result import Claim, ExperimentResult
from xcskit.experiments.run import Run


def compute_square(seed):
    return [{"square": seed**2, "tree": "a\nb"}]


def make_square_runs(seeds, is_quick):
    return [
        Run("square", compute_square, {"seed": seed}, {"seed": seed}, estimated_seconds=60)
        for seed in seeds
    ]


def make_stub_experiment(name):
    """Return an experiment with one run for each seed, and two claims that mention `name`."""

    def analyze_results(table):
        claims = [
            Claim(f"{name} is positive", f"sum {table['square'].sum()}", True, aided="larger"),
            Claim(f"{name} is long", f"{len(table)} rows", None),
        ]
        figures = {f"Figure {name}: empty": Figure(figsize=(1, 1))}
        return ExperimentResult(claims, figures, {f"Table {name}": table[["square"]]})

    return Experiment(f"Title of {name}", make_square_runs, analyze_results)


def install_stub_experiments(monkeypatch):
    """Replace the papers' three experiments by stubs of the same names."""
    experiments = {name: make_stub_experiment(name) for name in ("layers", "scaling", "frog")}
    monkeypatch.setattr("xcskit.experiments.reproduction.report.EXPERIMENTS", experiments)


def find_claim(claims, text):
    """Return the only one of `claims` whose published result contains `text`."""
    (claim,) = [claim for claim in claims if text in claim.published]
    return claim
