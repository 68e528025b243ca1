"""A `merge` or `append` of files or a source by date, when a date that it has passed changes."""

import random
import re
import shlex

import pytest

from tests.e2e.layers import day, night_after, run_day

KINDS = {
    "merge": "load: merge, key: [id]",
    "append": "load: append, key: [id]",
    "milestones": "load: merge, key: [id], milestones: [v]",
}
FILES = "files: 'in/${date}.csv', types: {id: int}"
SOURCE = "from: src.log, columns: [id, v], where: \"at = '${date}'\""


def define(project, origin, kinds=KINDS):
    project.pipeline("tables:\n" + "".join(f"  t.{k}: {{{origin}, {KINDS[k]}}}\n" for k in kinds))


def deliver(project, number, rows, name="in/{}.csv"):
    lines = "".join(f"{key},{value or ''}\n" for key, value in rows.items())
    # A new file, so that it differs from the old one however coarse the clock is.
    project.write("new", f"id,v\n{lines}").rename(project.write(name.format(day(number)), ""))


def held(project, kind):
    return dict(project.query(f"select id, v from t.{kind}"))


def folded(days, kind):
    table = {}
    for _, rows in sorted(days.items()):
        for key, value in rows.items():
            if key not in table or kind == "merge" or (kind == "milestones" and value):
                table[key] = value
    return table


def play(project, *days):
    for number, rows in enumerate(days, 1):
        deliver(project, number, rows)
        project.run(env=night_after(number))


@pytest.mark.parametrize(
    "seed", [1, *(pytest.param(seed, marks=pytest.mark.sweep) for seed in range(2, 4))]
)
def test_tables_follow_files_that_are_delivered_again(project, seed):
    rng = random.Random(seed)
    define(project, FILES)
    days = {}
    for today in range(1, 5):
        for number in {today, rng.randint(1, today), rng.randint(1, today)}:
            days[number] = {k: rng.choice(["a", "b", None]) for k in rng.sample(range(8), 3)}
            deliver(project, number, days[number])
        if rng.random() < 0.3:
            project.granary("gc", "--older-than", 0, env=night_after(99))
        project.run(env=night_after(today))
        for kind in KINDS:
            assert held(project, kind) == folded(days, kind), (kind, days)


def test_cleared_files_cost_no_rows_and_what_cannot_be_taken_back_is_told(project):
    define(project, FILES, ["merge"])
    play(project, {1: "first", 2: "old"}, {1: "wrong", 3: "stray", 4: "stray"})
    (project.root / f"in/{day(1)}.csv").unlink()
    deliver(project, 2, {4: "stray"})
    project.run(env=night_after(2))
    assert held(project, "merge") == {1: "first", 2: "old", 4: "stray"}
    project.granary("gc", "--older-than", 0, env=night_after(99))
    deliver(project, 2, {5: "new"})
    told = project.run(env=night_after(2)).stderr
    assert f"files of {day(1)} are gone" in told
    assert "granary reset t.merge" in told
    assert held(project, "merge") == {1: "first", 2: "old", 4: "stray", 5: "new"}


@pytest.mark.sweep
def test_date_that_is_emptied_after_one_whose_lone_marker_was_cleared(project):
    define(project, "files: 'in/${date}/*.csv', marker: _OK", ["merge"])
    for number, rows in (1, {1: "first"}), (2, None), (3, {1: "wrong", 2: "stray"}):
        if rows:
            deliver(project, number, rows, "in/{}/a.csv")
        project.write(f"in/{day(number)}/_OK", "")
        project.run(env=night_after(number))
    (project.root / f"in/{day(2)}/_OK").unlink()
    project.granary("gc", "--older-than", 0, env=night_after(99))
    project.write(f"in/{day(3)}/a.csv", "")
    project.run("--force", env=night_after(3))
    assert held(project, "merge") == {"1": "first"}


@pytest.mark.sweep
def test_files_of_an_earlier_layout_do_not_hold_up_a_correction(project):
    define(project, FILES, ["merge"])
    play(project, {1: "a"})
    define(project, f"{FILES}, delimiter: ';'", ["merge"])
    for rows, options in ("2;a", ["--force"]), ("2;bb", []), ("2;ccc", []):
        project.write(f"in/{day(2)}.csv", f"id;v\n{rows}\n")
        told = project.run(*options, env=night_after(2)).stderr
        assert held(project, "merge") == {1: "a", 2: rows[2:]}
        if not options:
            assert ("another definition" if rows == "2;bb" else "could not be checked") in told
            project.granary("gc", "--older-than", 0, env=night_after(99))


def test_bad_rows_of_a_corrected_file_are_recorded_once(project):
    define(project, f"{FILES}, max_rejects: 1", ["append"])
    play(project, {1: "a"})
    deliver(project, 1, {2: "a", "bad": "b"})
    assert project.run(env=night_after(1)).stderr.count("set aside") == 1
    assert len(project.listing("rejects", "t.append")) == 1
    assert held(project, "append") == {2: "a"}


def test_file_that_would_take_most_rows_away_stops_until_forced(project):
    define(project, FILES, ["append"])
    play(project, dict.fromkeys(range(100), "a"))
    deliver(project, 1, {0: "a"})
    assert "lost 99 of" in project.run(env=night_after(1), status=1).stderr
    project.run("--force", env=night_after(1))
    assert held(project, "append") == {0: "a"}


def test_file_under_a_name_that_comes_round_again_takes_no_rows_away(project):
    define(project, "files: 'in/${day}.csv', types: {id: int}", ["append"])
    for number in 1, 32:
        deliver(project, number, {number: "a"}, "in/01.csv")
        run_day(project, number)
    assert held(project, "append") == {1: "a", 32: "a"}


def test_history_notices_a_second_correction_of_an_earlier_file(project):
    project.pipeline(f"tables:\n  t.history: {{{FILES}, load: history, key: [id]}}\n")
    play(project, {1: "a"}, {2: "a"})
    for value in "b", "c":
        deliver(project, 1, {1: value})
        project.run(env=night_after(2))
        assert held(project, "history") == {1: value, 2: "a"}


@pytest.mark.parametrize("kind", ["merge", "append"])
def test_rows_that_a_source_no_longer_gives_stay_and_are_named(project, sqlite, kind):
    sqlite.execute("create table log (id int, v text, at date)")
    sqlite.insert("log", [(key, "a", day(n)) for key, n in [(1, 1), (2, 2), (3, 2), (4, 3)]])
    define(project, SOURCE, [kind])
    project.granary("backfill", "t", "--from", day(1), "--to", day(3))
    sqlite.insert("log", [(5, "late", day(1))])
    assert "reset" not in run_day(project, 1, "--reload").stderr
    sqlite.execute("delete from log where id = 3")
    told = run_day(project, 2, "--reload").stderr
    assert "keeps 1 row that its dates no longer give (id = 3)" in told
    assert set(held(project, kind)) == {1, 2, 3, 4, 5}
    for command in re.findall("`granary (.*?)`", told):
        project.granary(*shlex.split(command))
    assert set(held(project, kind)) == {1, 2, 4, 5}


@pytest.mark.sweep
def test_source_is_not_asked_for_a_long_past_to_name_such_rows(project, sqlite):
    sqlite.execute("create table log (id int, v text, at date)")
    define(project, SOURCE, ["append"])
    project.granary("backfill", "t", "--from", day(1), "--to", day(33))
    assert "reset" not in run_day(project, 33, "--reload").stderr
    project.granary("gc", "--older-than", 0)
    assert "no longer kept; to hold only" in run_day(project, 33, "--reload").stderr
