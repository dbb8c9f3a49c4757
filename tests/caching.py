"""A fixture for the conftest of each folder whose tests measure."""

import pytest


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    """Tests share results with one another, but never with an earlier run."""
    monkeypatch.setenv("FSMGEN_CACHE", str(tmp_path_factory.getbasetemp() / "cache"))
