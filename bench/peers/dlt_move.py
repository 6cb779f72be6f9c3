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


def read_postgres(url):
    import connectorx

    yield from connectorx.read_sql(url, "select * from orders", return_type="arrow_stream", batch_size=100_000)


def chain(batch):
    columns = dict(zip(batch.schema.names, batch.columns))
    columns["id"] = columns["id"].cast(pa.int64())
    columns["amount"] = columns["amount"].cast(pa.decimal128(12, 2))
    kept = pa.table(columns).filter(pc.equal(columns["paid"], "t"))
    emails = kept["customer_email"].cast(pa.binary()).to_pylist()
    digests = pa.array([hashlib.sha256(email).hexdigest() for email in emails])
    return kept.set_column(kept.schema.get_field_index("customer_email"), "customer_email", digests)


def main(source, sink, steps, url):
    batches = {"csv": read_csv, "jsonl": read_jsonl, "postgres": read_postgres}[source](url)
    if steps == "chain":
        batches = (chain(batch) for batch in batches)
    if sink == "postgres":
        # It insists on a password, which the server does not ask for.
        destination = dlt.destinations.postgres(url.replace("postgres://postgres@", "postgresql://postgres:unused@"))
    else:
        destination = dlt.destinations.filesystem("output")
    with tempfile.TemporaryDirectory(dir=".") as work:
        pipeline = dlt.pipeline("bench", pipelines_dir=work, destination=destination, dataset_name="public")
        pipeline.run(batches, table_name="target", loader_file_format="csv" if sink == "postgres" else "jsonl")


if __name__ == "__main__":
    main(*sys.argv[1:])
