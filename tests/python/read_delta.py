"""Usage: read_delta.py READER LAKE TABLE...
       read_delta.py READER LAKE --watch TABLE

Prints, as JSON, the rows of each TABLE as READER finds them through its Delta log, with dates and times as text.
With --watch, prints the rows of TABLE on a line of their own again and again, until the file `stop` exists.
A lake in S3 needs AWS_ENDPOINT_URL, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
"""

import datetime
import json
import os
import sys
from pathlib import Path


def s3_options():
    # Even with keys, an AWS library may ask the cloud's metadata address for the region.
    os.environ.update(AWS_REGION="us-east-1", AWS_EC2_METADATA_DISABLED="true")
    os.environ["AWS_EC2_METADATA_SERVICE_ENDPOINT"] = os.environ["AWS_ENDPOINT_URL"]
    names = ["AWS_ENDPOINT_URL", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"]
    return {name.lower(): os.environ[name] for name in names} | {"aws_region": "us-east-1", "aws_allow_http": "true"}


def deltalake(url):
    from deltalake import DeltaTable

    return DeltaTable(url, storage_options=s3_options() if "://" in url else None).to_pyarrow_table(engine="datafusion")


def polars(url):
    import polars

    return polars.read_delta(url, storage_options=s3_options() if "://" in url else None).to_arrow()


def duckdb(url):
    from duckdb_delta import connect

    if "://" in url:
        endpoint, key, secret, region, _ = s3_options().values()
        connect().execute(
            f"""create secret if not exists lake (type s3, key_id '{key}', secret '{secret}', region '{region}',
                endpoint '{endpoint.removeprefix("http://")}', use_ssl false, url_style 'path')"""
        )
    return connect().execute("select * from delta_scan(?)", [url]).to_arrow_table()


def clickhouse(url):
    import chdb

    table = f"deltaLakeLocal('{url}')"
    if "://" in url:
        endpoint, key, secret, *_ = s3_options().values()
        table = f"deltaLake('{endpoint}/{url.removeprefix('s3://')}', '{key}', '{secret}')"
    return chdb.query(f"select * from {table}", "ArrowTable")


def as_text(value):
    if isinstance(value, datetime.datetime):
        return value.astimezone(datetime.UTC).isoformat().replace("+00:00", "Z")
    return value.isoformat()


def main():
    reader, lake, *tables = sys.argv[1:]
    read = {"deltalake": deltalake, "polars": polars, "duckdb": duckdb, "clickhouse": clickhouse}[reader]
    lake = lake if "://" in lake else Path(lake).resolve()

    def rows(table):
        return read(f"{lake}/tables/{table}").to_pylist()

    if tables[0] != "--watch":
        print(json.dumps({table: rows(table) for table in tables}, default=as_text))
        return
    while not Path("stop").exists():
        print(json.dumps(rows(tables[1]), default=as_text), flush=True)


if __name__ == "__main__":
    main()
