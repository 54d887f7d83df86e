"""Other tools read the networks that we write."""

import json
import subprocess
from xml.etree import ElementTree

import networkx
import pyagrum
import pytest
from conftest import ODD_NAMES, call, rows_of
from pgmpy.inference import VariableElimination
from pgmpy.readwrite import BIFReader


@pytest.fixture(params=["alarm", "odd"])
def results(request):
    return request.getfixturevalue(request.param)


def likely_links(results):
    edges = rows_of((results / "edges.csv").read_text())
    return {frozenset((edge["from"], edge["to"])) for edge in edges if float(edge["adjacency"]) > 0.5}


def test_pgmpy_and_pyagrum_give_our_marginals(results, tmp_path):
    stored = json.loads((results / "networks.json").read_text())
    (tmp_path / "networks.json").write_text(json.dumps({**stored, "networks": [stored["best"]]}))
    (tmp_path / "summary.json").write_bytes((results / "summary.json").read_bytes())
    by_pgmpy = VariableElimination(BIFReader(results / "model.bif").get_model())
    by_pyagrum = pyagrum.LazyPropagation(pyagrum.loadBN(str(results / "model.bif")))
    words = {(row["variable"], row["level"]): row for row in rows_of((results / "model.names.csv").read_text())}
    for name in (variable["name"] for variable in stored["variables"]):
        for ours in rows_of(call("query", tmp_path, "--target", name)):
            word, level = (words[name, ours["level"]][key] for key in ("bif_variable", "bif_level"))
            marginal = by_pgmpy.query([word], show_progress=False)
            theirs = [
                marginal.values[marginal.state_names[word].index(level)],
                by_pyagrum.posterior(word)[{word: level}],
            ]
            assert theirs == pytest.approx([float(ours["probability"])] * 2, abs=1e-5)


def test_networkx_reads_an_acyclic_consensus(results):
    graph = networkx.read_graphml(results / "consensus.graphml")
    assert list(graph) == [column["name"] for column in json.loads((results / "summary.json").read_text())["columns"]]
    assert networkx.is_directed_acyclic_graph(graph)
    assert set(map(frozenset, graph.edges)) == likely_links(results)


def test_graphviz_draws_every_name_as_it_is(odd):
    drawn = subprocess.run(["dot", "-Tsvg", odd / "consensus.dot"], check=True, capture_output=True)
    picture = ElementTree.fromstring(drawn.stdout)
    assert sorted(text.text for text in picture.iterfind(".//{*}text")) == sorted(ODD_NAMES)
    assert len(picture.findall(".//{*}g[@class='edge']")) == len(likely_links(odd)) == len(ODD_NAMES) - 1
