"""Graphs that one process builds for the next."""

import numpy as np
import pytest

from afterlog.projections.embedding import hub
from afterlog.projections.embedding.encoder import Graph, built_once


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(hub, "derived_folder", lambda: tmp_path / "graphs")
    return tmp_path / "graphs"


def times(factor, builds):
    def build():
        builds.append(factor)
        graph = Graph()
        return graph.model({"rows": 1}, [graph.step("Mul", "rows", np.float32([factor]))])

    session = built_once("times", bytes([factor]), build)
    return session.run(None, {"rows": np.float32([[1]])})[0].item()


def test_a_graph_is_built_once_for_each_set_of_weights(folder):
    builds = []
    assert [times(factor, builds) for factor in (2, 3, 2, 3)] == [2, 3, 2, 3]
    assert builds == [2, 3]


def test_a_damaged_file_is_replaced(folder):
    builds = []
    times(2, builds)
    (file,) = folder.iterdir()
    file.write_bytes(file.read_bytes()[:20])
    assert [times(2, builds), times(2, builds), builds] == [2, 2, [2, 2]]


def test_it_works_where_nothing_can_be_written(folder):
    folder.write_text("a file in the folder's place")
    assert times(2, []) == 2
