import inspect
import typing

import pytest

from xcskit import extend


@pytest.mark.parametrize("name", ["Condition", "Action", "Prediction", "Policy"])
def test_extend_exports_every_class_in_the_signatures_of_a_protocol(name):
    methods = inspect.getmembers(getattr(extend, name), inspect.isfunction)
    annotations = [
        annotation for _, method in methods for annotation in typing.get_type_hints(method).values()
    ]
    class_names = {
        annotation.__name__
        for annotation in annotations
        if inspect.isclass(annotation) and annotation.__module__.startswith("xcskit.")
    }
    assert class_names <= set(extend.__all__)


def test_task_has_an_inspectable_signature():
    assert list(inspect.signature(extend.Task).parameters)[:2] == ["inputs", "binary"]


def test_extend_defines_every_name_in_all():
    assert set(extend.__all__) <= set(dir(extend))
