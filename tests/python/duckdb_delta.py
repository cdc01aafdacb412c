"""DuckDB with its Delta and S3 extensions, which are built for one release. scripts/install-test-tools has them."""

import sys
from functools import cache
from pathlib import Path

FOLDER = Path(sys.prefix) / "duckdb_delta"


@cache
def connect():
    sys.path.insert(0, str(FOLDER))
    import duckdb

    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    for name in ("httpfs", "delta"):
        connection.load_extension(str(next(FOLDER.rglob(f"{name}.duckdb_extension"))))
    return connection
