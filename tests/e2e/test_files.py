"""`files:` inputs: formats, deliveries, bad rows."""

import gzip
import json
import subprocess
from decimal import Decimal
from pathlib import Path

import pytest

from tests.support.project import Project, wait_until

DAY, NEXT_DAY = "2020-03-10", "2020-03-11"


def define(project: Project, **keys: object) -> None:
    project.pipeline(json.dumps({"tables": {"ods.t": keys}}))


def deliver(project: Project, name: str, content: str | bytes) -> Path:
    path = project.root / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def rows(project: Project, columns: str = "*") -> list[tuple[object, ...]]:
    return project.query(f"select {columns} from ods.t order by all")


def count(project: Project) -> object:
    return rows(project, "count(*)")[0][0]


def numbered_lines(first: int, last: int) -> str:
    return "".join(f"line {n}\n" for n in range(first, last + 1))


def packed(program: str, text: str) -> bytes:
    command = [program, "-c"]
    return subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout


def define_log(project: Project, **keys: object) -> None:
    define(project, **{"files": "in/${date}/*", "format": "lines", "load": "daily"} | keys)


PLAIN = 'id,name,price\n007,"Li, ""J""",19.90\n8,東西,\n'
PLAIN_ROWS = [("007", 'Li, "J"', Decimal("19.90")), ("8", "東西", None)]


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace("\n", "\r\n", 1).rstrip(),
        'sep=;\nid;name;price\n007;"Li, ""J""";19.90\n\n;;\n8;東西;\n  \n',
        "Prices,,\n,,\n" + PLAIN,
        "Prices of March\n\n" + PLAIN,
        PLAIN.replace("\n", ",,\n"),
        PLAIN.replace("\n8", "\nid,name,price\n8"),
        'id, name, price\n007, "Li, ""J""", 19.90\n8, 東西, \n',
        '"id","name","price"\n"007","Li, ""J""","19.90"\n"8","東西",""\n',
    ],
)
def test_csv_as_people_save_it(project, content):
    define(project, files="in/a.csv", types={"price": "decimal(10,2)"})
    deliver(project, "in/a.csv", content)
    project.run()
    assert rows(project, "id, name, price") == PLAIN_ROWS


def test_columns_go_by_name_and_text_stays_text(project):
    define(project, files="in/*.csv")
    deliver(project, "in/a.csv", "zip,amount\n00501,12345678901234567890.123456789\n")
    deliver(project, "in/b [1]'.csv", "Amount,note,ZIP\n1e5,2020-01-02,010\n")
    assert "in/a.csv has no column note" in project.run().stderr
    assert rows(project) == [
        ("00501", "12345678901234567890.123456789", None),
        ("010", "1e5", "2020-01-02"),
    ]


@pytest.mark.parametrize("delimiter", ["\x01", "\t", "|@|@|"])
def test_hive_text_has_no_quoting_and_its_own_null(project, delimiter):
    define(project, files="in", format="hive", fields=["a", "b", "c"], delimiter=delimiter)
    deliver(project, "in/000000_0", '"x,\\N,\n\\N,\\N,\\N\n'.replace(",", delimiter))
    project.run()
    assert rows(project) == [('"x', None, ""), (None, None, None)]


def test_another_null_marker(project):
    define(project, files="in/a.csv", null_marker="NULL")
    deliver(project, "in/a.csv", 'a,b,c\nNULL,"NULL",\n')
    project.run()
    assert rows(project) == [(None, "NULL", "")]


def test_decodes_before_splitting(project):
    define(project, files="in/a", format="hive", fields="id, name", delimiter="|", encoding="GBK")
    deliver(project, "in/a", bytes.fromhex("317c967ccef70a"))
    project.run()
    assert rows(project) == [("1", "東西")]
    deliver(project, "in/a", b"1|a\n2|\xff\xff\n")
    assert "in/a:2: the line is not GBK text" in project.run(status=1).stderr


def test_undeclared_encoding_is_named(project):
    define(project, files="in/a.csv")
    deliver(project, "in/a.csv", "id,name\n1,a\n2,東西\n".encode("gbk"))
    message = project.run(status=1).stderr
    assert "in/a.csv:3: the line is not UTF-8" in message
    assert "`encoding`" in message


