"""The console's actions in tmux, each timed from its key to its finished screen."""

import re
import time
from contextlib import closing
from pathlib import Path

from tests.bench.measure import Sample, process_cpu_s
from tests.bench.shaped_tables import ShapedTable
from tests.console.terminal import Console
from tests.support.project import Project

ASKS = r"\[ No \]"
DONE = "│ done"
HOME = "┌ Sources"
# From the first screen: a name, the keys, and what shows that the work is over.
LOOKS = (
    ("columns", ["C"], "amount +INTEGER"),
    ("profile", ["p"], r"amount +INTEGER +\d"),
    ("details", ["o"], "state +current"),
    ("lineage", ["L"], "Read by"),
    ("rejects", ["x"], "No row was rejected"),
    ("calendar", ["m"], "Calendar"),
    ("runs", ["r"], r"\d+ done"),
    ("logs", ["l"], "Log of"),
    ("help", ["?"], "Up k +:up"),
    ("plan incremental", ["i"], f"{ASKS}|[Nn]othing"),
    ("plan full", ["f"], ASKS),
    ("sql", ["s", "from ods.daily order by note", "Enter"], "row 1/"),
)


class ConsoleTour:
    """Needs the project of a CommandTour, with ods.daily differing from its source."""

    def __init__(self, project: Project, table: ShapedTable) -> None:
        self.samples: dict[str, Sample] = {}
        started = time.perf_counter()
        with closing(Console(project, size=(160, 48))) as self._console:
            self._process = Path(f"/proc/{self._console.pid}")
            self._console.expect("src +online", "daily +daily")
            self._record("start", started, 0)
            self._console.enter(":ods.daily")
            self._look()
            self._change()
            self._interrupt(table)
            self._add()

    def _look(self) -> None:
        for name, keys, pattern in LOOKS:
            self._time(name, keys, pattern)
            self._go_home()
        self._time("rows", ["Enter"], "Rows of", "row 1/")
        self._time("last row", ["G"], r"row ([\d,]+)/\1\b")
        self._time("filter", ["/", "no such text", "Enter"], "Nothing matches")
        self._console.press("Escape")
        self._console.expect("row 500/500")
        self._time("more rows", ["+"], r"row 500/(?!500\b)")
        self._go_home()
        self._time("source's rows", ["Left", "Enter"], "Rows of src.t", "row 1/")
        self._go_home()
        self._console.enter(":ods.daily")
        self._time("count", ["c"], r"\d{4}-\d\d-\d\d +[\d,.kM]+ +[\d,.kM]+ +=")

    def _change(self) -> None:
        self._time("diff counts", ["d"], r"\(all\)")
        self._time("diff rows", ["g", "Enter"], r"\d added, ")
        self._time("plan repair", ["F"], ASKS)
        self._time("repair", ["y"], DONE)
        self._time("plan undo", ["u"], ASKS)
        self._time("undo", ["y"], r"│ undo \d", DONE)
        self._go_home()
        self._time("plan backfill", ["b", "Enter"], ASKS)
        self._time("backfill", ["y"], DONE)

    def _interrupt(self, table: ShapedTable) -> None:
        self._go_home()
        self._console.press("b", "Enter")
        self._console.expect(ASKS, without="Working")
        with table.held():
            self._console.press("y")
            self._console.expect("│ running")
            table.wait_for_reader()
            self._console.press("X")
            self._console.expect(ASKS)
            self._time("cancel", ["y"], "│ cancelled")
        self._time("plan resume", ["R"], ASKS)
        self._time("resume", ["y"], DONE)

    def _add(self) -> None:
        self._go_home()
        self._console.press("Left", "/")
        self._console.enter("numbers")
        self._time("plan add", ["a"], "from: src.numbers", ASKS)
        self._time("add", ["y"], "imported as")
        self._time("date", ["D", "2022-12-01", "Enter"], "date 2022-12-01")

    def _go_home(self) -> None:
        while HOME not in (before := self._console.screen()):
            self._console.press("q")
            self._console.expect(f"\\A(?!{re.escape(before)})")

    def _time(self, name: str, keys: list[str], *patterns: str) -> None:
        (self._process / "clear_refs").write_text("5")  # starts the peak afresh
        started, cpu_before_s = time.perf_counter(), process_cpu_s(self._console.pid)
        self._console.press(*keys)
        self._console.expect(*patterns, without="Working")
        self._record(name, started, cpu_before_s)

    def _record(self, name: str, started: float, cpu_before_s: float) -> None:
        seconds = time.perf_counter() - started
        peak_kb = int((self._process / "status").read_text().partition("VmHWM:")[2].split()[0])
        cpu_s = process_cpu_s(self._console.pid) - cpu_before_s
        self.samples[f"console: {name}"] = Sample(seconds, peak_kb / 1024, cpu_s=cpu_s)
