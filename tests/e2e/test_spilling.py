"""Loads by key, on tables larger than the `memory` limit."""

import pytest

from tests.e2e.layers import OPEN, run_day

ROWS = 2_000_000  # of about 150 bytes
# Each edition drops 1,000 keys and adds as many; one row in 100 changes, and one is renamed.
PIPELINE = f"""
    defaults: {{key: [id]}}
    tables:
      ods.t:
        sql: |
          select md5(i::text) id, repeat(md5((i + if(i % 100 = 0, ${{edition}}, 0))::text), 3) v,
                 if(i % 100 = 1, ${{edition}}, 0) as name, date '2023-01-01' sold
          from range(${{edition}} * 1000, {ROWS} + ${{edition}} * 1000) t(i)
      dw.merge: {{from: ods.t, load: merge}}
      dw.history: {{from: ods.t, load: history, overwrite: [name], surrogate_key: sk}}
      dw.fact: {{from: ods.t, load: append, lookups: {{sk: {{from: dw.history, at: sold}}}}}}
      dw.sparse:
        sql: select if(id < '2', id, null) id, sold from ods.t
        lookups: {{sk: {{from: dw.history, at: sold}}}}
"""


@pytest.mark.sweep
def test_merge_history_and_lookups_spill_and_finish(project):
    project.configure(memory="256MB", workers=2, vars={"edition": 0})
    project.pipeline(PIPELINE)
    for number in 1, 2:
        for table in "ods.t", "dw.merge", "dw.history":
            run_day(project, number, table, "-D", f"edition={number}")
    for table in "dw.fact", "dw.sparse":  # each needs that memory to itself
        run_day(project, 2, table)
    total = "select count(*), sum(hash(id, v, name)) from"
    wanted = project.query(f"{total} ods.t")
    assert project.query(f"{total} dw.merge where _deleted_on is null") == wanted
    assert project.query(f"{total} dw.history where end_date = '{OPEN}'") == wanted
    closed = 1000 + (ROWS - 1000) // 100
    assert project.query("select count(*) from dw.history") == [(ROWS + closed,)]
    assert project.query("select count(*), min(sign(sk)) from dw.fact") == [(ROWS, 1)]
    found = "select count(*), bool_and((sk > 0) = (id is not null)) from dw.sparse"
    assert project.query(found) == [(ROWS, True)]