@pytest.mark.parametrize("odd", ["", "a\rb", "a\x1fb"])
def test_lines_are_kept_raw(project, odd):
    define(project, files="in/a.log", format="lines")
    lines = ['1|{"a": "x,y"}', '  "open\tquote', "\\N", odd]
    deliver(project, "in/a.log", "\n".join(lines) + "\n")
    project.run()
    assert rows(project) == sorted((line,) for line in lines if line)


@pytest.mark.parametrize("amount", ["19.99", "12345678901234567.89", "0.10000000000000000001"])
def test_json_lines_keep_every_digit(project, amount):
    define(project, files="in/*.jsonl")
    first = f'{{"id": "007", "n": 18446744073709551617, "amount": {amount}, "a/b": {{"k": [1]}}}}'
    deliver(project, "in/a.jsonl", first + '\n\n{"id": "8", "late": true, "n": null}\n')
    project.run()
    assert rows(project, 'id, n, amount, "a/b", late') == [
        ("007", "18446744073709551617", amount, '{"k":[1]}', None),
        ("8", None, None, None, "true"),
    ]


def test_json_key_absent_for_a_day(project):
    define(project, files="in/${date}.jsonl", load="daily", types={"n": "int"})
    deliver(project, f"in/{DAY}.jsonl", '{"id": "a", "n": 1}\n')
    deliver(project, f"in/{NEXT_DAY}.jsonl", '{"id": "b"}\n')
    project.granary("backfill", "ods.t", "--from", DAY, "--to", NEXT_DAY)
    assert rows(project, "id, n") == [("a", 1), ("b", None)]


def test_parquet_keeps_its_types_and_must_be_whole(project):
    made = "select 1 id, 19.90::decimal(10,2) price, date '2020-03-10' sold"
    project.pipeline(json.dumps({"tables": {"ods.made": {"sql": made}}}), "maker")
    project.run()
    content = project.files("ods.made")[0].read_bytes()
    define(project, files="in/*.parquet")
    deliver(project, "in/year=1999.parquet", content)
    project.run("ods.t")
    assert rows(project, "*, typeof(price)") == [(1, Decimal("19.90"), DAY, "DECIMAL(10,2)")]
    deliver(project, "in/b.parquet", content[:-9])
    assert "in/b.parquet is not Parquet, or is cut short" in project.run("ods.t", status=1).stderr


@pytest.mark.parametrize(("program", "ending"), [("gzip", "gz"), ("zstd", "zst"), ("lzop", "lzo")])
def test_compressed_files_and_their_companions(project, program, ending):
    define_log(project)
    content = packed(program, numbered_lines(1, 100))
    deliver(project, f"in/{DAY}/a.{ending}", content)
    for companion in (f"a.{ending}.index", "_SUCCESS", ".a.crc", "b.tmp"):
        deliver(project, f"in/{DAY}/{companion}", "not data\n")
    project.run("--date", DAY)
    assert count(project) == 100
    deliver(project, f"in/{DAY}/b.{ending}", content[:-6])
    assert f"b.{ending} is damaged or cut short" in project.run("--date", DAY, status=1).stderr
    assert count(project) == 100


def test_late_file_joins_its_day_and_input_is_left_alone(project):
    define_log(project)
    counting = "select count(*) n from ods.t where dt = '${date}'"
    project.pipeline(
        json.dumps({"tables": {"dws.n": {"load": "daily", "sql": counting}}}),
        "n",
    )
    first = deliver(project, f"in/{DAY}/a.log", numbered_lines(1, 1000))
    before = first.stat()
    project.run("--date", DAY)
    files = project.files("ods.t")
    project.run("--date", DAY)
    assert (count(project), project.files("ods.t")) == (1000, files)

    deliver(project, f"in/{DAY}/late.log", numbered_lines(1001, 1010))
    deliver(project, f"in/{NEXT_DAY}/a.log", numbered_lines(1, 5))
    project.run("--date", NEXT_DAY)
    assert project.query("select dt, n from dws.n order by 1") == [(DAY, 1010), (NEXT_DAY, 5)]
    assert (first.stat().st_ctime_ns, first.stat().st_ino) == (before.st_ctime_ns, before.st_ino)


