"""Every command, timed over two days in the life of a project."""

import json
import sys
from collections.abc import Iterator
from datetime import timedelta

from tests.bench.bench import expect
from tests.bench.measure import Sample, measure, measure_lines
from tests.bench.shaped_tables import LAST_DAY, ShapedTable
from tests.support import stand_ins
from tests.support.project import Project

DIFFERS = 3
LIVE_ROWS = {
    "full": "true",
    "snapshot": "dt = (select max(dt) from ods.snapshot)",
    "daily": "true",
    "append": "true",
    "merge": "_deleted_on is null",
    "history": "end_date = '9999-12-31'",
}
LISTINGS = ("status", "tables", "partitions ods.daily", "sources", "runs", "logs", "rejects", "ddl")
PEEKS = ("preview ods.daily", "preview src.t", "columns ods.daily", "profile ods.daily")


def pipeline(table: ShapedTable) -> str:
    by_day = "partition: {by: day, grain: day}"
    key = "" if table.shape.key else ", key: [n]"
    return f"""
        tables:
          ods.full: {{from: src.t, checks: [{{not_null: amount}}, {{unique: n}}]}}
          ods.snapshot: {{from: src.t, load: snapshot}}
          ods.daily: {{from: src.t, load: daily, time: day, {by_day}}}
          ods.append: {{from: src.t, load: append, cursor: n}}
          ods.merge: {{from: src.t, load: merge{key}}}
          ods.history: {{from: src.t, load: history{key}}}
          dws.model: {{sql: "select day, sum(amount) amount from ods.daily group by day"}}
    """


def datax_job(jdbc: str, user: str) -> str:
    columns = {"n": "bigint", "amount": "int", "note": "string"}
    connection = {"jdbcUrl": [jdbc], "table": ["t"]}
    reader = {"username": user, "password": "", "column": list(columns), "connection": [connection]}
    writer = {
        "path": "/warehouse/ods.db/t",
        "fileName": "t",
        "fileType": "orc",
        "writeMode": "truncate",
        "column": [{"name": name, "type": kind} for name, kind in columns.items()],
    }
    content = {
        "reader": {"name": "mysqlreader", "parameter": reader},
        "writer": {"name": "hdfswriter", "parameter": writer},
    }
    return json.dumps({"job": {"content": [content]}})


