"""One move through dlt at its fastest: Arrow batches in, and its CSV loader into Postgres."""

import hashlib
import os
import sys
import tempfile

os.environ["RUNTIME__DLTHUB_TELEMETRY"] = "false"
os.environ["DATA_WRITER__DISABLE_COMPRESSION"] = "true"
# Several files let it normalize and load on every core.
os.environ["DATA_WRITER__FILE_MAX_ITEMS"] = "500000"
os.environ["NORMALIZE__WORKERS"] = str(os.cpu_count())

import dlt
import pyarrow as pa
import pyarrow.compute as pc

TEXT_COLUMNS = ["customer_email", "note", "amount", "created_at", "paid", "payload"]


def read_csv(_url):
    from pyarrow import csv

    yield from csv.open_csv(
        "orders.csv",
        read_options=csv.ReadOptions(block_size=16 << 20),
        parse_options=csv.ParseOptions(newlines_in_values=True),
        convert_options=csv.ConvertOptions(
            column_types={name: pa.string() for name in ["id", *TEXT_COLUMNS]}, strings_can_be_null=True
        ),
    )


def read_jsonl(_url):
    import orjson
    from pyarrow import json

    options = json.ParseOptions(explicit_schema=pa.schema({"created_at": pa.string()}))
    for batch in json.open_json("orders.jsonl", json.ReadOptions(block_size=16 << 20), options):
        # The CSV loader takes no nested column.
        texts = pa.array(map(orjson.dumps, batch["payload"].to_pylist()), pa.string())
        yield batch.set_column(batch.schema.get_field_index("payload"), "payload", texts)


def read_database(url, table="orders"):
    import connectorx

    yield from connectorx.read_sql(url, f"select * from {table}", return_type="arrow_stream", batch_size=100_000)


def read_sqlite(_url):
    return read_database(f"sqlite://{os.path.abspath('orders.db')}")


def read_parquet(_url):
    from pyarrow import parquet

    yield from parquet.ParquetFile("orders.parquet", arrow_extensions_enabled=False).iter_batches(100_000)


def read_tables(url):
    return [dlt.resource(read_database(url, f"whole.t{at}"), name=f"t{at}", parallelized=True) for at in range(50)]


READERS = {
    "csv": read_csv,
    "jsonl": read_jsonl,
    "postgres": read_database,
    "mysql": read_database,
    "sqlite": read_sqlite,
    "parquet": read_parquet,
    "tables": read_tables,
}


def chain(batch):
    columns = dict(zip(batch.schema.names, batch.columns))
    columns["id"] = columns["id"].cast(pa.int64())
    columns["amount"] = columns["amount"].cast(pa.decimal128(12, 2))
    kept = pa.table(columns).filter(pc.equal(columns["paid"], "t"))
    emails = kept["customer_email"].cast(pa.binary()).to_pylist()
    digests = pa.array([hashlib.sha256(email).hexdigest() for email in emails])
    return kept.set_column(kept.schema.get_field_index("customer_email"), "customer_email", digests)


def with_times(batch):
    """MariaDB takes no offset in the text of a time."""
    times = batch["created_at"].cast(pa.timestamp("us", "UTC"))
    return batch.set_column(batch.schema.get_field_index("created_at"), "created_at", times)


def destination_of(sink, url):
    """The destination, its dataset, and the fastest format that it loads."""
    if sink in ("postgres", "tables"):
        # It insists on a password, which the server does not ask for.
        postgres = dlt.destinations.postgres(url.replace("postgres://postgres@", "postgresql://postgres:unused@"))
        return postgres, "copy" if sink == "tables" else "public", "csv"
    if sink == "mysql":
        return dlt.destinations.sqlalchemy(url.replace("mysql:", "mysql+pymysql:")), url.split("/")[-1], "parquet"
    if sink == "sqlite":
        return dlt.destinations.sqlalchemy("sqlite:///target.db"), "main", "parquet"
    return dlt.destinations.filesystem("files" if sink == "parquet" else "output"), "public", sink


def main(source, sink, steps, url):
    batches = READERS[source](url)
    if steps == "chain":
        batches = (chain(batch) for batch in batches)
    if sink == "mysql":
        batches = (with_times(batch) for batch in batches)
    destination, dataset, file_format = destination_of(sink, url)
    with tempfile.TemporaryDirectory(dir=".") as work:
        pipeline = dlt.pipeline("bench", pipelines_dir=work, destination=destination, dataset_name=dataset)
        pipeline.run(batches, table_name=None if sink == "tables" else "target", loader_file_format=file_format)


if __name__ == "__main__":
    main(*sys.argv[1:])