@pytest.mark.parametrize("load", ["daily", "snapshot", "append"])
def test_redelivery_replaces(project, load):
    define_log(project, load=load)
    for first in (1, 1, 1001):
        deliver(project, f"in/{DAY}/a.log", numbered_lines(first, first + 99))
        project.run("--date", DAY)
        assert rows(project, "count(*), min(line)") == [(100, f"line {first}")]


def test_cleared_files_cost_no_rows(project):
    define_log(project)
    first = deliver(project, f"in/{DAY}/a.log", numbered_lines(1, 1000))
    project.run("--date", DAY)
    first.unlink()
    project.run("--date", DAY)
    deliver(project, f"in/{DAY}/late.log", numbered_lines(1, 10))
    assert "a.log was loaded for" in project.run("--date", DAY, status=1).stderr
    assert count(project) == 1000
    project.run("--date", DAY, "--force")
    assert count(project) == 10


def test_plain_file_cut_short_fails(project):
    define_log(project)
    deliver(project, f"in/{DAY}/a.log", numbered_lines(1, 100))
    project.run("--date", DAY)
    deliver(project, f"in/{DAY}/a.log", numbered_lines(1, 80)[:-3])
    assert "looks cut short" in project.run("--date", DAY, status=1).stderr
    assert count(project) == 100


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", b""),
        ("a.csv", b"id,n\n"),
        ("a.csv.gz", gzip.compress(b"", mtime=0)),
        ("_SUCCESS", b""),
    ],
)
def test_empty_is_a_day_and_absent_a_failure(project, name, content):
    define(project, files="in/${date}/*", format="csv", load="daily", types={"n": "int"})
    deliver(project, f"in/{DAY}/a.csv", "id,n\na,1\n")
    project.run("--date", DAY)
    assert f"no file matches in/{NEXT_DAY}/*" in project.run("--date", NEXT_DAY, status=1).stderr
    deliver(project, f"in/{NEXT_DAY}/{name}", content)
    project.run("--date", NEXT_DAY)
    assert "up to date" in project.run("--date", NEXT_DAY).stdout
    assert rows(project) == [("a", 1, DAY)]


def test_waits_for_the_marker(project):
    define_log(project, marker="done", wait="${patience}")
    deliver(project, f"in/{DAY}/a.log", "first\n")
    assert "done is missing" in project.run("--date", DAY, "-D", "patience=1s", status=1).stderr
    job = project.start("run", "--date", DAY, "-D", "patience=2min")
    wait_until(lambda: "waiting up to 2:00" in project.granary("logs").stdout)
    deliver(project, f"in/{DAY}/b.log", "second\n")
    deliver(project, f"in/{DAY}/done", "not data\n")
    job.wait()
    assert rows(project, "line") == [("first",), ("second",)]


def test_append_knows_rows_by_their_file(project):
    define(project, files="in/*", format="lines", load="append")
    first = deliver(project, "in/app.log", "same\nsame\n")
    project.run()
    first.rename(first.with_suffix(".log.1"))
    deliver(project, "in/app.log", "same\n")
    project.run()
    project.run()
    assert rows(project) == [("same",)] * 3
    first.with_suffix(".log.1").unlink()
    deliver(project, "in/app.log", "corrected\n")
    for options in ([], ["--full"]):
        project.run(*options)
        assert rows(project) == [("corrected",), ("same",), ("same",)]


@pytest.mark.parametrize(
    ("keys", "current"),
    [
        ({"load": "full"}, "true"),
        ({"load": "snapshot"}, f"dt = '{NEXT_DAY}'"),
        ({"load": "merge", "key": "id"}, "_deleted_on is null"),
        ({"load": "history", "key": "id"}, "end_date = '9999-12-31'"),
    ],
)
def test_one_file_that_is_overwritten_daily(project, keys, current):
    define(project, files="in/users.csv", **keys)
    deliver(project, "in/users.csv", "id,city\n1,a\n2,b\n3,c\n")
    project.run("--date", DAY)
    for city in ("wrong", "d"):
        deliver(project, "in/users.csv", f"id,city\n1,a\n2,{city}\n")
        project.run("--date", NEXT_DAY)
    found = project.query(f"select id, city from ods.t where {current} order by id")
    assert found == [("1", "a"), ("2", "d")]


