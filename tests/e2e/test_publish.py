"""`publish`, `export` and `ddl`, against stand-ins for the site's programs."""

import csv
import gzip
import io
import json
import signal
import subprocess
from pathlib import Path

import pytest

from tests.e2e.hadoop_site import Site, read_parquet
from tests.e2e.layers import last_run, run_day
from tests.support.project import wait_until

ORDERS = "tables: {ods.t: {from: src.t, load: merge, deletes: drop, partition: {by: at}}}"
FIRST, SECOND = "dt = '2023-01-01'", "dt = '2023-01-02'"
UNDATED = "dt = '__HIVE_DEFAULT_PARTITION__'"


@pytest.fixture
def site(project, sqlite, tmp_path):
    sqlite.execute("""
        create table t (id int primary key, note text, at datetime);
        insert into t values (1, 'a', '2023-01-01 10:00:00.5'), (2, 'b', '2023-01-02 11:00:00'),
                             (3, 'c', null)
    """)
    project.pipeline(ORDERS)
    return Site(project, tmp_path / "site")


BEFORE = {FIRST: [(1, "a")], SECOND: [(2, "b")], UNDATED: [(3, "c")]}
CHANGE = """
    update t set note = 'B' where id = 2; delete from t where id = 1;
    insert into t values (4, 'd', '2023-01-03 00:00:00')
"""
AFTER = {SECOND: [(2, "B")], "dt = '2023-01-03'": [(4, "d")], UNDATED: [(3, "c")]}


def test_only_what_changed_moves_in_few_starts(project, sqlite, site):
    project.pipeline("tables: {dim.all: {from: src.t, once: true}}", "more")
    run_day(project, 2)
    plan = project.listing("publish", "--dry-run")
    assert site.calls() == []
    assert project.listing("publish") == plan
    assert site.calls() == ["beeline", "-mkdir", "-put", "beeline"]
    assert site.rows("ods.t") == BEFORE
    assert site.rows("dim.all") == {"": [(1, "a"), (2, "b"), (3, "c")]}
    assert project.listing("publish") == site.calls() == []

    untouched = site.folders("ods.t")[UNDATED]
    sqlite.execute(CHANGE)
    run_day(project, 3)
    [sent] = project.listing("publish")
    assert (sent["partitions_sent"], sent["partitions_dropped"], sent["rows_sent"]) == (2, 1, 2)
    assert site.calls() == ["-put", "beeline"]
    assert site.rows("ods.t") == AFTER
    assert site.folders("ods.t")[UNDATED] == untouched


def test_replaced_copies_linger_and_serve_an_undo(project, sqlite, site):
    run_day(project, 2)
    project.granary("publish")
    sqlite.execute(CHANGE)
    run_day(project, 3)
    project.granary("publish")
    project.granary("undo", last_run(project))
    site.calls()
    project.granary("publish")
    assert site.calls() == ["beeline"]
    assert site.rows("ods.t") == BEFORE
    assert len(site.stray_files()) == 2
    project.granary("publish", env={"GRANARY_NOW": "2099-01-01 00:00:00"})
    assert site.calls() == ["-rm"]
    assert site.stray_files() == []
    assert site.rows("ods.t") == BEFORE


@pytest.mark.parametrize("fault", ["-put 1", "beeline 0", "beeline 1", "beeline 2"])
@pytest.mark.parametrize("then", ["again", "undo"])
def test_interruption_shows_no_half_partition_and_resumes(project, sqlite, site, fault, then):
    run_day(project, 2)
    project.granary("publish")
    sqlite.execute(CHANGE)
    run_day(project, 3)
    site.fail(fault)
    assert "the connection was lost" in project.granary("publish", status=1).stderr
    for partition, rows in site.rows("ods.t").items():
        assert rows in (BEFORE.get(partition), AFTER.get(partition))
    if then == "undo":
        project.granary("undo", last_run(project))
    site.calls()
    project.granary("publish")
    assert ("-put" in site.calls()) == (then == "again" and fault == "-put 1")
    project.granary("publish", env={"GRANARY_NOW": "2099-01-01 00:00:00"})
    assert site.rows("ods.t") == (AFTER if then == "again" else BEFORE)
    assert site.stray_files() == []


