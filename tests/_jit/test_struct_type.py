import pickle
from abc import abstractmethod
from typing import NamedTuple, Protocol

import numba
import numpy as np
import pytest
from support.jit import parametrize_compilation

from xcskit._jit import entry_point
from xcskit._jit.struct_type import PythonAttachment, Record, component


class Summable(Protocol):
    @abstractmethod
    def compute_sum(self): ...

    def compute_double_sum(self):
        return 2 * self.compute_sum()

    def get_version(self):
        return 1


class CallStatistics(Record):
    is_called: bool
    call_count: int
    last_result: float


@component(Summable, scratch="scale label")
class ScaledValues(NamedTuple):
    scale: float
    values: np.ndarray
    label: PythonAttachment

    def compute_sum(self):
        return self.scale * (self.values[0] + self.values[1])

    def get_version(self):
        return 2


@component()
class CountingWrapper(NamedTuple):
    summable: ScaledValues
    statistics: CallStatistics

    def record_call(self):
        self.statistics.call_count += 1
        self.statistics.last_result = self.summable.compute_double_sum()


@entry_point
def call_wrapper(wrapper):
    wrapper.record_call()
    return wrapper.summable.get_version()


def make_wrapper():
    summable = ScaledValues(10.0, np.array([1.0, 2.0]), PythonAttachment.from_value({"a": 1}))
    return CountingWrapper(summable, CallStatistics.from_fields(call_count=5))


@parametrize_compilation("call", call_wrapper)
def test_component_receives_the_default_methods_of_its_protocol(call):
    wrapper = make_wrapper()
    call(wrapper)
    assert wrapper.statistics.last_result == 60


@parametrize_compilation("call", call_wrapper)
def test_component_overrides_a_default_method(call):
    assert call(make_wrapper()) == 2


@parametrize_compilation("call", call_wrapper)
def test_record_is_modified_in_place(call):
    wrapper = make_wrapper()
    call(wrapper)
    call(wrapper)
    assert wrapper.statistics.call_count == 7


def test_component_lists_its_scratch_fields():
    assert ScaledValues.scratch == ("scale", "label")
    assert CountingWrapper.scratch == ()


def test_component_rejects_a_duplicate_class_name():
    with pytest.raises(TypeError, match="named ScaledValues exists already"):
        component()(NamedTuple("ScaledValues", [("value", int)]))


def test_component_rejects_a_class_without_an_abstract_method():
    expected = r"Incomplete does not implement Summable: it lacks the method compute_sum\(\)"
    with pytest.raises(TypeError, match=expected):
        component(Summable)(NamedTuple("Incomplete", [("value", int)]))


def test_component_type_survives_pickling():
    component_type = numba.typeof(make_wrapper())
    assert pickle.loads(pickle.dumps(component_type)) == component_type


def test_component_type_depends_on_the_dtypes_of_nested_fields():
    wrapper = make_wrapper()
    summable = wrapper.summable._replace(values=np.zeros(2, np.float32))
    other_type = numba.typeof(wrapper._replace(summable=summable))
    assert other_type != numba.typeof(wrapper)
    assert other_type.mangling_args != numba.typeof(wrapper).mangling_args


def test_component_type_has_external_code_if_a_nested_component_does(monkeypatch):
    component_type = numba.typeof(make_wrapper())
    monkeypatch.setattr(CountingWrapper, "__module__", "xcskit.example")
    assert component_type.has_external_code
    monkeypatch.setattr(ScaledValues, "__module__", "xcskit.example")
    assert not component_type.has_external_code


def test_python_attachment_is_an_empty_tuple_to_numba():
    attachment = PythonAttachment.from_value({"a": 1})
    assert attachment.value == {"a": 1}
    assert numba.typeof(attachment) == numba.typeof(())


def test_record_fields_are_aligned_as_in_c():
    offsets = [offset for _, offset in CallStatistics.get_dtype().fields.values()]
    assert offsets == [0, 8, 16]


def test_make_array_returns_zeroed_records():
    assert CallStatistics.make_array(2).tolist() == [(False, 0, 0.0), (False, 0, 0.0)]
