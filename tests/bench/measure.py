"""Wall time, CPU time and peak memory of whole commands."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple


class Sample(NamedTuple):
    seconds: float
    peak_mb: float
    output: str = ""
    cpu_s: float = 0


def measure(*command: object, status: int = 0, env: dict[str, str] | None = None) -> Sample:
    """Run a command that must end with `status`. The memory is that of its largest process."""
    words = [str(word) for word in command]
    os.sync()  # or this command's fsync would pay for what the previous one left unwritten
    with tempfile.NamedTemporaryFile("r") as usage:
        # Through time(1), because a direct child starts with this interpreter's peak as its own.
        timed = ["/usr/bin/time", "--quiet", "--format=%M %U %S", f"--output={usage.name}", *words]
        start = time.perf_counter()
        done = subprocess.run(timed, capture_output=True, text=True, env=env)
        seconds = time.perf_counter() - start
        if done.returncode != status:
            sys.exit(f"exit {done.returncode} from {' '.join(words)}\n{done.stdout}{done.stderr}")
        peak_kb, user_s, system_s = map(float, usage.read().split())
        return Sample(seconds, peak_kb / 1024, done.stdout, user_s + system_s)


def measure_lines(*command: object, env: dict[str, str]) -> Sample:
    """The same for a long output, of which only the number of lines is kept."""
    return measure("bash", "-o", "pipefail", "-c", '"$@" | wc -l', "-", *command, env=env)


def process_cpu_s(pid: int) -> float:
    """What a running process has used so far."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def best(samples: Iterable[Sample]) -> Sample:
    """The shortest time, since noise only adds to it, with the highest memory."""
    seconds, peaks, _, cpu_times = zip(*samples, strict=True)
    return Sample(min(seconds), max(peaks), cpu_s=min(cpu_times))
