"""Tables that read all days of a daily table, when it has let some expire and another changes."""

import pytest

from tests.e2e.layers import day, last_run, night_after

FROM = "from: ods.log"
SQL = "sql: from ods.log"
MERGE = "load: merge, key: [id], cursor: at, deletes: drop"


class Site:
    """A source whose days `ods.log` keeps three of, and some tables `dw.NAME` over that."""

    def __init__(self, project, source):
        self.project, self.source, self.today = project, source, 0
        source.execute("create table log (id int, v text, at date)")

    def define(self, **tables):
        self.project.pipeline(
            "tables:\n  ods.log: {from: src.log, load: daily, time: at, keep: 3d}\n"
            + "".join(f"  dw.{name}: {{{keys}}}\n" for name, keys in tables.items())
        )

    def granary(self, *args):
        return self.project.granary(*args, env=night_after(self.today)).stderr

    def put(self, number, rows):
        self.source.execute(f"delete from log where at = '{day(number)}'")
        self.source.insert("log", [(*row, day(number)) for row in rows])

    def play(self, *days, tables=()):
        for rows in days:
            self.today += 1
            self.put(self.today, rows)
            self.granary("run", *tables)

    def correct(self, number, *rows):
        self.put(number, rows)
        self.granary("backfill", "ods", "--from", day(number), "--to", day(number))

    def collect(self):
        self.project.granary("gc", "--older-than", 0, env=night_after(self.today + 1))

    def rows(self, name):
        return self.project.query(f"select id, v from dw.{name} order by all")


@pytest.fixture
def site(project, sqlite):
    return Site(project, sqlite)


def test_withdrawn_key_gets_back_what_an_expired_day_gave_it(site):
    site.define(plain=f"{FROM}, {MERGE}", milestones=f"{SQL}, {MERGE}, milestones: [v]")
    site.play([(1, "first"), (2, "paid")], [(3, "a")], [], [(1, "wrong"), (2, "wrong"), (4, "x")])
    site.correct(4, (2, None))
    assert "warning" not in site.granary("run")
    assert site.rows("plain") == [(1, "first"), (2, None), (3, "a")]
    assert site.rows("milestones") == [(1, "first"), (2, "paid"), (3, "a")]


def test_key_whose_expired_row_is_kept_nowhere_is_named(site):
    site.define(t=f"{FROM}, {MERGE}")
    site.play([(1, "first")], [], [(3, "a")], [(1, "wrong"), (2, "typo")])
    site.collect()
    site.correct(4, (2, "b"))
    assert "withdrawn rows of 1 key (id = 1)" in site.granary("run")
    assert site.rows("t") == [(2, "b"), (3, "a")]


def test_correction_is_followed_when_another_day_expired_just_before(site):
    append = "load: append, cursor: at"
    tables = {
        "merge": f"{FROM}, {MERGE}",
        "keyed": f"{FROM}, {append}, key: [id]",
        "copied": f"{FROM}, {append}",
        "computed": f"{SQL}, {append}",
    }
    site.define(**tables)
    site.play([(1, "old")], [(2, "stray")], [(3, "typo")])
    site.play([(4, "a")], tables=["ods"])
    site.correct(2)
    site.correct(3, (3, "b"))
    site.play([(5, "a")], tables=["ods"])  # the emptied day waits for its readers
    site.granary("run")
    for name in tables:
        assert site.rows(name) == [(1, "old"), (3, "b"), (4, "a"), (5, "a")], name


@pytest.mark.parametrize("origin", [FROM, SQL])
def test_keyless_append_keeps_expired_rows_within_the_range_that_it_reads_again(site, origin):
    site.define(t=f"{origin}, load: append, cursor: id")
    site.play([(9, "early")], [(2, "a")], [(3, "a")], [(4, "a")], [(5, "a")])
    assert [key for key, _ in site.rows("t")] == [2, 3, 4, 5, 9]


def test_expired_day_that_is_loaded_again_beats_no_later_one(site):
    site.define(t=f"{FROM}, {MERGE}")
    site.play([(1, "first")], [(1, "second")], [], [], [(5, "a")])
    site.correct(1, (1, "first"), (2, "late"))
    assert f"{day(1)} changed upstream" in site.granary("run", "dw")
    assert site.rows("t") == [(1, "second"), (2, "late"), (5, "a")]


def test_correction_whose_old_rows_were_collected_is_told(site):
    site.define(t=f"{FROM}, load: append, key: [id], cursor: at")
    site.play([(1, "a"), (2, "stray")])
    site.correct(1, (1, "a"))
    site.collect()
    assert "`granary reset dw.t`" in site.granary("run")


def test_undone_correction_leaves_no_trace_before_any_day_with_rows_has_expired(site):
    site.define(t=f"{FROM}, load: append, key: [id], cursor: at")
    site.put(1, [(1, "a")])
    site.today = 2
    site.play([(3, "a")])
    site.put(1, [(1, "wrong")])
    site.granary("run", "ods", "--date", day(1), "--reload")
    reload = last_run(site.project)
    site.granary("run", "dw")
    site.granary("undo", reload)
    site.granary("run")
    assert site.rows("t") == [(1, "a"), (3, "a")]


def test_restarted_counter_is_noticed_in_a_table_of_two_rows(project, sqlite):
    sqlite.execute("create table log (id integer primary key, who text, amount int)")
    project.pipeline("tables: {ods.log: {from: src.log, load: append, cursor: id}}")
    sqlite.insert("log", [(1, "a", 10), (2, "b", 20)])
    project.run()
    sqlite.execute("update log set amount = amount + 1")
    project.run()
    sqlite.execute("delete from log")
    sqlite.insert("log", [(1, "c", 30)])
    assert "started again" in project.run(status=1).stderr