@pytest.mark.parametrize("statements", [1, 2, 3, 4])
def test_new_column_redefines_the_table_and_sends_no_old_rows(project, sqlite, site, statements):
    run_day(project, 2)
    project.granary("publish")
    first = site.folders("ods.t")[FIRST]
    sqlite.execute("alter table t add extra int; update t set extra = 7 where id = 2")
    run_day(project, 3)
    site.fail(f"beeline {statements}")
    project.granary("publish", status=1)
    assert "ods.t" not in site.tables or site.rows("ods.t") == BEFORE
    project.granary("publish")
    assert list(site.tables) == ["ods.t"]
    assert "extra" in site.tables["ods.t"]["ddl"]
    assert site.folders("ods.t")[FIRST] == first
    assert read_parquet(project, f"{site.folders('ods.t')[SECOND]}/*", "extra") == [(7,)]


def test_the_sites_own_table_is_never_touched(project, site):
    theirs = {"ddl": "", "location": f"file:{site.location}/ods/t", "partitions": {}}
    (site.folder / "metastore.json").write_text(json.dumps({"ods.t": theirs}))
    project.pipeline("tables: {dim.all: {from: src.t}}", "more")
    run_day(project, 2)
    assert "ods.t that granary did not make" in project.granary("publish", status=1).stderr
    assert sorted(site.tables) == ["dim.all", "ods.t"]
    site.configure(database_prefix="new_")
    project.granary("publish")
    assert sorted(site.tables) == ["new_dim.all", "new_ods.t", "ods.t"]
    assert site.tables["ods.t"] == theirs
    assert site.rows("new_ods.t") == BEFORE


def test_automatic_publishing_follows_runs_resets_and_drops(project, sqlite, site):
    site.configure(automatic=True)
    run_day(project, 2, "--dry-run")
    assert site.calls() == []
    run_day(project, 2)
    assert site.rows("ods.t") == BEFORE
    assert "published (create): 3 partitions sent" in project.granary("logs").stdout
    project.granary("reset", "ods.t")
    assert site.rows("ods.t") == {}
    project.granary("drop", "ods.t")
    assert site.tables == {}


def test_failed_automatic_publishing_fails_the_run_and_keeps_the_commit(project, site):
    site.configure(automatic=True, fs="false")
    assert "Hadoop is behind" in run_day(project, 2, status=1).stderr
    assert project.query("select count(*) from ods.t") == [(3,)]
    site.configure(automatic=True)
    run_day(project, 2)
    assert site.rows("ods.t") == BEFORE


def test_one_publisher_at_a_time_and_a_signal_stops_its_program(project, site):
    run_day(project, 2)
    site.fail("-put 0 hang")
    job = project.start("publish")
    pid = wait_until(site.hanging)
    project.granary("publish", status=75)
    assert job.kill(signal.SIGINT).returncode == 1
    assert not Path(f"/proc/{pid}").exists()


def test_withheld_table_is_withdrawn_and_full_restores_what_was_lost(project, site):
    run_day(project, 2)
    project.granary("publish")
    subprocess.run(["rm", "-r", site.location], check=True)
    project.granary("publish", "--full")
    assert site.rows("ods.t") == BEFORE
    project.pipeline(ORDERS.replace("load:", "publish: false, load:"))
    assert project.listing("publish")[0]["action"] == "withdraw"
    assert site.tables == {}


@pytest.mark.parametrize(
    ("reader", "declared", "stored"),
    [
        ("hive", "at STRING", "VARCHAR"),
        ("hive4", "at TIMESTAMP", "TIMESTAMP"),
        ("spark", "at TIMESTAMP_NTZ", "TIMESTAMP"),
    ],
)
def test_timestamps_take_a_form_that_the_reader_reads(project, site, reader, declared, stored):
    site.configure(reader=reader)
    run_day(project, 2)
    project.granary("publish")
    assert f"{declared}\n" in site.tables["ods.t"]["ddl"]
    assert site.rows("ods.t", 'typeof("at"), "at"')[FIRST] == [(stored, "2023-01-01 10:00:00.5")]


