"""Each piece of news reaches each destination once."""

import sys

import pytest

from tests.e2e.operating import Mailbox, cron, listen, set_clock
from tests.support import stand_ins
from tests.support.project import wait_until


@pytest.fixture
def failing(project, sqlite):
    """ods.t fails its check until the source's NULL is gone."""
    sqlite.execute("create table t (id int primary key, v int); insert into t values (1, null)")
    project.pipeline("tables: {ods.t: {from: src.t, checks: [{not_null: v}]}}")


@pytest.fixture
def listener(project):
    with listen(project) as listener:
        yield listener


def test_failure_recovery_and_schema_change_are_told_once(project, sqlite, failing):
    mailbox = Mailbox(project)
    cron(project, "01-02 02:00", status=3)
    cron(project, "01-02 02:05", status=3)
    assert mailbox.take() == ["check_failed ods.t"]
    sqlite.execute("update t set v = 1")
    cron(project, "01-02 02:10")
    cron(project, "01-02 02:15")
    assert mailbox.take() == ["recovered ods.t"]
    sqlite.execute("alter table t add column w text")
    cron(project, "01-03 02:00")
    cron(project, "01-04 02:00")
    assert mailbox.take() == ["schema_changed ods.t"]
    sqlite.execute("delete from t")
    cron(project, "01-05 02:00", status=1)
    cron(project, "01-06 09:00", status=1)
    assert mailbox.take() == ["failed ods.t"]


def test_a_table_that_leaves_a_pattern_is_told_of_once(project, sqlite):
    mailbox = Mailbox(project)
    sqlite.execute("create table a (id int); create table b (id int)")
    project.pipeline("tables: {ods.*: {from: src.*}}")
    cron(project, "01-02 02:00")
    sqlite.execute("drop table b")
    cron(project, "01-02 02:05")
    cron(project, "01-03 09:00")
    assert mailbox.take() == ["schema_changed ods.b"]
    sqlite.execute("create table b (id int)")
    cron(project, "01-03 09:05")
    assert mailbox.take() == ["recovered ods.b"]


def test_a_dry_run_tells_nobody(project, failing):
    mailbox = Mailbox(project)
    project.run("--dry-run", status=3)
    assert mailbox.take() == []


def test_a_cause_reaches_the_command_as_text(project, sqlite):
    project.configure(alerts=[{"command": 'printf %s "$GRANARY_CAUSE" > cause'}])
    project.pipeline("""tables: {ods.t: {from: 'src.a`touch x`";b'}}""")
    project.run(status=2)
    assert 'a`touch x`";b' in (project.root / "cause").read_text()
    assert not (project.root / "x").exists()


def test_each_webhook_gets_its_own_shape(project, failing, listener):
    formats = ["json", "slack", "dingtalk", "wecom", "feishu"]
    project.env["HOOK"] = listener.url
    project.configure(alerts=[{"webhook_env": "HOOK", "format": name} for name in formats])
    cron(project, "01-02 02:00", status=3)
    plain, slack, dingtalk, wecom, feishu = listener.bodies
    text = plain.pop("text")
    assert plain == {
        "event": "check_failed",
        "project": str(project.root),
        "table": "ods.t",
        "date": "2023-01-01",
        "cause": "check failed: not_null(v): 1 row",
        "run": 1,
        "log_command": f"granary -C {project.root} logs 1",
    }
    assert all(plain[fact] in text for fact in ("table", "date", "cause", "log_command"))
    assert slack == {"text": text}
    assert dingtalk == wecom == {"msgtype": "text", "text": {"content": text}}
    assert feishu == {"msg_type": "text", "content": {"text": text}}


def test_alerts_wait_for_a_destination_that_is_down(project, sqlite, failing, listener):
    project.configure(alerts=[{"webhook": listener.url}, {"command": "echo $GRANARY_EVENT >> got"}])
    listener.status = 503
    cron(project, "01-02 02:00", status=3)
    sqlite.execute("update t set v = 1")
    said = project.granary().stderr
    assert "2 alerts not delivered" in said and "503" in said
    listener.status = 200
    cron(project, "01-02 02:10")
    cron(project, "01-02 02:15")
    assert [body["event"] for body in listener.bodies] == ["check_failed", "recovered"]
    assert (project.root / "got").read_text().split() == ["check_failed", "recovered"]
    assert "secret-token" not in said
    assert all(b"secret-token" not in f.read_bytes() for f in project.warehouse.glob("*/catalog*"))


def test_a_refusal_inside_a_200_is_noticed_and_given_up_in_the_end(project, failing, listener):
    project.configure(alerts=[{"webhook": listener.url, "format": "dingtalk"}])
    listener.reply = b'{"errcode":310000,"errmsg":"keywords not in content"}'
    assert "keywords not in content" in cron(project, "01-02 02:00", status=3).stderr
    assert "not delivered" not in cron(project, "01-06 02:00", status=3).stderr


def test_overlapping_invocations_tell_a_failure_once(project, failing):
    mailbox = Mailbox(project)
    set_clock(project, "01-02 02:00")
    assert 3 in {job.wait(None).returncode for job in [project.start() for _ in range(4)]}
    assert mailbox.take() == ["check_failed ods.t"]


