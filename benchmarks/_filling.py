"""Rows made in SQL, which is a hundred times quicker than through the API."""

from contextlib import contextmanager

_TIME = {
    "sqlite": "strftime('%Y-%m-%d %H:%M:%S.000000', {}, 'unixepoch')",
    "postgresql": "to_timestamp({})",
}


def moment(tx, epoch_s):
    return _TIME[tx.dialect.name].format(epoch_s)


def as_json(tx, text):
    return text if tx.dialect.name == "sqlite" else f"CAST({text} AS json)"


def execute(tx, statement):
    tx.connection.cursor().execute(statement)


def copy(tx, table, where, count, joins="", **columns):
    """Add `count` copies of one row, `t`. `columns` are in SQL, where `n` counts the copies from 0."""
    names = [column.name for column in table.c]
    assert set(columns) <= set(names), set(columns) - set(names)
    execute(
        tx,
        f"""WITH RECURSIVE numbers(n) AS
            (SELECT CAST(0 AS BIGINT) UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < {count})
        INSERT INTO {table.name} ({", ".join(f'"{name}"' for name in names)})
        SELECT {", ".join(str(columns.get(name, f't."{name}"')) for name in names)}
        FROM (SELECT * FROM {table.name} WHERE {where} LIMIT 1) t CROSS JOIN numbers {joins}""",
    )


def label(tx, where, **values):
    for key, value in values.items():
        execute(
            tx,
            f"INSERT INTO result_labels (result_id, key, value, ordered_at) "
            f"SELECT id, '{key}', {value}, ordered_at FROM results WHERE {where}",
        )


@contextmanager
def in_bulk(tx, *tables):
    """Indexes are built once at the end, and PostgreSQL checks no foreign key."""
    is_sqlite = tx.dialect.name == "sqlite"
    execute(
        tx, "PRAGMA cache_size = -200000" if is_sqlite else "SET LOCAL session_replication_role = replica"
    )
    indexes = [index for table in tables for index in table.indexes]
    for index in indexes:
        index.drop(tx)
    yield
    for index in indexes:
        index.create(tx)
    if is_sqlite:
        execute(tx, "PRAGMA cache_size = -2000")
