"""Tables with so many rows that they are grouped and matched a part at a time."""

import pytest

from tests.e2e.layers import OPEN, day, last_run, run_day

ROWS = 260_000
# An edition is its own seed: it leaves out one key in 50, and gives one in 20 a value of its own.
EDITION = f"""
    select if(i % 7 = 0, null, 'shop ' || i % 3) shop, i ticket,
           if(hash(i, ${{edition}}) % 20 = 0, ${{edition}}, 0) amount
    from range({ROWS}) t(i) where hash(i, ${{edition}}) % 1000 >= 20
""".replace("\n", " ")


def edition(number: int) -> str:
    return f"({EDITION.replace('${edition}', str(number))})"


def count(project, rows: str) -> int:
    return project.query(f"select count(*) from ({rows})")[0][0]


def assert_same(project, rows: str, wanted: str) -> None:
    found = f"(select shop, ticket, amount from {rows})"
    assert count(project, f"from {found} except all from {wanted}") == 0
    assert count(project, f"from {found}") == count(project, f"from {wanted}")


def test_merge_history_and_diff_agree_with_plain_sql(project):
    project.configure(vars={"edition": 0})
    project.pipeline(f"""
        tables:
          ods.t: {{sql: "{EDITION}"}}
          dw.merge: {{from: ods.t, load: merge, key: [shop, ticket]}}
          dw.history: {{from: ods.t, load: history, key: [shop, ticket]}}
    """)
    for number in 1, 2:
        run_day(project, number, "-D", f"edition={number}")
    old, new = edition(1), edition(2)
    gone = f"(from {old} anti join {new} using (ticket))"
    assert_same(project, "dw.merge where _deleted_on is null", new)
    assert_same(project, "dw.merge where _deleted_on is not null", gone)
    assert_same(project, f"dw.history where end_date = '{OPEN}'", new)
    assert_same(project, f"dw.history where end_date = '{day(1)}'", f"({old} except {new})")
    written = count(project, f"{new} except {old}")
    steps = project.listing("runs", last_run(project))
    assert [step["written"] for step in steps if step["table"] != "ods.t"] == [written, written]

    dates = f"{day(1)},{day(2)}"
    told = project.granary("diff", "dw.history", "--snapshots", dates, status=3).stderr
    added = count(project, f"from {new} anti join {old} using (ticket)")
    changed = written - added
    assert f"{added:,} added, {changed:,} changed, {count(project, gone):,} removed" in told


@pytest.mark.parametrize("ticket", [7, ROWS - 1])
def test_one_repeated_key_is_found(project, ticket):
    rows = f"select i ticket from range({ROWS}) t(i) union all select {ticket}"
    project.pipeline(f"""
        defaults: {{sql: {rows}}}
        tables:
          dw.merge: {{load: merge, key: [ticket]}}
          dw.checked: {{checks: [{{unique: ticket}}]}}
    """)
    assert f"2 rows for the key ticket = {ticket}" in project.run("dw.merge", status=1).stderr
    assert "2 rows" in project.run("dw.checked", status=3).stderr


def test_the_latest_of_repeated_keys_wins_even_where_one_key_has_most_rows(project):
    rows = f"select if(i % 3 = 0, i % 30000, null) id, i, [i::text] tags from range({ROWS}) t(i)"
    project.pipeline(
        f"tables: {{dw.merge: {{sql: '{rows}', load: merge, key: [id], order_by: [i]}}}}"
    )
    project.run()
    assert project.query("select id, i, tags from dw.merge order by id") == project.query(
        f"select id, max(i), arg_max(tags, i) from ({rows}) group by id order by id"
    )


def test_a_profile_counts_exactly(project):
    columns = {
        "few": "i % 10",
        "many": "if(i % 100 = 0, null, i // 2 * 2 + i % 2 * (i % 11 > 0)::int)",
        "long": "if(i % 9 = 0, null, repeat('x', 90) || i % 250000)",
        "bytes": "encode(repeat('y', i % 3) || if(i % 50 = 0, '', i::text))",
    }
    select = ", ".join(f"{value} as {name}" for name, value in columns.items())
    project.pipeline(f'tables: {{dw.t: {{sql: "select {select} from range({ROWS}) t(i)"}}}}')
    project.run()
    assert [(line["nulls"], line["distinct"]) for line in project.listing("profile", "dw.t")] == [
        project.query(f"select count(*) - count({name}), count(distinct {name}) from dw.t")[0]
        for name in columns
    ]
