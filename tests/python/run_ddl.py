"""Usage: run_ddl.py DIALECT SCRIPT [QUERY]...

Runs SCRIPT twice in the engine and prints, as JSON, the first value of each QUERY as text.
An engine that needs a server is not run: sqlglot parses the script, and the tables it creates are printed.
"""

import json
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path

Engine = Callable[[str], list]


def duckdb() -> Engine:
    import duckdb

    connection = duckdb.connect()
    return lambda statement: connection.execute(statement).fetchall()


def duckdb_with_delta() -> Engine:
    from duckdb_delta import connect

    return lambda statement: connect().execute(statement).fetchall()


def clickhouse() -> Engine:
    from chdb.session import Session

    session = Session()
    return lambda statement: [
        json.loads(line) for line in session.query(statement, "JSONCompactEachRow").bytes().splitlines()
    ]


def spark() -> Engine:
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    from pyspark.sql import SparkSession

    session = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false").getOrCreate()
    return lambda statement: session.sql(statement).collect()


def created_tables(dialect: str, statements: list[str]) -> list[str]:
    import sqlglot

    tables = []
    for statement in statements:
        # sqlglot does not know these clauses of BigQuery's, and would give up on the whole statement.
        tree = sqlglot.parse_one(re.sub(r"(?m)^with (partition columns|connection) .*$", "", statement), read=dialect)
        if isinstance(tree, sqlglot.exp.Create) and tree.kind == "TABLE":
            tables.append(tree.find(sqlglot.exp.Table).name.lower())
    return tables


def main() -> None:
    dialect, script, *queries = sys.argv[1:]
    statements = [text for text in Path(script).read_text(encoding="utf-8").split(";\n") if text.strip()]
    engines = {
        "duckdb": duckdb_with_delta if "delta_scan(" in statements[0] else duckdb,
        "clickhouse": clickhouse,
        "spark": spark,
    }
    if dialect not in engines:
        print(json.dumps(created_tables(dialect, statements)))
        return
    execute = engines[dialect]()
    for statement in statements * 2:
        execute(statement)
    print(json.dumps([str(execute(query)[0][0]) for query in queries]))


if __name__ == "__main__":
    main()
