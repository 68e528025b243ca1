"""Source tables of shapes that granary was not tuned for, in SQL that MySQL and MariaDB share."""

import hashlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from datetime import date, timedelta

from tests.support.database import MysqlDatabase
from tests.support.project import wait_until
from tests.support.server import Server

LAST_DAY = date(2022, 12, 31)
BLOCK = 1000
HEX = "left(sha2(n, 256), 32)"
UUID = f"insert(insert(insert(insert({HEX}, 21, 0, '-'), 17, 0, '-'), 13, 0, '-'), 9, 0, '-')"
# 512 characters that compress about as well as prose does.
NOISE = f"concat({', '.join(f'sha2(n * 4 + {part}, 512)' for part in range(4))})"
WIDE_KINDS = (
    ("int", "n % 1000 + {}"),
    ("varchar(12)", "concat('v', (n * {}) % 5000)"),
    ("decimal(12, 2)", "(n + {}) / 100"),
    ("date", "date '2020-01-01' + interval (n + {}) % 700 day"),
)

Columns = dict[str, tuple[str, str]]  # a name's type, and its value for row n


def wide_columns(count: int) -> Columns:
    kinds = (WIDE_KINDS[number % len(WIDE_KINDS)] for number in range(count))
    return {f"c{i}": (kind, value.format(i + 1)) for i, (kind, value) in enumerate(kinds)}


@dataclass(frozen=True)
class Shape:
    """Beside its own columns, each has a row number `n`, a `day`, an `amount` and a `note`."""

    title: str
    rows: int = 3_000_000  # of the large table; a tenth of them fills a load's buffers
    key: str | None = "n"
    columns: Columns = field(default_factory=dict)
    days: int = 60
    is_scattered: bool = False


SHAPES = {
    "uuid": Shape("a UUID key", key="id", columns={"id": ("char(36)", UUID)}),
    "composite": Shape(
        "a key of three columns",
        key="shop, ticket, line",
        columns={
            "shop": ("varchar(8)", "concat('shop', n % 3)"),
            "ticket": ("int", "n div 12"),
            "line": ("smallint", "n % 12"),
        },
    ),
    "keyless": Shape("no key", key=None),
    "text": Shape(
        "long text and blobs",
        200_000,
        days=10,
        columns={
            "body": ("mediumtext", f"repeat({NOISE}, if(n % 500, 1 + n % 15, 1000))"),
            "image": ("mediumblob", f"repeat(unhex({NOISE}), 1 + n % 31)"),
        },
    ),
    "wide": Shape("500 columns", 200_000, columns=wide_columns(496), days=2),
    "scattered": Shape("dates scattered against key order", days=365, is_scattered=True),
    "huge": Shape("one huge partition", days=1),
}


class ShapedTable:
    """The table `t`, loaded once and kept in the server's data folder."""

    def __init__(self, server: Server, name: str, rows: int) -> None:
        self.shape = SHAPES[name]
        self.rows = rows
        self.first_day = LAST_DAY - timedelta(days=self.shape.days - 1)
        self.database = MysqlDatabase(server, f"{name}{rows}")
        script = self._creation() + self._insertion(1, rows, self._first_days())
        stamp = server.data / f"{self.database.name}.loaded"
        digest = hashlib.sha256(script.encode()).hexdigest()
        if not stamp.exists() or stamp.read_text() != digest:
            stamp.unlink(missing_ok=True)
            self.database.execute(f"{script} analyze table t; flush engine logs;")
            stamp.write_text(digest)
        self.database.execute(f"delete from t where n > {rows}")  # an earlier run's next day
        self.totals()  # brings the table into the server's memory

    def totals(self) -> tuple[int, ...]:
        [totals] = self.database.query("select count(*), sum(amount) from t")
        return tuple(map(int, totals))

    def add_next_day(self) -> None:
        """A hundredth more rows, on the day after the last."""
        day = f"date '{LAST_DAY}' + interval 1 day"
        self.database.execute(self._insertion(self.rows + 1, self.rows + self.rows // 100, day))

    def edit(self) -> int:
        """Change about one row in a hundred, all over the table, and say how many."""
        self.database.execute("update t set amount = amount + 1 where n % 101 = 1")
        [(edited,)] = self.database.query("select count(*) from t where n % 101 = 1")
        return int(edited)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keeps whoever reads the table waiting."""
        with closing(self.database.connect()) as holder:
            holder.cursor().execute("lock tables t write")
            yield

    def wait_for_reader(self) -> None:
        waiting = "select id from information_schema.processlist where state like 'Waiting for t%'"
        wait_until(lambda: self.database.query(waiting))

    def close(self) -> None:
        self.database.close()

    def _first_days(self) -> str:
        days = self.shape.days
        offset = f"crc32(n) % {days}" if self.shape.is_scattered else f"(n - 1) * {days} div {{}}"
        return f"date '{self.first_day}' + interval {offset.format(self.rows)} day"

    def _columns(self, day: str) -> Columns:
        return {
            "n": ("bigint not null", "n"),
            "day": ("date not null", day),
            "amount": ("int", "n * 7 % 1000"),
            "note": ("varchar(40)", "concat('note ', n * 31 % 100003)"),
        } | self.shape.columns

    def _creation(self) -> str:
        parts = [f"{name} {kind}" for name, (kind, _) in self._columns("").items()]
        parts += [f"primary key ({self.shape.key})"] if self.shape.key else []
        parts += ["key (day)"] if self.shape.key == "n" else ["key (day)", "key (n)"]
        return f"""
            drop table if exists t, numbers;
            create table t ({", ".join(parts)});
            create table numbers (i int primary key);
            insert into numbers values {", ".join(f"({i})" for i in range(BLOCK))};"""

    def _insertion(self, first: int, last: int, day: str) -> str:
        values = ", ".join(value for _, value in self._columns(day).values())
        return f"""
            insert into t select {values}
            from (select {first} + (a.i * {BLOCK} + b.i) * {BLOCK} + c.i as n
                  from numbers a, numbers b, numbers c
                  where a.i <= {(last - first) // BLOCK**2} and b.i <= {(last - first) // BLOCK}) s
            where n <= {last} order by n;"""
