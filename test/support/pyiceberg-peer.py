# Runs the scripts that test/support/iceberg.ts sends, a JSON line for each, and answers with what each showed.
import base64, json, sys, traceback, uuid
from datetime import date, datetime, time, timezone
from decimal import Decimal

import pyarrow as pa
from pyiceberg import transforms, types
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.exceptions import NoSuchTableError
from pyiceberg.partitioning import PartitionField, PartitionSpec
from pyiceberg.schema import Schema

KINDS = {
    'integer': (pa.int64(), int),
    'decimal': (pa.decimal128(38, 9), Decimal),
    'float': (pa.float64(), float),
    'text': (pa.string(), str),
    'json': (pa.string(), str),
    'boolean': (pa.bool_(), lambda text: text == 'true'),
    'date': (pa.date32(), date.fromisoformat),
    'timestamp': (pa.timestamp('us'), datetime.fromisoformat),
    'timestamptz': (pa.timestamp('us', 'UTC'), datetime.fromisoformat),
    'bytes': (pa.binary(), base64.b64decode),
}


def spelt(value):
    if isinstance(value, dict):
        return {key: spelt(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [spelt(item) for item in value]
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, Decimal):
        return format(value, 'f')
    is_plain = value is None or isinstance(value, bool) or isinstance(value, int) and abs(value) < 2**53
    return value if is_plain else str(value)


def table():
    return catalog.load_table(name)


def create(schema, **more):
    catalog.create_namespace_if_not_exists(name[:-1])
    return catalog.create_table_if_not_exists(name, schema, **more)


def rows(**scan):
    try:
        return table().scan(**scan).to_arrow().to_pylist()
    except NoSuchTableError:
        return []


def seed(kinds, given):
    def column(key, type, parse):
        return pa.array([None if row.get(key) is None else parse(row[key]) for row in given], type)

    data = pa.table({key: column(key, *KINDS[kind]) for key, kind in kinds.items()})
    made = create(data.schema, properties={'write.parquet.row-group-limit': '1024'})
    if given:
        made.append(data)


for line in sys.stdin:
    asked, shown = json.loads(line), []
    try:
        catalog, name = RestCatalog('test', **asked['catalog']), tuple(asked['name'])
        exec(asked['script'], {**globals(), 'given': asked.get('given'), 'show': lambda value: shown.append(spelt(value))})
        print(json.dumps({'shown': shown}), flush=True)
    except Exception:
        print(json.dumps({'error': traceback.format_exc()}), flush=True)
