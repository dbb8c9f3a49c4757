"""YoWASP's tools are WebAssembly, compiled on first use and run in a sandbox."""

from __future__ import annotations

import hashlib
import os
import sys
from importlib import metadata
from pathlib import Path

from .._errors import ToolError
from .catalog import Package
from .process import execute

_warm: set[Path] = set()


def warm(tool: str, package: Package, command: tuple[str, ...]) -> None:
    """Compiles the tool once. YoWASP writes its cache with no lock, which crashes parallel runs."""
    import platformdirs

    assert package.wasm
    module = package.distribution.replace("-", "_")
    default = platformdirs.user_cache_dir("YoWASP", appauthor=False)
    folder = Path(os.environ.get("YOWASP_CACHE_DIR", default), module, package.wasm)
    if folder in _warm:
        return
    distribution = metadata.distribution(package.distribution)
    stamp = folder / f"fsmgen-{distribution.version}-{metadata.version('wasmtime')}.ready"
    if not stamp.exists():
        from filelock import FileLock

        wasm = Path(str(distribution.locate_file(f"{module}/{package.wasm}")))
        compiled = folder / hashlib.sha1(wasm.read_bytes()).hexdigest()
        if not compiled.exists():
            wait = "a few minutes and 2 GB of memory" if tool == "yosys" else "up to a minute"
            print(
                f"First use of {tool}: compiling it for this computer, which takes {wait}. "
                "This happens once.",
                file=sys.stderr,
                flush=True,
            )
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with FileLock(folder / "fsmgen.lock"):
                if not stamp.exists():
                    status, output = execute([*command, "--version"], cwd=".")
                    # Some tools have no such flag, so only a crash counts as failure.
                    if not compiled.exists() or (status or 0) < 0 or "Traceback" in output:
                        cause = output.strip().rpartition("\n")[2] or "it may be out of memory"
                        raise ToolError(f"{tool} could not be compiled: {cause}")
                    stamp.touch()
        except OSError as error:
            raise ToolError(
                f"cannot keep the compiled {tool} in {folder}: {error.strerror}; "
                "set YOWASP_CACHE_DIR to a folder that you can write"
            ) from None
    _warm.add(folder)


def visible(argument: str, cwd: Path) -> str:
    """The sandbox has a /tmp of its own, but reaches the real one by a relative path."""
    return os.path.relpath(argument, cwd.resolve()) if argument.startswith("/tmp/") else argument
