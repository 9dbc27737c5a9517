import importlib
import pkgutil

import pytest

import xcskit as xk
from xcskit import lcs
from xcskit.lcs.component_config import Part
from xcskit.lcs.config import Task
from xcskit.lcs.registry import BUILT_IN_PART_TYPES, find_part_type, list_part_names


class RegistryTestPrediction(Part, frozen=True):
    role = "prediction"


def test_every_part_class_in_the_package_is_registered():
    for module in pkgutil.walk_packages(lcs.__path__, "xcskit.lcs."):
        importlib.import_module(module.name)
    defined_types = {
        part_type for part_type in Part.kinds() if part_type.__module__.startswith("xcskit.lcs.")
    }
    assert defined_types == set(BUILT_IN_PART_TYPES)


@pytest.mark.parametrize("name", lcs.__all__)
def test_package_exports_the_same_objects_as_the_top_level(name):
    assert getattr(lcs, name) is getattr(xk, name)


@pytest.mark.parametrize("part_type", [xk.Ellipsoid, RegistryTestPrediction])
def test_find_part_type_finds_built_in_and_user_classes(part_type):
    assert find_part_type(part_type.__name__) is part_type


def test_find_part_type_returns_none_for_an_unknown_name():
    assert find_part_type("Hypercube") is None


def test_list_part_names_has_built_in_classes_first():
    names = list_part_names("prediction")
    assert names[:3] == ["Constant", "Linear", "LeastSquares"]
    assert "RegistryTestPrediction" in names


def test_part_without_build_raises_with_its_class_name():
    with pytest.raises(NotImplementedError, match="RegistryTestPrediction must implement build"):
        RegistryTestPrediction().build(Task(1), 1)