def test_late_file_behind_the_cursor(project):
    define(project, files="in/*.csv", load="merge", key="id", cursor="v", types={"v": "bigint"})
    deliver(project, "in/a.csv", "id,v\na,900000\n")
    project.run()
    deliver(project, "in/b.csv", "id,v\na,1\nb,2\n")
    project.run()
    assert rows(project, "id, v") == [("a", 900000), ("b", 2)]


def test_rows_go_to_their_own_days(project):
    define(project, files="in/*.csv", load="daily", time="at")
    deliver(project, "in/a.csv", f"id,at\n1,2020-01-05\n2,{DAY} 08:00\n")
    project.run("--date", DAY)
    deliver(project, "in/late.csv", "id,at\n3,2020/1/5\n")
    project.run("--date", DAY)
    assert rows(project, "id, dt") == [("1", "2020-01-05"), ("2", DAY), ("3", "2020-01-05")]


BAD_CSV = 'id,note,amount\n1,"two\r\nlines",1.50\n\n2,short\n3,x,100000000.00\n4,a,1,b\n5,,2\n'


def test_bad_rows_are_named_or_kept(project):
    keys = {"files": "in/a.csv", "types": {"amount": "decimal(10,2)"}}
    deliver(project, "in/a.csv", BAD_CSV)
    for allowed in (0, 2):
        define(project, **keys, max_rejects=allowed)
        assert "in/a.csv:5: expected 3 fields, found 2" in project.run(status=1).stderr
    define(project, **keys, max_rejects=3)
    for _ in range(2):
        assert "3 rejected" in project.run().stdout
    assert rows(project) == [("1", "two\r\nlines", Decimal("1.50")), ("5", None, Decimal(2))]
    overflow = 'column amount holds "100000000.00", which DECIMAL(10,2) cannot hold exactly'
    assert project.query("select place, line, cause, content from granary.rejects order by 2") == [
        ("in/a.csv", 5, "expected 3 fields, found 2", "2,short"),
        ("in/a.csv", 6, overflow, "3,x,100000000.00"),
        ("in/a.csv", 7, "expected 3 fields, found 4", "4,a,1,b"),
    ]
    deliver(project, "in/a.csv", "id,note,amount\n1,a,1\n2,b,2\n")
    project.run()
    assert project.query("select * from granary.rejects") == []


@pytest.mark.parametrize(
    ("keys", "content", "message"),
    [
        (
            {"format": "hive", "fields": "a, b", "delimiter": "\\t"},
            "1\t2\n1\t2\t3\n",
            "2: expected 2 fields, found 3",
        ),
        ({"format": "csv", "max_rejects": 9}, 'a,b\n1,2\n3,"open\n4,5\n6,7\n', "3: a quote opens"),
        ({"format": "csv"}, 'a,b\n1,"open\n4,5\n', "2: a quote opens"),
        ({"format": "csv"}, "a,b,\n1,2,\n3,4,5\n", "3: the row has a value under no name"),
        ({"format": "csv"}, "a,A\n1,2\n", '1: the header has "A" twice'),
        ({"format": "csv", "fields": "a, c"}, "a,b\n1,2\n", '1: the header has no column "c"'),
        ({"format": "csv", "types": {"a": "int"}}, "a\n1\n1.5\n", '3: column a holds "1.5"'),
        ({"format": "csv", "types": {"a": "date"}}, "a\n01/02/2024\n", "2: column a holds"),
        ({"format": "jsonl"}, '{"a": 1}\n{"a": \n{"a": 2}\n', "2: the line is not one whole JSON"),
        ({"format": "jsonl"}, '{"a": 1}\n\n[1]\n', "3: the line is not a JSON object"),
        ({"format": "jsonl"}, '{"a": 1}\nnull\n', "2: the line is not a JSON object"),
        ({"format": "jsonl"}, '{"a": 1, "a": 2}\n', "1: the object has a key twice"),
    ],
)
def test_failure_names_file_line_and_cause(project, keys, content, message):
    define(project, files="in/a", **keys)
    deliver(project, "in/a", content)
    assert f"in/a:{message}" in project.run(status=1).stderr


