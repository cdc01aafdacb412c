"""DuckDB with its Delta extension, which is built for one release. scripts/install-test-tools keeps the pair apart."""

import sys
from functools import cache
from pathlib import Path

FOLDER = Path(sys.prefix) / "duckdb_delta"


@cache
def connect():
    sys.path.insert(0, str(FOLDER))
    import duckdb

    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    connection.load_extension(str(next(FOLDER.rglob("delta.duckdb_extension"))))
    return connection
