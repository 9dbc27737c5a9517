import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression, Ridge
from support.tabular import make_loss
from threadpoolctl import threadpool_limits

from xcskit.tabular._loss import Loss
from xcskit.tabular._newton import compute_scores, expand_loss, make_ridges, minimize_loss

RNG = np.random.default_rng(0)
X = RNG.normal(size=(300, 4))
WEIGHTS = RNG.random(300) + 0.5
Y = X @ [1, -1, 0.5, 0] + RNG.normal(size=300)
DESIGN = np.array([np.ones(300), *X.T])
RIDGES = np.array([1e-8, 3, 3, 3, 3])


def fit_and_predict(loss):
    output_count = loss.output_count
    design = np.tile(DESIGN, (output_count, 1))
    outputs = np.repeat(range(output_count), len(DESIGN))
    ridges = np.tile(RIDGES, output_count)
    solution = minimize_loss(lambda: [(loss, design)], outputs, np.zeros(len(design)), ridges, 1e-9)
    scores = compute_scores(design, outputs, solution.coefficients, output_count)
    return loss.apply_inverse_link(scores)


def minimize_single_output(chunks, ridges=RIDGES, **options):
    return minimize_loss(lambda: chunks, np.zeros(5, int), np.zeros(5), ridges, 1e-9, **options)


def test_regression_agrees_with_scikit_learn():
    expected = Ridge(alpha=3).fit(X, Y, WEIGHTS).predict(X)
    assert fit_and_predict(Loss(Y[None], WEIGHTS, False))[0] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("edges", "scored_classes"), [([0], [1]), ([0, 1], [0, 1, 2])])
def test_classification_agrees_with_scikit_learn(edges, scored_classes):
    labels = np.digitize(Y, edges)
    reference = LogisticRegression(alpha=3, tol=1e-10, max_iter=999).fit(X, labels, WEIGHTS)
    expected = reference.predict_proba(X).T[scored_classes]
    targets = (labels == np.array(scored_classes)[:, None]).astype(float)
    assert fit_and_predict(Loss(targets, WEIGHTS, True)) == pytest.approx(expected, abs=1e-5)


def test_chunks_give_the_same_solution_as_one_array():
    loss = make_loss(Y > 0)
    chunks = [(loss.select_rows(rows), DESIGN[:, rows]) for rows in np.split(np.arange(300), 3)]
    expected = minimize_single_output([(loss, DESIGN)]).coefficients
    assert minimize_single_output(chunks).coefficients == pytest.approx(expected)


def test_large_ridge_holds_coefficients_at_the_prior_mean():
    prior_mean = np.arange(5.0)
    chunks = [(make_loss(Y), DESIGN)]
    solution = minimize_single_output(chunks, np.full(5, 1e12), prior_mean=prior_mean)
    assert solution.coefficients == pytest.approx(prior_mean, abs=1e-6)


def test_damping_recovers_from_a_saturated_start():
    loss = make_loss(np.arange(10) < 3)
    chunks = [(loss, np.ones((1, 10)))]
    solution = minimize_loss(lambda: chunks, np.zeros(1, int), np.array([20.0]), np.zeros(1), 1e-9)
    assert solution.coefficients == pytest.approx([np.log(3 / 7)], abs=1e-4)


@pytest.mark.slow
def test_solution_is_stationary_where_classes_are_rare():
    class_count = 60
    points, labels = make_blobs(1500, 6, centers=class_count, cluster_std=0.5, random_state=0)
    points = (points - points.min(axis=0)) / np.ptp(points, axis=0)
    classes = np.arange(class_count)
    intervals = [(abs(points - points[labels == label].mean(axis=0)) < 0.2).T for label in classes]
    boxes = [is_inside.all(axis=0) for is_inside in intervals]
    design = np.vstack([np.ones((class_count, 1500)), *intervals, *boxes])
    outputs = np.concatenate([classes, np.repeat(classes, 6), classes])
    loss = make_loss(labels == classes[:, None])
    ridges = make_ridges(class_count, 7 * class_count, 0.05)
    initial = np.zeros(len(design))
    with threadpool_limits(1):
        solution = minimize_loss(lambda: [(loss, design)], outputs, initial, ridges, 1e-3)
    model = expand_loss(loss, design, outputs, solution.coefficients)
    assert abs(model.negative_gradient - ridges * solution.coefficients).max() < 0.05