@pytest.fixture
def mailbox(project, sqlite):
    """Of a project that has run once, and is well."""
    sqlite.execute("create table t (id int primary key); insert into t values (1)")
    project.pipeline("tables: {ods.t: {from: src.t}}")
    mailbox = Mailbox(project)
    cron(project, "01-02 02:00")
    return mailbox


@pytest.mark.parametrize(
    "path, slip",
    [
        ("pipelines/main.yaml", "defaults: {load: [\n"),
        ("pipelines/main.yaml", "defaults: {lode: full}\n"),
        ("conf/granary.yaml", "wokers: 2\n"),
        ("conf/granary.yaml", "hadoop:\n\tlocation: 'x\n"),
    ],
)
def test_a_project_that_does_not_load_is_told_of_once(project, mailbox, path, slip):
    file = project.root / path
    sound = file.read_text()
    file.write_text(slip + sound)
    project.granary("--dry-run", status=2)
    project.granary("status", status=2)
    assert mailbox.take() == []
    for job in [project.start() for _ in range(3)]:
        assert path in job.wait(2).stderr
    assert mailbox.take() == ["project_failed "]
    file.write_text(sound)
    cron(project, "01-02 02:10")
    cron(project, "01-02 02:15")
    assert mailbox.take() == ["project_recovered "]
    assert not list(project.root.glob(".granary*"))


@pytest.mark.parametrize("slip", ["alerts: [{command: 'x\n", "alerts: [{comand: x}]\n"])
def test_unreadable_alerts_are_left_to_the_mail_of_cron(project, slip):
    project.write("conf/granary.yaml", slip)
    for _ in range(2):
        assert "conf/granary.yaml:" in project.granary(status=2).stderr


def test_a_lost_catalog_is_told_of_as_soon_as_the_destination_answers(project, mailbox, listener):
    project.configure(alerts=[{"webhook": listener.url}, {"command": "head -1 >> got"}])
    (project.warehouse / ".granary/catalog.db").unlink()
    listener.status = 503
    assert "not delivered" in cron(project, "01-02 02:05", status=1).stderr
    listener.status = 200
    cron(project, "01-02 02:10", status=1)
    cron(project, "01-02 02:15", status=1)
    [body] = listener.bodies
    assert body["event"] == "project_failed" and "catalog.db is missing" in body["cause"]
    assert (project.root / "got").read_text() == "granary: project failed for 2023-01-01\n"


def test_calls_that_keep_being_killed_are_told_of_once(project, sqlite, mailbox):
    count = "with recursive c (n) as (select 1 union all select n + 1 from c where n < t.id)"
    project.pipeline(f"tables: {{ods.t: {{from: src.t, where: '({count} select max(n) from c)'}}}}")
    sqlite.execute("update t set id = 1e15")
    for run, told in (2, []), (3, ["failed ods.t"]), (4, []):
        set_clock(project, f"01-03 02:0{run}")
        job = project.start()
        wait_until(lambda run=run: "running" in project.granary("runs", run, status=None).stdout)
        job.kill()
        assert mailbox.take() == told
    sqlite.execute("update t set id = 1")
    cron(project, "01-03 02:10")
    assert mailbox.take() == ["recovered ods.t"]
    cron(project, "01-04 02:00")
    assert mailbox.take() == []


def test_an_outage_goes_to_its_own_environment(project, mailbox):
    project.configure(environments={"dev": {"alerts": []}})
    project.pipeline("tables: [")
    project.granary("--env", "dev", status=2)
    assert mailbox.take() == []
    project.run(status=2)
    assert mailbox.take() == ["project_failed "]


def test_failed_publishing_is_told_once_and_tried_at_every_call(project, mailbox, tmp_path):
    program = [sys.executable, "-S", stand_ins.__file__, str(tmp_path)]
    location = tmp_path / "hdfs"
    site = {"location": f"file://{location}", "automatic": True, "metastore": [*program, "beeline"]}
    project.configure(hadoop=site | {"fs": "false"})
    cron(project, "01-03 02:00", status=1)
    assert "Hadoop is behind" in cron(project, "01-03 02:05", status=1).stderr
    assert mailbox.take() == ["publish_failed "]
    project.configure(hadoop=site | {"fs": [*program, "hadoop"]})
    cron(project, "01-03 02:10")
    assert mailbox.take() == ["publish_recovered "]
    assert list(location.rglob("*.parquet"))
    runs = len(project.listing("runs"))
    cron(project, "01-03 02:15")
    assert len(project.listing("runs")) == runs


@pytest.mark.parametrize(
    "way, cause",
    [
        ({"format": "slack"}, "exactly one"),
        ({"webhook": "hooks.invalid/x"}, "http"),
        ({"webhook_env": "$HOOK"}, "variable's name"),
        ({"command": ""}, "empty"),
        ({"command": "true", "format": "slack"}, "format"),
    ],
)
def test_a_wrong_destination_is_refused_before_it_is_needed(project, failing, way, cause):
    project.configure(alerts=[way])
    assert cause in project.granary("status", status=2).stderr