@pytest.mark.parametrize("hiding", [{"mask": ["card"]}, {"exclude": ["card"]}])
def test_bad_rows_give_away_no_secret(project, hiding):
    deliver(project, "in/a.csv", "n,card\n1,SECRET1\n2,SECRET2,x\nSECRET3,3\n")
    told = ""
    for allowed, status in ((0, 1), (2, 0)):
        define(project, files="in/a.csv", types={"n": "int"}, max_rejects=allowed, **hiding)
        result = project.run(status=status)
        told += result.stdout + result.stderr
    assert project.query("select line from granary.rejects order by 1") == [(3,), (4,)]
    assert "SECRET" not in told
    for path in project.warehouse.rglob("*"):
        assert path.is_dir() or b"SECRET" not in path.read_bytes(), path


def test_diff_and_repair(project):
    define(project, files="in/a.csv", key="id", max_rejects=1)
    deliver(project, "in/a.csv", "id,v\n1,a\nbad\n2,b\n")
    project.run("--dry-run")
    project.run()
    project.granary("diff", "ods.t")
    deliver(project, "in/a.csv", "id,v\n1,a\nbad\n2,c\n3,d\n")
    project.granary("diff", "ods.t", "--counts", status=3)
    project.granary("diff", "ods.t", status=3)
    project.granary("diff", "ods.t", "--repair")
    assert rows(project) == [("1", "a"), ("2", "c"), ("3", "d")]


def test_paths_follow_the_environment(project):
    test = {"warehouse": "test-warehouse", "vars": {"landing": "test-in"}}
    project.configure(vars={"landing": "in"}, environments={"test": test})
    define_log(project, files="${landing}/${date}/*")
    deliver(project, f"in/{DAY}/a.log", "production\n")
    deliver(project, f"test-in/{DAY}/a.log", "test\n")
    project.run("--env", "test", "--date", DAY)
    assert project.query("select line from ods.t", "--env", "test") == [("test",)]
    assert not project.warehouse.exists()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"files": "in/*.log"}, "do not tell their `format`"),
        ({"files": "in", "format": "hive"}, "need `fields`"),
        ({"files": "a.csv", "encoding": "klingon"}, '"klingon" is not an encoding'),
        ({"files": "a.jsonl", "delimiter": ","}, "no meaning with `format: jsonl`"),
        ({"sql": "select 1", "max_rejects": 1}, "no meaning without `files`"),
    ],
)
def test_wrong_keys(project, keys, message):
    define(project, **keys)
    assert message in project.run(status=2).stderr


def test_times_with_a_zone_are_brought_to_the_projects(project):
    project.configure(timezone="Asia/Shanghai")
    define(project, files="in/a.csv", types={"at": "timestamp"})
    spellings = "2020-03-10T20:00:00Z", "2020-03-10 23:00:00+03:00", "2020-03-11T04:00:00"
    deliver(project, "in/a.csv", "\n".join(("at", *spellings)))
    project.run()
    assert rows(project) == [("2020-03-11 04:00:00",)] * 3


def test_rows_that_expressions_fail_on_are_bad_rows(project):
    keys = {"columns": ["id", {"sold": "strptime(sold, '%d/%m/%Y')::date"}], "where": "id::int > 0"}
    deliver(project, "in/a.csv", "id,sold\n1,10/03/2020\n2,soon\nx,11/03/2020\n-1,never\n")
    define(project, files="in/a.csv", **keys)
    assert "in/a.csv:3: column sold cannot be worked out" in project.run(status=1).stderr
    define(project, files="in/a.csv", max_rejects=2, **keys)
    project.run()
    assert rows(project) == [("1", DAY)]
    assert project.query("select line from granary.rejects order by 1") == [(3,), (4,)]


@pytest.mark.parametrize("keys", [{"format": "lines"}, {"format": "hive", "fields": "line"}])
def test_byte_order_mark_is_no_part_of_the_first_row(project, keys):
    define(project, files="in/a", **keys)
    deliver(project, "in/a", "\ufeffa\r\nb")
    project.run()
    assert rows(project) == [("a",), ("b",)]


def test_many_files_that_each_need_care(project):
    define(project, files="in/*.csv", max_rejects=1)
    for n in range(40):
        deliver(project, f"in/{n}.csv", f"Title\n\nid,n\n{n},1\n" + "bad\n" * (n == 7))
    project.run()
    assert rows(project, "count(distinct id)") == [(40,)]


