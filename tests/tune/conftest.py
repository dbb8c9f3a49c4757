import pytest


@pytest.fixture(scope="session")
def tune_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(autouse=True)
def cache(tune_cache, monkeypatch):
    """Tests share measurements with one another, but never with an earlier run."""
    monkeypatch.setenv("FSMGEN_CACHE", str(tune_cache))
