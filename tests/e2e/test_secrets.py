"""Passwords, and values that are masked or excluded, are planted and then looked for everywhere."""

import gzip
import json
import os
import re
import stat
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from tests.e2e.hadoop_site import Site
from tests.e2e.layers import last_run
from tests.faults import Injector, build_library
from tests.support.project import Job, wait_until

# Every planted text has one of these, and Parquet's compression cannot shorten them.
MARK = re.compile(rb"secret-[0-9a-f]{8}|Zq7xK|Wv3jH")
MASKED, EXCLUDED = "Zq7xK", "Wv3jH"
HIDING = "exclude: [pin], mask: {card: hash}"


def holders(*folders):
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return [path for path in files if MARK.search(path.read_bytes())]


class Search:
    """Runs commands, and after each looks at what it printed and at every file of ours."""

    def __init__(self, project, tmp_path):
        self.project = project
        self.folders = [project.root, tmp_path / "temporary"]
        self.allowed = []
        self.folders[1].mkdir()
        project.env |= {"TMPDIR": str(self.folders[1]), "GRANARY_NOW": "2023-01-03 02:00:00"}
        project.env["HOOK_URL"] = "file:///secret-00000000"  # refused before any connection
        alerts = [{"command": "cat >>told; env >>told"}, {"webhook_env": "HOOK_URL"}]
        project.configure(alerts=alerts)

    def __call__(self, *args, status=0, **options):
        result = self.project.granary(*args, status=status, **options)
        said = result.stdout + result.stderr
        assert not MARK.search(said.encode()), said
        assert [path for path in holders(*self.folders) if path not in self.allowed] == []
        return said


@pytest.fixture
def search(project, tmp_path):
    return Search(project, tmp_path)


def fill(source):
    source.execute("create table t (id int primary key, day date, card text, pin text, n text)")
    source.insert("t", [(n, "2023-01-01", f"{MASKED}{n}", f"{EXCLUDED}{n}", "x") for n in (1, 2)])


def test_no_command_shows_or_keeps_one(project, source, search, tmp_path):
    fill(source)
    project.pipeline(f"""
        defaults: {{from: src.t, {HIDING}}}
        tables:
          ods.t: {{load: merge, partition: {{by: day}}}}
          ods.keyed: {{load: history, key: [card]}}
          ods.days: {{load: daily, time: day, publish: hive}}
    """)
    search.folders.append(Site(project, tmp_path / "site").folder)
    for command in (["check"], ["run", "--dry-run"], ["run"], ["logs", "--level", "debug"]):
        search(*command)
    source.execute(f"update t set card = '{MASKED}9', pin = '{EXCLUDED}9' where id = 1")
    assert "card" in search("diff", "ods.*", status=3)
    for subject in (["src.t"], ["ods.t"], ["ods.t", "--input"]):
        for command in ("preview", "profile"):
            assert "card" in search(command, *subject)
    search("diff", "ods.t", "--repair")
    search("diff", "ods.t", "--run", last_run(project), status=3)
    search("backfill", "ods.days", "--from", "2023-01-01", "--to", "2023-01-02")
    search("query", "from ods.t, ods.keyed, ods.days")
    search("export", "-o", project.root / "out", "--as", "csv")
    for command in ("publish", "sources", "runs", "status", "verify"):
        search(command)
    assert list(project.warehouse.glob(".granary/backup/*.db"))


@pytest.mark.parametrize(
    ("keys", "status"),
    [
        ("checks: [accepted: {card: [a]}, unique: [n]]", 3),
        ("load: merge, key: [n]", 1),
        ("types: {n: int}", 1),
        ("load: daily, time: card", 2),
        ("load: append, cursor: card", 2),
    ],
)
def test_no_failure_shows_one(project, sqlite, search, keys, status):
    fill(sqlite)
    project.pipeline(f"tables: {{ods.t: {{from: src.t, {HIDING}, {keys}}}}}")
    search("run", status=status)
    search("rejects")


def test_a_masked_value_that_does_not_fit_its_type_is_not_quoted(project, sqlite, search):
    sqlite.execute(f"create table t (card int, pin int); insert into t values ('{MASKED}', 1)")
    project.pipeline(f"tables: {{ods.t: {{from: src.t, {HIDING}}}}}")
    assert "card" in search("run", status=1)
    search("preview", "src.t", status=1)


