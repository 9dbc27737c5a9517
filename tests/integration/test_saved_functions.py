"""Saving, loading and damaging the model files of learned functions."""

import errno
import json
import os

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import xcskit as xk

FLOOR_TOKEN = '"primitive:floor"'


@pytest.fixture
def model_path(tmp_path):
    return tmp_path / "model"


def draw_leaf_location(data, document):
    """Return the container and the key of a random leaf of a JSON document."""
    container = document
    while True:
        keys = list(container) if isinstance(container, dict) else range(len(container))
        key = data.draw(st.sampled_from(keys))
        if not isinstance(container[key], dict | list) or not container[key]:
            return container, key
        container = container[key]


def test_toolbox_keeps_its_definitions_and_metadata(paper_toolbox, model_path):
    xk.save(paper_toolbox, model_path)
    loaded = xk.load(model_path)
    assert repr(loaded) == repr(paper_toolbox)
    assert loaded["carry_one"].metadata == paper_toolbox["carry_one"].metadata


def test_function_is_saved_with_its_dependencies(paper_toolbox, model_path):
    xk.save(paper_toolbox["multiplexer"], model_path)
    assert xk.load(model_path)("010100") is True


def test_failed_save_keeps_the_previous_file(paper_toolbox, model_path, monkeypatch):
    def raise_disk_full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    xk.save(paper_toolbox, model_path)
    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(OSError, match="No space"):
        xk.save(xk.Toolbox(), model_path)
    assert list(model_path.parent.iterdir()) == [model_path]
    assert len(xk.load(model_path)) == 15


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version":3', '"version":99', "upgrade"),
        ('"format":"xcskit"', '"format":"other"', "not an xcskit model"),
        (FLOOR_TOKEN, '"primitive:eval"', "unknown token 'primitive:eval'"),
        (FLOOR_TOKEN, '"function:kbits_given_length"', "unknown token 'function:"),
        (FLOOR_TOKEN, '"primitive:ones"', "expected bits"),
        pytest.param(FLOOR_TOKEN, f"{FLOOR_TOKEN}," * 5000 + "1", "nested more than", id="deep"),
    ],
)
def test_edited_file_is_rejected_with_the_cause(paper_toolbox, model_path, old, new, message):
    xk.save(paper_toolbox, model_path)
    model_path.write_text(model_path.read_text().replace(old, new))
    with pytest.raises(ValueError, match=message):
        xk.load(model_path)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_any_edit_loads_or_raises_value_error(paper_toolbox, model_path, data):
    xk.save(paper_toolbox["multiplexer"], model_path)
    document = json.loads(model_path.read_text())
    container, key = draw_leaf_location(data, document)
    container[key] = data.draw(st.none() | st.integers() | st.text(max_size=5) | st.just("input"))
    model_path.write_text(json.dumps(document))
    try:
        assert xk.load(model_path)("010100") in (True, False)
    except ValueError as error:
        assert str(model_path) in str(error) or "undefined" in str(error)
