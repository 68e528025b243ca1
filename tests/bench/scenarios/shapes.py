"""every command and console action, on awkward tables and on ten times their rows"""

import shutil
from collections.abc import Generator
from contextlib import closing

from tests.bench.bench import Bench
from tests.bench.command_tour import CommandTour
from tests.bench.console_tour import ConsoleTour
from tests.bench.measure import Sample
from tests.bench.shaped_tables import SHAPES, ShapedTable
from tests.support.project import Project

FACTOR = 10
SLOWEST_SHOWN = 12
FEWEST_ROWS = 600  # more than the console fetches at first


def tour(bench: Bench, shape: str, rows: int) -> Generator[None, None, dict[str, Sample]]:
    """Each action changes what the next one finds, so all are timed once, whatever --rounds is."""
    with (
        closing(ShapedTable(bench.server, shape, rows)) as table,
        closing(Project(bench.empty_folder(f"granary{rows}"))) as project,
    ):
        commands = CommandTour(project, table)
        yield
        yield from commands.load_first_day()
        yield from commands.load_next_day()
        yield from commands.compare()
        yield from commands.read()
        console = ConsoleTour(project, table)
        yield
        commands.cancel()
        commands.publish()
        commands.start_other_projects()
        commands.learn()
        commands.clear_away()
    shutil.rmtree(project.root)
    return commands.samples | console.samples


def in_turns(*tours: Generator[None, None, dict[str, Sample]]) -> list[dict[str, Sample]]:
    """So that a slow minute hits all of them. They have as many steps each."""
    results: list[dict[str, Sample]] = []
    while not results:
        for each in tours:
            try:
                next(each)
            except StopIteration as end:
                results.append(end.value)
    return results


def run(bench: Bench) -> None:
    for shape in bench.shapes or SHAPES:
        rows = max(round(SHAPES[shape].rows * bench.scale / FACTOR), FEWEST_ROWS)
        small, large = in_turns(tour(bench, shape, rows), tour(bench, shape, rows * FACTOR))
        bench.report.growth(
            f"{SHAPES[shape].title}: {rows:,} and {rows * FACTOR:,} rows",
            {name: (small[name], large[name]) for name in small},
            FACTOR,
            most_lines=len(small) if bench.shapes else SLOWEST_SHOWN,
        )