@pytest.mark.parametrize(
    "table",
    [
        "ods.t: {from: src.t1, columns: ['*', number: trim(card)], exclude: [pin], mask: [number]}",
        f"ods.t: {{from: 'src.t[1-2]', {HIDING}}}",
        f"ods.t: {{from: src, query: select * from t1, {HIDING}}}",
        f"ods.*: {{from: src.*, {HIDING}}}",
    ],
)
def test_a_sources_column_is_hidden_however_a_definition_comes_to_it(
    project, sqlite, search, table
):
    fill(sqlite)
    sqlite.execute("alter table t rename to t1")
    project.pipeline(f"tables: {{{table}}}")
    assert "2023-01-01" in search("preview", "src.t1")


LINES = {
    "csv": ["id,card,pin", "1,{0},{1}", "x,{0},{1}", "3,{0},{1},more"],
    "jsonl": [
        '{{"id": 1, "card": "{0}", "pin": "{1}"}}',
        '{{"id": "x", "card": "{0}", "pin": "{1}"}}',
        '{{"id": 3, "card": "{0}", "pin": "{1}',
    ],
}


@pytest.mark.parametrize("rejects", [0, 5])
@pytest.mark.parametrize("format", LINES)
def test_a_bad_line_of_a_file_does_not_show_one(project, search, tmp_path, format, rejects):
    text = "\n".join(LINES[format]).format(MASKED, EXCLUDED) + "\n"
    file = tmp_path / f"in.{format}.gz"
    file.write_bytes(gzip.compress(text.encode()))
    keys = f"files: {file}, types: {{id: int}}, max_rejects: {rejects}"
    project.pipeline(f"tables: {{ods.t: {{{keys}, {HIDING}}}}}")
    search("run", status=0 if rejects else 1)
    assert search("rejects").count(file.name) >= (2 if rejects else 0)


def test_no_failed_login_shows_the_password(project, mysql, search):
    fill(mysql)
    project.pipeline("tables: {ods.t: {from: src.t}}")
    assert "login" in search("run", status=1, env={"SRC_PASSWORD": "secret-11111111"})
    assert "GRANARY_CAUSE" in (project.root / "told").read_text()
    for scheme in ("mysql://etl:", "mysql://etl@127.0.0.1/db?password=", "mysql:/etl:"):
        for rest in ("", "@127.0.0.1/db"):
            project.configure(sources={"src": f"{scheme}secret-22222222{rest}"})
            search.allowed = [project.root / "conf/granary.yaml"]
            search("check", "--offline", status=2)


def test_a_program_gets_the_variable_of_a_password_only_by_naming_it(project, mysql, search):
    project.pipeline("tables: {ods.t: {from: src.missing}}")
    project.configure(alerts=[{"command": "env >all"}, {"command": "echo $SRC_PASSWORD >named"}])
    search.allowed = [project.root / "named"]
    project.configure(environments={"live": {"sources": {"src": {"password_env": "LIVE"}}}})
    passwords = {"MYSQL_PWD": "secret-33333333", "LIVE": "secret-44444444"}
    project.configure(vars={"site": "EAST"})
    project.add_source("east", mysql, password_env="${site}_WORD")
    project.env["EAST_WORD"] = project.env.pop("EAST_PASSWORD")
    search("run", status=2, env=passwords | {"HOOK_URL": "", "OTHER": "1"})
    assert "OTHER=1" in (project.root / "all").read_text()
    assert (project.root / "named").read_text() == f"{mysql.password}\n"