@pytest.mark.parametrize("flaw", ["", "short\n", '0,"open\n'])
def test_file_of_several_buffers_loses_no_row(project, flaw):
    """DuckDB's threads each start in the middle of the file, perhaps within quotes."""
    define(project, files="in/a.csv", max_rejects=1)
    half = ('1,"' + f"2,{'x' * 397}\n" * 5 + '"\n') * 5000
    deliver(project, "in/a.csv", f"id,note\n{half}{flaw}{half}")
    if "open" in flaw:
        assert "in/a.csv:30002: a quote" in project.run(status=1).stderr
    else:
        project.run()
        assert project.query("select id, length(note), count(*) from ods.t group by all") == [
            ("1", 2000, 10_000)
        ]


def test_date_is_checked_and_means_one_day_however_it_is_spelt(project):
    define_log(project, files="in/${date:%Y%m%d}/${year}-${month}-${day}.log")
    deliver(project, "in/20191230/2019-12-30.log", "a\n")
    project.granary("2019-12-30", status=2)
    project.run("2019-12-30", status=2)
    project.run("--date", "2019-13-30", status=2)
    for spelling in ("2019-12-30", "20191230", "2019/12/30"):
        project.run("--date", spelling)
    assert rows(project) == [("a", "2019-12-30")]


def test_yesterday_is_that_of_the_projects_zone(project):
    project.configure(timezone="Asia/Shanghai")
    define_log(project)
    deliver(project, f"in/{DAY}/a.log", "a\n")
    project.run(env={"TZ": "UTC", "GRANARY_NOW": f"{NEXT_DAY} 02:00:00"})
    project.run("--date", "2020-3-10")
    assert project.partitions("ods.t") == [f"dt={DAY}"]


def test_history_of_daily_files_under_other_names(project):
    names = {"start": "start_time", "end": "end_time"}
    define(project, files="in/${date}.csv", load="history", key="id", history=names)
    deliver(project, f"in/{DAY}.csv", "id,feight_fee\n1,5\n2,6\n")
    deliver(project, f"in/{NEXT_DAY}.csv", "id,feight_fee\n1,7\n")
    for day in (DAY, NEXT_DAY):
        project.run("--date", day)
    deliver(project, f"in/{DAY}.csv", "id,feight_fee\n1,4\n2,6\n")
    project.run("--date", NEXT_DAY)
    assert rows(project, "id, feight_fee, start_time, end_time") == [
        ("1", "4", DAY, DAY),
        ("1", "7", NEXT_DAY, "9999-12-31"),
        ("2", "6", DAY, "9999-12-31"),
    ]


@pytest.mark.parametrize("files", ["in/${date}", "in/${date}.log"])
def test_marker_of_all_dates_makes_no_day_empty(project, files):
    define_log(project, files=files, marker="_SUCCESS")
    deliver(project, "in/_SUCCESS", "")
    project.run("--date", DAY, status=1)


def test_input_can_be_looked_at_before_it_is_loaded(project):
    define(project, files="in/${date}.csv", load="daily", until=DAY, mask=["card"], max_rejects=1)
    deliver(project, f"in/{DAY}.csv", "id,card\nbad\n" + "007,SECRET\n" * 3000)
    project.granary("check")
    assert (
        project.listing("preview", "ods.t", "--input", "--limit", 2)
        == [{"id": "007", "card": "***"}] * 2
    )
    assert "SECRET" not in project.granary("profile", "ods.t", "--input").stdout
    assert not project.warehouse.exists()


@pytest.mark.parametrize(
    "rotate",
    ["gzip a.csv", "mv a.csv a.csv.1; gzip a.csv.1", "gzip -c a.csv > a.csv.gz; rm a.csv"],
)
def test_compressing_a_loaded_file_adds_nothing(project, rotate):
    define(project, files="in", format="csv", load="append")
    folder = deliver(project, "in/a.csv", "id\n1\n2\n").parent
    project.run()
    subprocess.run(rotate, shell=True, cwd=folder, check=True)
    deliver(project, "in/b.csv", "id\n3\n")
    project.run()
    assert rows(project) == [("1",), ("2",), ("3",)]


