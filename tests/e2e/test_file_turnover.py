"""Files that are replaced, rotated, cleared away or late, over several days."""

import os
import shutil

import pytest

from tests.e2e.test_files import count, define, deliver, packed, rows


def day(n):
    return f"2020-03-{n:02}"


def run(project, n, *options, status=0):
    return project.run("--date", day(n), *options, status=status)


def deliver_days(project, name, *pairs):
    """Each pair is a day of March, or None, and a value."""
    lines = "".join(f"{day(n) if n else ''},{value}\n" for n, value in pairs)
    return deliver(project, name, "d,v\n" + lines)


def values(project):
    return "".join(value for (value,) in rows(project, "v"))


def define_by_time(project, **keys):
    define(project, files="in/*.csv", load="daily", time="d", **keys)


def diff(project, *options, status=0):
    return project.granary("diff", "ods.t", *options, status=status)


def differences(project, status):
    """The sum of what the counts differ by, and the rows that differ."""
    counts = project.listing("diff", "ods.t", "--counts", status=status)
    lines = project.listing("diff", "ods.t", status=status)
    return sum(line["diff"] for line in counts), sorted(line["change"] for line in lines)


def test_a_file_that_each_day_replaces_keeps_the_earlier_days(project):
    define_by_time(project)
    for n, dated, undated in ((1, "a", "x"), (2, "b", "y"), (3, "c", "z")):
        deliver_days(project, "in/x.csv", (n, dated), (None, undated))
        run(project, n)
    run(project, 3)
    assert values(project) == "abcxyz"
    deliver(project, "in/x.csv", "")
    run(project, 4)
    run(project, 4, "--reload", "--force")
    assert values(project) == "abcxyz"


def test_a_rolling_export_corrects_its_days_and_keeps_the_rest(project):
    define_by_time(project)
    deliver_days(project, "in/x.csv", (1, "a"), (2, "b"), (None, "d"))
    run(project, 2)
    deliver_days(project, "in/x.csv", (2, "c"), (3, "d"))
    run(project, 3)
    assert values(project) == "acd"
    assert "1 removed" in run(project, 3, "--full").stdout
    assert values(project) == "cd"


def test_a_straggler_does_not_take_the_place_of_its_day(project):
    define_by_time(project)
    deliver_days(project, "in/x.csv", *[(1, "a")] * 100)
    run(project, 1)
    deliver_days(project, "in/x.csv", (1, "late"), (2, "b"))
    assert "has lost 99 of" in run(project, 2, status=1).stderr
    assert "has lost 98 of" in run(project, 2, "--full", status=1).stderr
    assert count(project) == 100


def test_clearing_a_file_costs_no_row_and_hides_no_late_one(project):
    define_by_time(project)
    first = deliver_days(project, "in/1.csv", (1, "a"), (2, "b"), (None, "x"))
    deliver_days(project, "in/2.csv", (2, "c"), (3, "d"))
    run(project, 3)
    first.unlink()
    deliver_days(project, "in/3.csv", (3, "e"), (4, "f"), (None, "y"))
    for _ in range(2):
        run(project, 4)
        assert values(project) == "abcdefxy"
    deliver_days(project, "in/4.csv", (2, "g"))
    assert f"in/1.csv is gone, and loading {day(2)}" in run(project, 4, status=1).stderr
    assert values(project) == "abcdefxy"
    deliver_days(project, "in/1.csv", (1, "a"), (2, "b"), (None, "x"))
    run(project, 4)
    assert values(project) == "abcdefgxy"


@pytest.mark.parametrize("load", ["append", "merge"])
def test_a_cursor_skips_no_dates_files(project, load):
    define(project, files="in/${date}*.csv", load=load, key="k", cursor="k", types={"k": "int"})
    for n in (1, 2, 3):
        deliver(project, f"in/{day(n)}.csv", f"k\n{n}0\n")
    run(project, 1)
    deliver(project, f"in/{day(1)}-late.csv", "k\n15\n")
    project.run(env={"GRANARY_NOW": f"{day(4)} 02:00:00"})
    assert rows(project, "k") == [(10,), (15,), (20,), (30,)]