def test_jobs_keep_their_passwords_in_one_private_file(project, mysql, search, tmp_path):
    mysql.execute("create table t (id int primary key); insert into t values (1)")
    project.configure(sources={})
    url = f"jdbc:mysql://127.0.0.1:{mysql.server.port}/{mysql.name}"
    words = ["--username", mysql.user, "--table", "t", "--target-dir", "/ods/t"]
    login = ["--connect", url, "--password"]
    search("sqoop", "import", *words, *login, "secret-44444444", status=1)
    search("sqoop", "import", *words, *login, mysql.password, "--dry-run")
    search("sqoop", "import", *words, "--connect", url, f"--pasword={mysql.password}", status=2)

    search.allowed = [project.root / f"conf/{mysql.name}_db.password"]
    search("sqoop", "job", "--create", "j", "--", "import", *words, *login, mysql.password)
    search("sqoop", "job", "--show", "j")
    search("sqoop", "job", "--exec", "j")
    in_url = ["--connect", f"{url}?password={mysql.password}"]
    search("sqoop", "job", "--create", "k", "--", "import", *words, *in_url)
    search("sqoop", "import", *words, *in_url)
    script = tmp_path / "load.sh"
    script.write_text(f"P={mysql.password}\nsqoop import {' '.join(words + login)} $P\n")
    search("import", "sqoop", script, "--into", "ods.script")

    source = {"username": mysql.user, "password": "${p}", "column": ["*"]}
    source["connection"] = [{"jdbcUrl": [url], "table": ["t"]}]
    target = {"path": "/ods/u", "writeMode": "truncate", "column": [{"name": "id", "type": "int"}]}
    content = {
        "reader": {"name": "mysqlreader", "parameter": source},
        "writer": {"name": "hdfswriter", "parameter": target},
    }
    job = tmp_path / "job.json"
    job.write_text(json.dumps({"job": {"content": [content]}}))
    search("datax", job, "-p", f"-Dp={mysql.password}")
    search("import", "datax", job, "-p", f"-Dp={mysql.password}", "--into", "ods.job")
    job.write_text(json.dumps({"job": {"content": [content]}}).replace('"${p}"', mysql.password))
    search("datax", job, status=None)
    assert [stat.S_IMODE(path.stat().st_mode) for path in holders(project.root)] == [0o600]

    for command in (
        ["sqoop", "import", *words, *in_url],
        ["sqoop", "import", *words, *login, mysql.password],
    ):
        with closing(mysql.connect()) as holder:
            holder.cursor().execute("lock tables t write")
            running = project.start(*command)
            waiting = f"select 1 from information_schema.processlist where user = '{mysql.user}'"
            wait_until(lambda waiting=waiting: mysql.query(f"{waiting} and state like '%lock%'"))
            assert not MARK.search(Path(f"/proc/{running.process.pid}/cmdline").read_bytes())
        running.wait()


def test_what_is_staged_and_spilt_is_masked_first(project, sqlite, search, tmp_path):
    sqlite.execute(f"""
        create table t (id integer primary key, day date, card text, pin text);
        with recursive n(i) as (select 1 union all select i + 1 from n where i < 20000)
        insert into t select i, date('2020-01-01', (i * 37 % 90) || ' days'),
            '{MASKED}' || i, '{EXCLUDED}' || i from n
    """)
    project.pipeline(
        f"tables: {{ods.t: {{from: src.t, load: merge, partition: {{by: day}}, {HIDING}}}}}"
    )
    injector = Injector(project, build_library(tmp_path), tmp_path)
    written = project.root.with_name("written")
    for _ in range(2):
        search("run", env=injector.env | {"FAULT_COPY": str(written)})
        sqlite.execute("update t set card = card || 'x'")
    assert b"PAR1" in written.read_bytes()
    assert not MARK.search(written.read_bytes())


@contextmanager
def umask(mask):
    before = os.umask(mask)
    try:
        yield
    finally:
        os.umask(before)


def expected_mode(path, mask):
    if path.name == "mask.key" or path.suffix == ".password":
        return 0o600
    if path.match(".granary/tmp") or path.match("retired/*/*"):
        return 0o700
    if path.is_dir():
        return 0o777 & ~mask
    if path.suffix == ".parquet" and "warehouse" in path.parts:
        return 0o444 & ~mask
    return (0o644 if path.name.startswith("catalog") else 0o666) & ~mask


@pytest.mark.parametrize("mask", [0o022, 0o077, 0o000])
def test_files_follow_the_umask_and_secrets_are_their_owners_alone(project, mysql, mask):
    fill(mysql)
    (project.root / "conf/granary.yaml").unlink()
    (project.root / "conf").rmdir()
    with umask(mask):
        project.granary("init", "--from", mysql.url.replace("@", f":{mysql.password}@"))
        keys = f"from: {mysql.name}.t, partition: {{by: day}}, {HIDING}"
        project.pipeline(f"tables: {{ods.masked: {{{keys}}}}}")
        project.run()
        mysql.execute("update t set n = 'y'")
        project.run()
        project.granary("export", "-o", project.root / "out")
        project.granary("status", "--prometheus", project.root / "metrics")
    modes = {path: stat.S_IMODE(path.stat().st_mode) for path in project.root.rglob("*")}
    assert {"mask.key", f"{mysql.name}.password", "backup", "tmp"} <= {path.name for path in modes}
    assert {p: oct(mode) for p, mode in modes.items() if mode != expected_mode(p, mask)} == {}


def test_a_user_who_may_only_read_the_warehouse_can_query_it(project, sqlite):
    fill(sqlite)
    project.pipeline("tables: {ods.t: {from: src.t}}")
    project.run()
    without_override = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    subprocess.run(["chmod", "-R", "a-w", project.warehouse], check=True)
    try:
        for command in (["query", "select count(*) n from ods.t"], ["tables"], ["verify"]):
            Job([*without_override, *project.command(*command)], project.env).wait()
    finally:
        subprocess.run(["chmod", "-R", "u+w", project.warehouse], check=True)