def test_a_file_beside_its_compressed_form_is_refused(project):
    define(project, files="in", format="csv")
    deliver(project, "in/a.csv", "id\n1\n")
    deliver(project, "in/a.csv.gz", gzip.compress(b"id\n1\n"))
    assert "in/a.csv.gz lies beside in/a.csv" in project.run(status=1).stderr


def test_rows_of_other_days_in_a_dates_own_file_are_refused(project):
    table = {"files": "in/${date}.csv", "load": "daily", "time": "t", "types": {"t": "timestamp"}}
    define(project, **table)
    deliver(project, f"in/{DAY}.csv", f"id,t\n1,{DAY} 10:00:00\n2,{NEXT_DAY} 00:00:01\n3,\n")
    assert f"2 rows whose t is not on {DAY}" in project.run("--date", DAY, status=1).stderr
    assert not project.files("ods.t")
    define(project, **table, where="t like '${date}%'")
    project.run("--date", DAY)
    assert rows(project, "id") == [("1",)]


def test_a_months_file_serves_each_of_its_days(project):
    define(project, files="in/${year}${month}.csv", load="daily", time="t")
    deliver(project, "in/202003.csv", f"id,t\n1,{DAY}\n2,{NEXT_DAY}\n")
    project.granary("backfill", "ods.t", "--from", DAY, "--to", NEXT_DAY)
    assert project.partitions("ods.t") == [f"dt={DAY}", f"dt={NEXT_DAY}"]
    assert count(project) == 2


def test_a_refused_command_does_not_fail_the_table(project):
    define(project, files="in.csv")
    deliver(project, "in.csv", "id\n1\n")
    project.run()
    project.granary("backfill", "ods.t", "--from", DAY, "--to", DAY, status=2)
    assert project.listing("status")[0]["state"] == "current"


def test_a_date_that_can_mean_only_one_day_is_read(project):
    define(project, files="in.tsv", types={"day": "date"})
    spellings = ["2 Jan 2023", "02-JAN-2023", "January 2, 2023", "2023.1.2", "2023年1月2日"]
    deliver(project, "in.tsv", "id\tday\n" + "".join(f"1\t{day}\n" for day in spellings))
    project.run()
    assert rows(project, "day::text") == [("2023-01-02",)] * len(spellings)
    for unclear in ("2 Jan 23", "02.01.2023", "23.01.02", "30 Feb 2023"):
        deliver(project, "in.tsv", f"id\tday\n1\t{unclear}\n")
        assert f'holds "{unclear}"' in project.run(status=1).stderr


def test_an_old_zippers_open_end_becomes_a_date(project):
    define(project, files="in.csv", types={"ends": "date"})
    deliver(project, "in.csv", "state,ends\nunpaid,2020-02-13\npaid,9999-99-99\n")
    project.run()
    current = project.query("select state, ends::text from ods.t where ends >= '2020-02-20'")
    assert current == [("paid", "9999-12-31")]


def test_rows_of_a_months_other_days_are_counted_or_refused(project):
    define(project, files="in/${year}${month}.csv", load="daily", time="t", max_rejects=1)
    month = f"id,t\n1,{DAY}\n2,{NEXT_DAY}\n3,{NEXT_DAY}\n4,soon\n"
    deliver(project, "in/202003.csv", month)
    project.run("--date", DAY)
    (step,) = project.listing("runs", 1)
    assert [step[n] for n in ("received", "written", "filtered", "rejected")] == [4, 1, 2, 1]
    deliver(project, "in/202003.csv", month + "5,2020-02-29\n6,\n")
    message = project.run("--date", DAY, status=1).stderr
    assert "2 rows whose t is not in 2020-03-01..2020-03-31" in message


@pytest.mark.parametrize(
    ("key", "value", "reread"),
    [
        ("fields", "b, a", ("1", "é")),
        ("encoding", "CP1252", ("Ã©", "1")),
        ("null_marker", "1", ("é", None)),
    ],
)
def test_editing_how_files_are_read_edits_the_definition(project, key, value, reread):
    keys = {"format": "csv", "header": False, "fields": "a, b"}
    define_log(project, **keys)
    for day in (DAY, NEXT_DAY):
        deliver(project, f"in/{day}/a", "é,1\n")
        project.run("--date", day)
    define_log(project, **keys | {key: value})
    assert f"its {key} has changed" in project.run("--date", NEXT_DAY, status=2).stderr
    project.run("--date", NEXT_DAY, "--full")
    assert rows(project, "a, b") == [reread] * 2


