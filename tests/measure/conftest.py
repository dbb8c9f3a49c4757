import pytest

from fsmgen._measure import jobs
from tests.caching import cache as cache


@pytest.fixture
def empty_cache(cache, tmp_path, monkeypatch):
    monkeypatch.setenv("FSMGEN_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def tool_runs(monkeypatch):
    """The names of the tools that this process runs, in order."""
    runs, real = [], jobs.run

    def run(tool, *args, **options):
        runs.append(tool)
        return real(tool, *args, **options)

    monkeypatch.setattr(jobs, "run", run)
    return runs
