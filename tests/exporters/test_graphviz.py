import re
import shutil
import subprocess

import pytest
from support.rule_sets import SAVED_MODEL_DIRECTORY

import xcskit as xk
from xcskit.exporters.graphviz import draw_functions, draw_list, draw_population


def load_model(name):
    return xk.load(SAVED_MODEL_DIRECTORY / f"{name}.json")


def list_edges(graph):
    """Return the parent's label, the child's label and the edge's number of each edge."""
    labels = dict(re.findall(r'(n\d+) \[label="(.*)", shape', graph))
    edges = re.findall(r"(n\d+) -> (n\d+)(?: \[label=(\d+)\])?", graph)
    return [(labels[parent], labels[child], number) for parent, child, number in edges]


def list_cluster_labels(graph):
    return re.findall(r'subgraph cluster\d+ { label="(.*?)"', graph)


def test_called_function_is_inlined_in_a_cluster():
    graph = draw_functions([load_model("toolbox-paper")["even_parity"]])
    assert list_cluster_labels(graph) == ["even_parity", "sum_mod2"]
    assert list_edges(graph) == [
        ("ones", "bits", ""),
        ("%", "ones", "1"),
        ("%", "2", "2"),
        (">", "1", "1"),
        (">", "%", "2"),
    ]


def test_parameter_links_to_a_computed_argument():
    graph = draw_functions([load_model("toolbox-paper")["kbits"]])
    assert ("n", "length", "") in list_edges(graph)


def test_edges_of_a_commutative_operator_are_not_numbered():
    graph = draw_functions([load_model("function-hex")])
    assert list_edges(graph) == [("^", "right", ""), ("^", "left", "")]


def test_clauses_are_children_of_a_first_of_node():
    edges = list_edges(draw_functions([load_model("toolbox-typed")["larger"]]))
    assert [child for parent, child, _ in edges if parent == "first of"] == ["if ... then", "b"]


def test_loop_step_is_the_first_child_of_the_loop():
    graph = draw_functions([load_model("toolbox-typed")["longest"]])
    assert list_cluster_labels(graph) == ["longest", "run"]
    assert ("scan", "first of", "1") in list_edges(graph)


def test_bit_of_the_input_is_a_leaf():
    assert ("not", "bits[4]", "") in list_edges(
        draw_functions([load_model("toolbox-harvested")["six"]])
    )


@pytest.mark.slow
def test_ternary_population_is_a_list_of_the_top_classifiers():
    assert draw_population(load_model("xcs"), 3).count("=>") == 3


@pytest.mark.slow
def test_dgp_population_has_a_cluster_per_network():
    graph = draw_population(load_model("dgp"), 2)
    assert len(list_cluster_labels(graph)) == 2
    assert len(re.findall(r"match_\d+ \[.*peripheries=2\]", graph)) == 2


def test_label_escapes_special_characters():
    assert r'rule0 [label="\"a\" \\ &amp; b", shape=box]' in draw_list(['"a" \\ &\nb'])


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
def test_graphviz_renders_a_very_long_label():
    graph = draw_list(['a "b" ' * 4000, "c" * 20_000])
    result = subprocess.run(["dot", "-Tsvg"], input=graph, capture_output=True, text=True)
    assert result.returncode == 0
    assert result.stderr == ""
    assert result.stdout.count("c" * 100) == 200
