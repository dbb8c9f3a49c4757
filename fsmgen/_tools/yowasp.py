"""YoWASP's tools are WebAssembly, compiled on first use and run in a sandbox."""

from __future__ import annotations

import contextlib
import hashlib
import os
import shutil
import sys
from importlib import metadata
from pathlib import Path

from .._errors import ToolError
from .catalog import Package
from .process import execute

_warm: set[Path] = set()


def _module(package: Package) -> str:
    return package.distribution.replace("-", "_")


def _cache(package: Package) -> Path:
    import platformdirs

    default = platformdirs.user_cache_dir("YoWASP", appauthor=False)
    return Path(os.environ.get("YOWASP_CACHE_DIR", default), _module(package)).absolute()


def warm(tool: str, package: Package, command: tuple[str, ...]) -> None:
    """Compiles the tool once. YoWASP writes its cache with no lock, which crashes parallel runs."""
    assert package.wasm
    module, folder = _module(package), _cache(package) / package.wasm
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


def confined(package: Package, data: str) -> tuple[tuple[str, ...], dict[str, str]] | None:
    """A command and variables with which the tool sees only its folder and one of its data files.

    nextpnr-ice40 reads every chip database that it can see, which is half the time of a small run.
    None if this cannot be arranged; the usual command gives the same result.
    """
    distribution = metadata.distribution(package.distribution)
    share = _cache(package) / f"fsmgen-share-{distribution.version}-{Path(data).stem}"
    if ":" in str(share):  # the separator in YOWASP_MOUNT
        return None
    if not (share / data).exists():
        source = str(distribution.locate_file(f"{_module(package)}/share/{data}"))
        draft = share / f"{os.urandom(8).hex()}.tmp"
        try:
            (share / data).parent.mkdir(parents=True, exist_ok=True)
            try:
                os.link(source, draft)  # the sandbox does not follow a symbolic link
            except OSError:
                shutil.copyfile(source, draft)
            draft.replace(share / data)
        except OSError:
            return None
        finally:
            with contextlib.suppress(OSError):
                draft.unlink()
    code = (
        "import sys, yowasp_runtime; "
        f"sys.exit(yowasp_runtime.run_wasm({_module(package)!r}, {package.wasm!r}, argv=sys.argv))"
    )
    return (sys.executable, "-P", "-c", code), {"YOWASP_MOUNT": f"/=.:/share={share}"}


def visible(argument: str, cwd: Path) -> str:
    """The sandbox has a /tmp of its own, but reaches the real one by a relative path."""
    return os.path.relpath(argument, cwd.resolve()) if argument.startswith("/tmp/") else argument
