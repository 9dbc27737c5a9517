import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from support.input_files import write_file
from support.prediction_inputs import MODEL_DIRECTORY, load_function, load_model, predict_text

import xcskit as xk
from xcskit.cli.predict_file import iter_predictions
from xcskit.exceptions import InputError
from xcskit.io.csv import reader
from xcskit.serialization.model_file import load_for_inference


def make_rule_set(names=("a", "b"), **fields):
    """Return rules that predict 2 if the first feature exceeds 5, plus 1 if the second does."""
    rule_set = xk.RuleSet.parse("if a > 5 then +2\nif b > 5 then +1", like="y")
    features = [replace(feature, name=name) for feature, name in zip(rule_set.features, names)]
    return replace(rule_set, features=tuple(features), **fields)


@pytest.fixture(scope="module")
def agent():
    return load_model("policy-discrete-action")


@pytest.fixture(scope="module")
def observations(agent):
    names = [feature.name for feature in agent.rules_.features]
    return pd.DataFrame(np.random.default_rng(0).normal(size=(20, len(names))), columns=names)


def test_features_are_matched_by_name_in_any_order(tmp_path):
    result = predict_text(make_rule_set(), tmp_path, "B,other,a / 9,x,0 / 0,x,9")
    assert result.to_dict("list") == {"prediction": [1, 2]}


def test_kept_columns_are_copied_verbatim(tmp_path):
    result = predict_text(make_rule_set(), tmp_path, "id,a,b / 007,9,9", keep=["id"])
    assert result.to_dict("list") == {"id": ["007"], "prediction": [3]}


@pytest.mark.parametrize(
    ("names", "fields", "text"),
    [
        (("x0", "x1"), {"has_feature_names": False}, "9,0"),
        (("0", "1"), {}, "p,q / 9,0"),
        (("column2", "column3"), {}, "9,0"),
        (("column2", "column3"), {}, "0,9,0"),
        (("1", "2"), {"first_label": 0}, "0,9,0"),
    ],
)
def test_unnamed_features_are_matched_by_position(tmp_path, names, fields, text):
    result = predict_text(make_rule_set(names, **fields), tmp_path, text)
    assert result["prediction"].tolist() == [2]


@pytest.mark.parametrize(
    ("names", "fields"),
    [
        (("x0", "x1"), {"has_feature_names": False}),
        (("column1", "column4"), {}),
        (("0", "1"), {"first_label": 1}),
    ],
)
def test_file_of_another_width_is_rejected(tmp_path, names, fields):
    with pytest.raises(InputError, match="has 3 columns, but the model has 2 features"):
        predict_text(make_rule_set(names, **fields), tmp_path, "9,0,4")


def test_invalid_cell_is_named_with_its_file_and_line(tmp_path):
    with pytest.raises(InputError, match=r"table\.csv: invalid number in column 'b', line 3"):
        predict_text(make_rule_set(), tmp_path, "a,b / 1,2 / 3,many")


def test_decimal_separator_must_not_change_between_chunks(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "BLOCK_SIZE", 20)
    text = " / ".join(["a;b", *["1,5;2"] * 3, *["1,234.5;2"] * 3])
    with pytest.raises(InputError, match="format of column 'a' changes at or after line 5"):
        predict_text(make_rule_set(), tmp_path, text)


def test_probabilities_equal_those_of_the_rule_set():
    rule_set = load_for_inference(MODEL_DIRECTORY / "classifier-multiclass.json")
    path = MODEL_DIRECTORY / "rows.csv"
    (result,) = iter_predictions(rule_set, path, probabilities=True)
    assert list(result) == ["prediction", *rule_set.outputs]
    assert result["prediction"].tolist() == rule_set.predict(pd.read_csv(path)).tolist()
    expected = rule_set.predict_proba(pd.read_csv(path))
    np.testing.assert_allclose(result.iloc[:, 1:], expected, atol=1e-6)


def test_probabilities_require_a_classifier(tmp_path):
    with pytest.raises(InputError, match="`probabilities` applies only to a classifier"):
        predict_text(make_rule_set(), tmp_path, "a,b / 1,2", probabilities=True)


def test_function_is_selected_from_a_toolbox(tmp_path):
    result = predict_text(load_model("toolbox-paper"), tmp_path, "0111", function="sum_mod2")
    assert result.to_dict("list") == {"input": ["0111"], "sum_mod2": [1]}


def test_keep_is_rejected_for_a_function(tmp_path):
    with pytest.raises(InputError, match="`keep` applies only to rule sets and agents"):
        predict_text(load_function("sum_mod2"), tmp_path, "0111", keep=["1"])


def test_observations_are_matched_by_name(tmp_path, agent, observations):
    path = write_file(tmp_path, observations.iloc[:, ::-1].to_csv())
    (result,) = iter_predictions(agent, path)
    assert result.to_dict("list") == {"action": agent.predict(observations).tolist()}


def test_observations_with_no_header_are_the_columns_that_are_not_ignored(
    tmp_path, agent, observations
):
    path = write_file(tmp_path, observations.to_csv(header=False))
    (result,) = iter_predictions(agent, path, ignore=["1"])
    assert result["action"].tolist() == agent.predict(observations).tolist()


def test_missing_observation_is_named(tmp_path, agent, observations):
    incomplete_observations = observations.copy()
    incomplete_observations.iloc[1, 0] = np.nan
    text = incomplete_observations.to_csv(index=False)
    with pytest.raises(InputError, match="must have a finite number in line 3; got nan"):
        predict_text(agent, tmp_path, text)


def test_file_with_no_observation_columns_is_rejected(tmp_path, agent):
    with pytest.raises(InputError, match="no columns other than those in `keep` and `ignore`"):
        predict_text(agent, tmp_path, "id / 7", keep=["id"])


def test_empty_column_is_rejected_if_training_had_no_gaps(tmp_path):
    rule_set = make_rule_set()
    features = tuple(replace(feature, has_missing_values=False) for feature in rule_set.features)
    with pytest.raises(InputError, match=r"table\.csv: column 'b' is empty"):
        predict_text(replace(rule_set, features=features), tmp_path, "a,b" + " / 1," * 5)


@pytest.mark.parametrize("uses_rules", [False, True])
@pytest.mark.parametrize("text", ["speed,height / 0,0", "0,0,0"])
def test_policy_rejects_other_columns(tmp_path, agent, text, uses_rules):
    model = agent.rules_.adding("if velocity > 0 then action = 1") if uses_rules else agent
    with pytest.raises(InputError, match="a column for each of the inputs 'position', 'velocity'"):
        predict_text(model, tmp_path, text)
