"""Usage: run_example.py CODE

Runs one example of the docs, with DuckDB's Delta extension in place so that nothing is downloaded.
"""

import sys

import duckdb
from duckdb_extensions import import_extension


def main() -> None:
    duckdb.sql("set autoinstall_known_extensions = false")
    import_extension("delta")
    exec(sys.argv[1], {})


if __name__ == "__main__":
    main()