AWKWARD = ["tab\there", "two\nlines\r", "back\\slash\\", "\\N", "null", "", None, 'q",|\x01', "東"]


@pytest.fixture
def awkward(project, sqlite):
    sqlite.execute("create table w (id int primary key, note text)")
    sqlite.insert("w", enumerate(AWKWARD))
    project.pipeline("tables: {ods.w: {from: src.w}}")
    project.run()


def unpacked(file):
    if file.suffix == ".lzo":
        return subprocess.check_output(["lzop", "-dc", file]).decode()
    return (gzip.decompress if file.suffix == ".gz" else bytes)(file.read_bytes()).decode()


@pytest.mark.parametrize(("codec", "ending"), [("none", ".txt"), ("gzip", ".gz"), ("lzop", ".lzo")])
def test_hive_text_escapes_what_would_split_a_row(project, awkward, tmp_path, codec, ending):
    style = ("--as", "hive", "--delimiter", "\\t", "--null-marker", "null", "--compression", codec)
    project.granary("export", "-o", tmp_path / "out", *style)
    [file] = (tmp_path / "out/ods/w").iterdir()
    assert file.suffix == ending
    assert sorted(unpacked(file).split("\n")[:-1]) == [
        "0\ttab\\\there",
        "1\ttwo\\nlines\\r",
        "2\tback\\\\slash\\\\",
        "3\t\\\\N",
        "4\tn\\ull",
        "5\t",
        "6\tnull",
        '7\tq",|\x01',
        "8\t東",
    ]
    assert ("Lzo" in (tmp_path / "out/ods/w.sql").read_text()) == (codec == "lzop")


def test_hive_text_escapes_a_delimiter_that_numbers_and_dates_hold(project, tmp_path):
    values = "-1 n, date '2023-01-02' d, null::int absent, chr(0) || '-' nul, 'NA' marker"
    project.pipeline(f'tables: {{ods.w: {{sql: "select {values}"}}}}')
    project.run()
    style = ("--as", "hive", "--delimiter=-", "--null-marker", "NA")
    project.granary("export", "-o", tmp_path / "out", *style)
    [file] = (tmp_path / "out/ods/w").iterdir()
    assert unpacked(file) == "\\-1-2023\\-01\\-02-NA-\0\\--\\NA\n"


def test_exported_csv_reads_back_and_nothing_is_overwritten(project, awkward, tmp_path):
    export = ("export", "ods.w", "-o", tmp_path / "out", "--as", "csv")
    project.granary(*export, "--dry-run")
    assert not (tmp_path / "out").exists()
    project.granary(*export)
    text = unpacked(tmp_path / "out/ods/w/part-00000.csv")
    rows = {int(row["id"]): row["note"] for row in csv.DictReader(io.StringIO(text, newline=""))}
    assert rows == {number: note or "" for number, note in enumerate(AWKWARD)}
    assert '\n5,""\n' in text and "\n6,\n" in text
    assert "is already there" in project.granary(*export, status=1).stderr
    assert [each.name for each in (tmp_path / "out").iterdir()] == ["ods"]


def test_an_unquoted_null_is_a_marker(project, awkward, tmp_path):
    project.pipeline("tables: {ods.w: {from: src.w, publish: {format: csv, null_marker: NULL}}}")
    project.granary("export", "-o", tmp_path / "out")
    assert "\n6,NULL\n" in unpacked(tmp_path / "out/ods/w/part-00000.csv")


def test_export_takes_the_partitions_of_a_range(project, site, tmp_path):
    run_day(project, 2)
    project.granary("export", "-o", tmp_path / "out", "--from", "2023-01-02")
    assert read_parquet(project, tmp_path / "out/ods/t/*/*", "id") == [(2,)]
    inside = project.granary("export", "-o", project.warehouse / "x/y", status=2)
    assert "is in the warehouse" in inside.stderr


