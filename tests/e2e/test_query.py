"""`query` as CSV and TSV."""

import pytest

ROWS = 300_000


@pytest.fixture
def numbers(project):
    rows = f"select i, date '2023-01-01' + (i // 10000)::int d from range({ROWS}) t(i)"
    project.pipeline(f'tables: {{dw.t: {{sql: "{rows}", partition: {{by: d, grain: day}}}}}}')
    project.run()


@pytest.mark.parametrize("form", ["csv", "tsv"])
def test_rows_keep_their_order(project, numbers, form):
    def lines(sql):
        return project.granary("query", sql, "--format", form).stdout.split()

    assert lines("select i from dw.t order by i desc") == ["i", *map(str, reversed(range(ROWS)))]
    days = lines("select d from dw.t")[1:]
    assert len(days) == ROWS and days == sorted(days)
    assert lines("select i from dw.t where i < 0") == ["i"]


def test_a_late_failure_prints_no_row(project, numbers):
    sql = f"select if(i = {ROWS - 1}, error('the last row'), i) from dw.t"
    failed = project.granary("query", sql, "--format", "csv", status=1)
    assert failed.stdout == "" and "the last row" in failed.stderr
