"""Installs each harness in a Python environment of its own, and runs it against the mock."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import mock_server
from harnesses import Harness, Run

CACHE = Path(os.environ.get("INFERLAKE_CONFORMANCE") or Path.home() / ".cache/inferlake/conformance").resolve()
UV = "uv==0.13.15"
# The oldest that inference-perf supports.
PYTHON = "3.12"
# Pins the dependencies too. Move it on with the releases.
RELEASED_BEFORE = "2026-12-27"
TIMEOUT_S = 600

# With PATH and HOME, this is all that a harness inherits: no proxy, token or tracing endpoint reaches it.
VARIABLES = {
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "DO_NOT_TRACK": "1",
    "VLLM_NO_USAGE_STATS": "1",
    "OTEL_SDK_DISABLED": "true",
    "ENABLE_UI": "false",
    "LANG": "C.UTF-8",
    "COLUMNS": "200",
}


class Failure(Exception):
    pass


def log(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def call(*command: str | Path) -> None:
    if subprocess.run(command).returncode:
        raise Failure(f"this failed: {shlex.join(map(str, command))}")


def ensure(folder: Path, wanted: str, install: Callable[[], None]) -> None:
    """The stamp is written last, so an install that was cut short is done again."""
    stamp = folder / ".installed"
    if not stamp.exists() or stamp.read_text() != wanted:
        log(f"installing {folder}")
        shutil.rmtree(folder, ignore_errors=True)
        install()
        stamp.write_text(wanted)


def uv(*arguments: str | Path) -> None:
    """It links the files of one cache into every environment, so that each package is on the disk once."""
    folder = CACHE / "uv"

    def install_uv() -> None:
        call(sys.executable, "-m", "venv", folder)
        call(folder / "bin/pip", "install", "--quiet", "--disable-pip-version-check", UV)

    ensure(folder, UV, install_uv)
    call(folder / "bin/uv", "--quiet", "--no-python-downloads", "--cache-dir", CACHE / "uv-cache", *arguments)


def install(harness: Harness) -> None:
    folder, release = CACHE / harness.name, f"{harness.name}{harness.extras}=={harness.version}"

    def install_harness() -> None:
        uv("venv", "--no-project", "--python", PYTHON, folder)
        pip: list[str | Path] = ["pip", "install", "--python", folder, "--exclude-newer", RELEASED_BEFORE]
        if harness.never_install:
            (folder / "excluded.txt").write_text("\n".join(harness.never_install))
            pip += ["--excludes", folder / "excluded.txt"]
        if harness.with_dependencies:
            uv(*pip, release, *harness.also_install)
        else:
            uv(*pip, "--no-deps", release)
            uv(*pip, *harness.also_install)

    wanted = (PYTHON, RELEASED_BEFORE, release, harness.also_install, harness.never_install, harness.with_dependencies)
    ensure(folder, repr(wanted), install_harness)


def prepare(work: Path) -> None:
    """Makes the folder that is a harness's working directory and its home."""
    shutil.rmtree(work, ignore_errors=True)
    mock_server.write_tokenizer(work / mock_server.MODEL)
    (work / "words.txt").write_text(" ".join(mock_server.WORDS))
    # Offline, AIPerf looks for a tokenizer in the hub's cache alone.
    cached, revision = work / ".cache/huggingface/hub" / f"models--{mock_server.MODEL.replace('/', '--')}", "0" * 40
    mock_server.write_tokenizer(cached / "snapshots" / revision)
    (cached / "refs").mkdir()
    (cached / "refs/main").write_text(revision)


def execute(harness: Harness, run: Run, url: str, work: Path) -> None:
    """Leaves the run's files in `in/NAME`, and what it printed in `console.txt` there."""
    out = f"in/{run.name}"
    (work / out).mkdir(parents=True)
    console = work / out / "console.txt"
    with console.open("w") as printed:
        process = subprocess.Popen(
            shlex.split(f"{harness.command} {run.arguments}".replace("URL", url).replace("OUT", out)),
            cwd=work,
            env={**VARIABLES, "PATH": f"{CACHE / harness.name / 'bin'}:{os.defpath}", "HOME": str(work)},
            stdin=subprocess.DEVNULL,
            stdout=printed,
            stderr=printed,
            start_new_session=True,
        )
    try:
        if status := process.wait(TIMEOUT_S):
            raise Failure(f"it ended with status {status}; see {console}")
    except subprocess.TimeoutExpired:
        raise Failure(f"it did not end within {TIMEOUT_S} s; see {console}") from None
    finally:
        # The group holds only the harness and its workers.
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
