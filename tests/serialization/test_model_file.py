import json
from pathlib import Path

import pytest

from xcskit.exceptions import InputError, ModelFileError
from xcskit.rules.rule_set import RuleSet
from xcskit.serialization import model_file
from xcskit.serialization.migrations import FORMAT_VERSION
from xcskit.serialization.model_file import encode_model, load, load_for_inference, save

FIXTURE_DIRECTORY = Path(__file__).with_name("format2")


@pytest.fixture
def function():
    return load(FIXTURE_DIRECTORY / "function-real.json")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


def test_saved_function_loads_with_the_same_definition(function, path):
    save(function, path)
    assert load(path).definition == function.definition


def test_header_has_the_version_type_and_provenance(function):
    document = json.loads(encode_model(function, "abc"))
    del document["model"]
    assert document == {"format": "xcskit", "version": 3, "kind": "function", "origin": "abc"}


def test_save_rejects_an_object_that_is_not_a_model(path):
    with pytest.raises(InputError, match=r"`model` must be .* got dict"):
        save({}, path)
    assert not path.exists()


@pytest.mark.parametrize(
    "content", [b"", b"a,b\n1,2", b"{", b'{"format": "other"}', b'{"\xff": 1}']
)
def test_load_rejects_a_file_that_is_not_a_model(content, path):
    path.write_bytes(content)
    with pytest.raises(ModelFileError, match="is not an xcskit model file"):
        load(path)


@pytest.mark.parametrize("change", [{"version": FORMAT_VERSION + 1}, {"kind": "forest"}])
def test_load_asks_to_upgrade_for_a_later_format(change, function, path):
    path.write_text(json.dumps(json.loads(encode_model(function)) | change))
    with pytest.raises(ModelFileError, match="upgrade xcskit"):
        load(path)


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_load_names_a_missing_field_in_every_format(version, path):
    document = {"format": "xcskit", "version": version, "kind": "toolbox"}
    path.write_text(json.dumps(document | {"model": {"user_primitives": {}}}))
    with pytest.raises(ModelFileError, match=r"model\.json is damaged: .*functions"):
        load(path)


def test_load_rejects_a_file_past_the_size_limit(function, path, monkeypatch):
    save(function, path)
    monkeypatch.setattr(model_file, "MAX_FILE_BYTES", 10)
    with pytest.raises(ModelFileError, match="may have at most"):
        load(path)


def test_load_for_inference_returns_only_the_rules_of_an_estimator():
    rules = load_for_inference(FIXTURE_DIRECTORY / "regressor.json")
    assert isinstance(rules, RuleSet)
    assert str(rules) == (FIXTURE_DIRECTORY / "regressor.txt").read_text()
