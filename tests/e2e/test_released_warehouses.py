"""A warehouse that a released granary wrote opens whole, and goes on as one of this granary's does.

To add a format's sample, with GRANARY set to the release that wrote it:
python3 -m tests.e2e.test_released_warehouses tests/e2e/released/format-N.tar.gz
"""

import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from tests.e2e.layers import day, last_run, night_after
from tests.support.project import Project

SAMPLES = sorted(Path(__file__).with_name("released").iterdir())
DAYS_IN_A_SAMPLE = 3
TABLES = {
    "ods.full": "from: src.t, mask: {note: 'null'}",
    "ods.snapshot": "from: src.t, load: snapshot, keep: 3d",
    "ods.daily": "from: src.t, load: daily, time: sold, partition: {by: sold, grain: month}",
    "ods.append": "from: src.t, load: append, cursor: id",
    "ods.merge": "from: src.t, load: merge, cursor: edited",
    "ods.dated": "files: 'in/${date}.csv', load: daily, types: {id: int}",
    "ods.lines": "files: 'in/*.csv', load: append",
    "ods.keyed": "files: 'in/${date}.csv', load: merge, key: [id]",
    "dwd.history": "from: ods.snapshot, load: history, key: [id], surrogate_key: sk",
    "dwd.fact": "from: ods.daily, load: append, key: [id], cursor: id",
    "dws.sums": "sql: \"select sum(price) s from ods.daily where sold = '${date}'\", load: daily",
}


def set_up(project: Project) -> None:
    project.configure(sources={"src": {"url": "sqlite:src.db"}})
    project.pipeline("tables:\n" + "".join(f"  {t}: {{{keys}}}\n" for t, keys in TABLES.items()))


def play(project: Project, number: int) -> None:
    """A day brings ten rows, edits one and deletes one."""
    today = day(number)
    with closing(sqlite3.connect(project.root / "src.db")) as source, source:
        source.execute("""create table if not exists t (id integer primary key, sold date,
                          edited datetime, price decimal(8, 2), note text)""")
        rows = [(number * 10 + i, today, f"{today} 12:00:00", i + 0.25, "東") for i in range(10)]
        source.executemany("insert into t values (?, ?, ?, ?, ?)", rows)
        source.execute("update t set note = ?, edited = ? where id = 19", (today, rows[0][2]))
        source.execute("delete from t where id = ?", (9 + number,))
    project.write(f"in/{today}.csv", f"id,word\n1,{today}\n{number + 1},new\n")
    project.run(env=night_after(number))


def contents(project: Project) -> list[tuple[str, str]]:
    rows = " union all ".join(f"select '{name}', to_json(t)::text from {name} t" for name in TABLES)
    return sorted(project.query(rows))


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)
def test_it_opens_whole_goes_on_and_can_be_taken_back(project, tmp_path, sample):
    subprocess.run(["tar", "--no-same-owner", "-xf", sample, "-C", project.root], check=True)
    with closing(Project(tmp_path / "fresh")) as fresh:
        set_up(fresh)
        for number in range(1, DAYS_IN_A_SAMPLE):
            play(fresh, number)
        before_last_run = contents(fresh)
        play(fresh, DAYS_IN_A_SAMPLE)
        project.granary("verify")
        assert contents(project) == contents(fresh)
        assert {table for table, _ in before_last_run} == set(TABLES)

        project.granary("undo", last_run(project), env=night_after(DAYS_IN_A_SAMPLE))
        assert contents(project) == before_last_run
        project.run(env=night_after(DAYS_IN_A_SAMPLE))
        for each in project, fresh:
            play(each, DAYS_IN_A_SAMPLE + 1)
        project.granary("verify")
        assert contents(project) == contents(fresh)


def write_sample(path: str) -> None:
    with tempfile.TemporaryDirectory() as folder, closing(Project(Path(folder))) as project:
        set_up(project)
        for number in range(1, DAYS_IN_A_SAMPLE + 1):
            play(project, number)
        home = project.warehouse / ".granary"
        with closing(sqlite3.connect(home / "catalog.db")) as catalog:  # leave out the machine
            catalog.executescript(f"""
                update runs set started_by = '';
                update logs set message = replace(message, '{folder}/', '');
                vacuum""")
        anonymous = ["--owner=0", "--group=0", "--numeric-owner", "--exclude=backup"]
        subprocess.run(["tar", *anonymous, "-caf", path, "-C", folder, "."], check=True)


if __name__ == "__main__":
    write_sample(sys.argv[1])