@pytest.mark.parametrize("keys", [{}, {"where": "d = '${date}'"}])
def test_a_months_file_is_appended_once(project, keys):
    define(project, files="in/${date:%Y%m}.csv", load="append", **keys)
    pairs = [(1, "a"), (2, "b"), (3, "c")]
    for n in (1, 2, 3):
        deliver_days(project, "in/202003.csv", *pairs[:n])
        run(project, n)
    assert values(project) == "abc"


@pytest.mark.parametrize("load", ["full", "merge", "snapshot", "history"])
def test_a_file_cut_short_on_a_later_date_fails(project, load):
    define(project, files="in.csv", load=load, key="k")
    deliver(project, "in.csv", "k,v\na,1000\nb,2000\n")
    run(project, 1)
    deliver(project, "in.csv", "k,v\na,1000\nb,20")
    assert "in.csv looks cut short" in run(project, 2, status=1).stderr
    assert values(project) == "10002000"


def test_a_file_that_never_ends_its_last_line_may_shrink(project):
    define(project, files="in.csv")
    for n, value in ((1, "2000"), (2, "20")):
        deliver(project, "in.csv", f"v\n{value}")
        run(project, n)
    assert values(project) == "20"


def test_a_log_that_grows_and_is_rotated_is_appended_once(project):
    define(project, files="in/*.csv", load="append")
    deliver(project, "in/now.csv", "v\na\n")
    run(project, 1)
    old = deliver(project, "in/now.csv", "v\na\nb\n").rename(project.root / "in/old.csv")
    deliver(project, "in/now.csv", "v\nc\n")
    run(project, 2)
    assert values(project) == "abc"
    old.unlink()
    run(project, 3)
    deliver(project, "in/other.csv", "v\na\nb\nd\n")
    run(project, 4)
    assert values(project) == "aabbcd"


@pytest.mark.parametrize("keys", [{}, {"key": "v", "partition": {"grain": "month"}}])
def test_days_that_have_left_the_file_are_no_difference(project, keys):
    define_by_time(project, **keys)
    for n, dated, undated in ((1, "a", "x"), (2, "b", "y")):
        deliver_days(project, "in/x.csv", (n, dated), (None, undated))
        run(project, n)
    assert differences(project, 0) == (0, [])
    result = diff(project)
    assert "keeps 2 rows" in result.stdout + result.stderr
    diff(project, "--from", day(1), "--to", day(1))
    deliver_days(project, "in/x.csv", (3, "a"), (None, "z"))
    assert differences(project, 3) == (2, ["added", "added"])
    for _ in range(2):
        diff(project, "--repair", "--force")
        assert values(project) == "aabxyz"
    deliver_days(project, "in/x.csv", (3, "c"), (None, "z"))
    diff(project, "--repair")
    assert rows(project, "d, v")[:3] == [(day(1), "a"), (day(2), "b"), (day(3), "c")]


def test_a_repair_corrects_a_day_and_a_run_notices_the_next_correction(project):
    define_by_time(project)
    deliver_days(project, "in/x.csv", (1, "a"), (2, "b"), (2, "c"))
    run(project, 2)
    deliver_days(project, "in/x.csv", (2, "b"))
    assert differences(project, 3) == (-1, ["removed"])
    diff(project, "--repair")
    assert values(project) == "ab"
    deliver_days(project, "in/x.csv", (2, "b"), (2, "d"), (3, "e"))
    run(project, 3)
    assert values(project) == "abde"


def test_a_repair_keeps_the_rows_of_a_file_that_was_cleared_away(project):
    define_by_time(project)
    first = deliver_days(project, "in/1.csv", (1, "a"), (2, "b"), (2, "c"), (None, "x"))
    deliver_days(project, "in/2.csv", (2, "c"), (3, "d"))
    run(project, 3)
    first.unlink()
    assert differences(project, 0) == (0, [])
    deliver_days(project, "in/3.csv", (3, "e"))
    diff(project, "--repair")
    assert values(project) == "abccdex"
    deliver_days(project, "in/4.csv", (2, "f"))
    assert "in/1.csv is gone" in diff(project, "--repair", status=1).stderr
    assert values(project) == "abccdex"


