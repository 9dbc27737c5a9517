"""Classification of a table: predict which biopsies are malignant, with four auditable rules.

The data are the Wisconsin Diagnostic Breast Cancer set (Wolberg, Street and Mangasarian, 1995),
which comes with scikit-learn.
"""

import numpy as np
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import train_test_split

import xcskit as xk

dataset = load_breast_cancer(as_frame=True)
class_names = dict(enumerate(dataset.target_names))
diagnoses = dataset.target.map(class_names).rename("diagnosis")
X_train, X_test, y_train, y_test = train_test_split(dataset.data, diagnoses, random_state=0)

model = xk.XCSClassifier(max_rules=4, random_state=0).fit(X_train, y_train)
print(model.rules_)

# Two baselines: gradient boosting, and a negative control that is fitted to shuffled labels.
boosting = HistGradientBoostingClassifier(random_state=0).fit(X_train, y_train)
rng = np.random.default_rng(0)
control_scores = []
for _ in range(10):
    control_model = xk.XCSClassifier(random_state=0).fit(X_train, rng.permutation(y_train))
    control_scores.append(control_model.score(X_test, y_test))

print(f"\nAccuracy on {len(y_test)} new biopsies")
print(f"  these terms      {model.score(X_test, y_test):.3f}")
print(f"  boosting         {boosting.score(X_test, y_test):.3f}")
print(f"  shuffled labels  {np.mean(control_scores):.3f}")

xk.plot_rules(model).savefig("tumours.png")