def test_csv_that_hive_would_misread_is_refused(project, sqlite, site):
    sqlite.execute("update t set note = 'a' || char(10) where id = 2")
    project.pipeline(ORDERS.replace("load:", "publish: csv, load:"))
    run_day(project, 2)
    assert "column note holds a line break" in project.granary("publish", status=1).stderr
    assert site.tables == {}


def test_ddl_has_comments_and_partitions_and_keeps_text_as_text(project, mysql):
    mysql.execute("""
        create table t (`select` bigint unsigned comment 'it''s; ${x} 金额', at datetime);
        insert into t values (1, '2023-01-05')
    """)
    project.pipeline("""
        tables:
          ods.t: {from: src.t, comment: Orders, partition: {by: at, grain: year/month}}
    """)
    assert "has not been loaded" in project.granary("ddl", "ods.t", status=1).stderr
    project.run()
    result = project.granary("ddl", "--location", "hdfs://namenode/dw/")
    for part in (
        "`select` DECIMAL(20,0) COMMENT 'it\\047s\\073 \\044{x} 金额'",
        "COMMENT 'Orders'\nPARTITIONED BY (`year` INT, `month` INT)\nSTORED AS PARQUET",
        "(`year` = '2023', `month` = '1') LOCATION 'hdfs://namenode/dw/ods/t/year=2023/month=01'",
    ):
        assert part in result.stdout
    assert "--for spark" in result.stderr


@pytest.mark.parametrize(
    ("hadoop", "keys", "complaint"),
    [
        ({"location": "/dw"}, "", "is not a URL"),
        ({"location": "file:///dw/*"}, "", "a wildcard"),
        ({"location": "s3a://key:hunter2@bucket/dw"}, "", "holds a secret"),
        ({"metastore": "beeline -p hunter2"}, "", "could read that password"),
        ({"automatic": True}, "", "needs a `location`"),
        ({}, "engine: spark", "only build a table from other warehouse tables"),
        ({}, "publish: avro", "is not one of parquet, hive, csv, orc"),
        ({}, "publish: {compression: gzip}", "parquet takes no compression"),
        ({}, "publish: {format: hive, delimiter: '||'}", "one ASCII character"),
        ({}, "", "nowhere to publish to"),
    ],
)
def test_wrong_settings_are_named(project, sqlite, hadoop, keys, complaint):
    project.configure(hadoop=hadoop)
    project.pipeline(f"tables: {{ods.t: {{from: src.t, {keys}}}}}")
    errors = project.granary("publish", status=2).stderr
    assert complaint in errors and "hunter2" not in errors


def on_spark(project, tmp_path, script):
    program = tmp_path / "spark-sql"
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    run_day(project, 2)
    project.configure(hadoop={"spark": str(program)}, engine="spark")
    project.pipeline("tables: {dw.n: {sql: select count(*) n from ods.t}}", "more")


def test_planning_starts_no_spark_and_its_failure_is_the_tables(project, site, tmp_path):
    on_spark(project, tmp_path, "echo '[NO_LUCK] Too bad. SQLSTATE: 1\n\tat a.frame' >&2; exit 1")
    project.granary("check")
    run_day(project, 2, "--dry-run")
    assert "spark-sql: [NO_LUCK] Too bad" in run_day(project, 2, status=1).stderr
    assert project.files("dw.n") == []


def test_spark_that_wrote_elsewhere_is_not_taken_for_no_rows(project, site, tmp_path):
    on_spark(project, tmp_path, "exit 0")
    assert "hadoop.scratch" in run_day(project, 2, status=1).stderr


def test_cancel_stops_spark(project, site, tmp_path):
    started = tmp_path / "pid"
    on_spark(project, tmp_path, f"echo $$ >{started}; exec sleep 100")
    job = project.start("run", "dw.n")
    pid = wait_until(lambda: started.exists() and started.read_text().strip())
    project.granary("cancel", last_run(project))
    job.wait(1)
    assert not Path(f"/proc/{pid}").exists()