def test_a_repair_counts_a_bad_row_once(project):
    define_by_time(project, max_rejects=1)
    deliver_days(project, "in/x.csv", (1, "a"))
    run(project, 1)
    deliver(project, "in/x.csv", f"d,v\n{day(1)},b\nbad\n")
    assert ", 1 rejected" in diff(project, "--repair").stdout


@pytest.mark.parametrize("name, stored", [("in/late.csv", "a"), ("in/x.csv", "ab")])
def test_a_late_row_does_not_replace_a_day_that_has_left_the_files(project, name, stored):
    define_by_time(project)
    deliver_days(project, "in/x.csv", *[(1, value) for value in stored])
    run(project, 1)
    deliver_days(project, "in/x.csv", (2, "c"))
    run(project, 2)
    deliver_days(project, name, (1, "late"))
    assert f"only late rows for {day(1)}" in run(project, 2, status=1).stderr
    assert f"only late rows for {day(1)}" in diff(project, "--repair", status=1).stderr
    assert values(project) == stored + "c"
    run(project, 2, "--force")
    assert values(project) == "clate"


def test_an_export_of_the_last_hours_does_not_trim_its_first_day(project):
    define_by_time(project)
    lines = [f"{day(1)} 01:00:00,a\n", f"{day(1)} 09:00:00,b\n", f"{day(2)} 01:00:00,c\n"]
    deliver(project, "in/x.csv", "d,v\n" + "".join(lines))
    run(project, 2)
    deliver(project, "in/x.csv", "d,v\n" + "".join(lines[1:]))
    assert f"now starts within {day(1)}" in run(project, 2, status=1).stderr
    assert values(project) == "abc"
    deliver(project, "in/x.csv", "d,v\n" + lines[0] + lines[2])
    run(project, 2)
    assert values(project) == "ac"


@pytest.fixture
def unpacked(project, tmp_path):
    """Gives the names of the files that gzip has been started on since the last call."""
    log = tmp_path / "unpacked"
    script = f'#!/bin/sh\nbasename "$3" >>"{log}"\nexec {shutil.which("gzip")} "$@"\n'
    project.write("bin/gzip", script).chmod(0o755)
    project.env["PATH"] = f"{project.root / 'bin'}:{project.env['PATH']}"

    def take():
        names = log.read_text().split()
        log.write_text("")
        return sorted(names)

    return take


def test_an_append_unpacks_only_the_files_that_it_reads(project, unpacked):
    define(project, files="in/*.csv.gz", load="append", types={"n": "int"})
    first = deliver(project, "in/1.csv.gz", packed("gzip", "v,n\na,1\n"))
    deliver(project, "in/2.csv.gz", packed("gzip", "v,n\nb,2\n"))
    run(project, 1)
    assert unpacked() == ["1.csv.gz", "2.csv.gz"]
    deliver(project, "in/3.csv.gz", packed("gzip", "v\nc\n"))
    os.utime(first, (1, 1))
    run(project, 2)
    assert unpacked() == ["1.csv.gz", "3.csv.gz"]
    run(project, 3)
    deliver(project, "in/4.csv.gz", packed("gzip", "v\nd\n"))
    assert "in/4.csv.gz has no column n" in run(project, 4).stderr
    assert unpacked() == ["4.csv.gz"]
    assert rows(project) == [("a", 1), ("b", 2), ("c", None), ("d", None)]


def test_files_that_an_append_has_read_still_give_it_their_columns(project):
    keys = {"files": "in/*.csv", "load": "append"}
    define(project, **keys, columns=["v", {"m": "n || '!'"}])
    for n, content in enumerate(("v,n,o\na,1,x\n", "v\nb\n", "v\nc\n"), 1):
        deliver(project, f"in/{n}.csv", content)
        run(project, n)
    assert rows(project) == [("a", "1!"), ("b", None), ("c", None)]
    define(project, **keys)
    run(project, 3, "--full")
    assert rows(project, "v, o") == [("a", "x"), ("b", None), ("c", None)]


def test_a_file_that_is_touched_and_later_renamed_is_appended_once(project):
    define(project, files="in/*.csv", load="append")
    file = deliver(project, "in/1.csv", "v\na\n")
    run(project, 1)
    os.utime(file, (1, 1))
    run(project, 2)
    file.rename(project.root / "in/old.csv")
    run(project, 3)
    assert values(project) == "a"
