from types import SimpleNamespace

import pytest

import xcskit as xk
from xcskit._utils.model_types import ModelType, get_model_type


def test_subclass_inherits_the_model_type():
    class CustomToolbox(xk.Toolbox):
        pass

    assert get_model_type(CustomToolbox()) is ModelType.TOOLBOX


@pytest.mark.parametrize("value", [None, xk.Toolbox, SimpleNamespace(model_type="toolbox")])
def test_other_objects_have_no_model_type(value):
    assert get_model_type(value) is None
