"""Usage: run_example.py CODE

Runs one example of the docs, with DuckDB's Delta extension in place so that nothing is downloaded.
"""

import sys

import duckdb_delta


def main() -> None:
    connection = duckdb_delta.connect()
    import duckdb  # only now is it the release that fits the extension

    duckdb.set_default_connection(connection)
    exec(sys.argv[1], {})


if __name__ == "__main__":
    main()