class CommandTour:
    """Its longer parts yield now and then, to let another tour take a turn."""

    def __init__(self, project: Project, table: ShapedTable) -> None:
        self.samples: dict[str, Sample] = {}
        self._project = project
        self._table = table
        project.add_source("src", table.database)
        project.pipeline(pipeline(table))

    def load_first_day(self) -> Iterator[None]:
        self._begin_day(1)
        self._time("check", "check")
        self._time("dry run", "run", "--dry-run")
        yield from self._run_each("first")
        self._time("rerun of all", "run")
        yield

    def load_next_day(self) -> Iterator[None]:
        self._begin_day(2)
        self._table.add_next_day()
        yield from self._run_each("next")
        days = ("--from", self._table.first_day, "--to", LAST_DAY)
        self._time("backfill", "backfill", "ods.daily", *days)

    def compare(self) -> Iterator[None]:
        self._time("diff, equal", "diff", "ods.daily")
        self._time("diff --counts", "diff", "ods.daily", "--counts")
        yield
        edited = self._table.edit()
        found = self._time("diff, 1% edited", "diff", "ods.daily", "--format=tsv", status=DIFFERS)
        lines = edited if self._table.shape.key else 2 * edited
        expect("the number of differences", found.count("\n") - 1, lines)
        yield
        self._time("diff --repair", "diff", "ods.daily", "--repair")
        self._check("daily")
        yield
        self._time("diff --run", "diff", "ods.daily", "--run", self._last_run(), status=DIFFERS)
        yield
        self._time("undo", "undo", self._last_run())
        for kind in ("merge", "history"):
            self._time(f"run {kind}, 1% edited", "run", f"ods.{kind}", "--reload")
            self._check(kind)
            yield
        dates = f"{LAST_DAY},{LAST_DAY + timedelta(days=1)}"
        self._time("diff --snapshots", "diff", "ods.history", "--snapshots", dates, status=DIFFERS)

    def read(self) -> Iterator[None]:
        for command in (*LISTINGS, *PEEKS, "profile src.t", "verify"):
            self._time(command, *command.split())
        self._time("query, grouped", "query", "select day, sum(amount) from ods.daily group by 1")
        yield
        for form, other_lines in (("csv", 1), ("json", 2)):
            query = self._project.command("query", "from ods.daily", "--format", form)
            sample = measure_lines(*query, env=self._project.env)
            expect(
                f"the lines of {form}", int(sample.output) - other_lines, self._table.totals()[0]
            )
            self.samples[f"query, all as {form}"] = sample
        yield
        for form in ("parquet", "hive"):
            folder = self._project.root / f"export-{form}"
            self._time(f"export as {form}", "export", "ods.daily", "--as", form, "-o", folder)

    def cancel(self) -> None:
        with self._table.held():
            run = int(self._project.run("ods.full", "--detach").stdout)
            self._table.wait_for_reader()
            self._time("cancel", "cancel", run)

    def publish(self) -> None:
        """To a local folder, through stand-ins for Hadoop's programs."""
        site = self._project.root / "site"
        site.mkdir()
        program = [sys.executable, "-S", stand_ins.__file__, str(site)]
        programs = {"fs": [*program, "hadoop"], "metastore": [*program, "beeline"]}
        self._project.configure(hadoop={"location": f"file://{site}/hdfs/"} | programs)
        self._time("publish", "publish", "ods.daily")

    def start_other_projects(self) -> None:
        database = self._table.database
        jdbc = f"jdbc:mysql://127.0.0.1:{database.server.port}/{database.name}"
        login = ("--connect", jdbc, "--username", database.user)
        job = self._project.write("job.json", datax_job(jdbc, database.user))
        for name, *words in (
            ("init", "--from", database.url),
            ("import", "datax", job),
            ("datax", job),
            ("sqoop", "import", *login, "--table", "t", "--hive-import", "--hive-table", "ods.t"),
        ):
            other = Project(self._project.root / "others" / name)
            if name != "init":
                other.configure()
            self.samples[name] = measure(*other.command(name, *words))
            if name in ("datax", "sqoop"):
                totals = other.query("select count(*), sum(amount) from ods.t")
                expect(f"the total that {name} loaded", totals, [self._table.totals()])

    def learn(self) -> None:
        self._time("help", "help")
        self._time("completion", "completion", "bash")
        self._time("demo", "demo", self._project.root / "others/demo")

    def clear_away(self) -> None:
        self._time("reset", "reset", "ods.daily")
        self._time("drop", "drop", "ods.merge")
        self._time("gc", "gc", "--older-than", "0")

    def _begin_day(self, number: int) -> None:
        self._project.env["GRANARY_NOW"] = f"{LAST_DAY + timedelta(days=number)} 02:00:00"

    def _time(self, name: str, *words: object, status: int = 0) -> str:
        sample = measure(*self._project.command(*words), status=status, env=self._project.env)
        self.samples[name] = sample._replace(output="")
        return sample.output

    def _run_each(self, when: str) -> Iterator[None]:
        for kind in LIVE_ROWS:
            self._time(f"{when} run, {kind}", "run", f"ods.{kind}")
            self._check(kind)
            yield
        self._time(f"{when} run, model", "run", "dws.model")

    def _check(self, kind: str) -> None:
        sql = f"select count(*), sum(amount) from ods.{kind} where {LIVE_ROWS[kind]}"
        expect(f"the total of ods.{kind}", self._project.query(sql), [self._table.totals()])

    def _last_run(self) -> int:
        return int(self._project.listing("runs")[0]["run"])