def test_another_time_zone_is_an_edit_and_another_name_for_it_none(project):
    define(project, files="in.csv", load="daily", time="at", types={"at": "timestamp"})
    deliver(project, "in.csv", f"at\n{DAY}T20:00:00Z\n")
    project.run("--date", DAY)
    project.configure(timezone="Etc/UTC")
    project.run("--date", DAY)
    project.configure(timezone="Asia/Shanghai")
    message = project.run("--date", NEXT_DAY, status=2).stderr
    assert 'its timezone has changed, from "+00:00" to "+08:00"' in message
    project.run("--date", NEXT_DAY, "--full")
    assert rows(project) == [(f"{NEXT_DAY} 04:00:00", NEXT_DAY)]


def test_a_new_layout_can_start_from_a_date(project):
    define_log(project, format="hive", fields="a, b", delimiter=",")
    deliver(project, f"in/{DAY}/a", "1,2\n")
    project.run("--date", DAY)
    define_log(project, format="hive", fields="a, b", delimiter="|")
    deliver(project, f"in/{NEXT_DAY}/a", "3|4\n")
    assert "--force" in project.run("--date", NEXT_DAY, status=2).stderr
    project.run("--date", NEXT_DAY, "--force")
    project.run("--date", NEXT_DAY)
    assert rows(project, "a, b") == [("1", "2"), ("3", "4")]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("types: {n: }", '`types` gives no type for "n"'),
        ("types: [n]", '`types` gives no type for "n"'),
        ("mask:", "`mask` has no value"),
        ("key: ''", "`key` has no value"),
        ("where: ''", "`where` is empty"),
    ],
)
def test_a_key_without_a_value_is_refused(project, keys, message):
    project.pipeline(f"defaults:\ntables:\n  ods.t:\n    files: in.csv\n    {keys}\n")
    stderr = project.run(status=2).stderr
    assert "main.yaml:5" in stderr
    assert message in stderr


def test_null_marker_needs_no_quotes(project):
    project.pipeline("tables: {ods.t: {files: in.csv, null_marker: NULL}}")
    deliver(project, "in.csv", "a,b\nNULL,x\n")
    project.run()
    assert rows(project) == [(None, "x")]


def test_a_file_without_its_header_is_refused(project):
    define_log(project, format="csv")
    deliver(project, f"in/{DAY}/a", "id,n\n1,5\n")
    headless = deliver(project, f"in/{DAY}/b", "2,6\n3,7\n")
    assert "b:1: the header names no column that in/" in project.run("--date", DAY, status=1).stderr
    deliver(project, f"in/{NEXT_DAY}/b", headless.read_bytes())
    headless.unlink()
    project.run("--date", DAY)
    assert "no column that the table has" in project.run("--date", NEXT_DAY, status=1).stderr


def test_json_fields_go_by_name_in_any_letter_case(project):
    define(project, files="in/*.jsonl", fields="id")
    deliver(project, "in/a.jsonl", '{"ID": 1}\n')
    deliver(project, "in/b.jsonl", '{"ID": "other", "id": 2}\n')
    project.run()
    assert rows(project) == [("1",), ("2",)]


def test_a_chunked_backfill_counts_its_bad_rows(project):
    define(project, files="in.csv", load="daily", time="t", max_rejects=1)
    deliver(project, "in.csv", f"id,t\n1,{DAY}\nbad\n2,{NEXT_DAY}\n")
    project.granary("backfill", "ods.t", "--from", DAY, "--to", NEXT_DAY, "--chunk", "1d")
    steps = project.listing("runs", 1)
    assert [sum(step[n] for step in steps) for n in ("received", "rejected")] == [3, 1]


def test_a_shorter_correction_that_is_whole_is_taken(project):
    define(project, files="in/${date}.jsonl", load="daily")
    for content in ('{"a": 100}\n', '{"a": 10}'):
        deliver(project, f"in/{DAY}.jsonl", content)
        project.run("--date", DAY)
    assert rows(project, "a") == [("10",)]
