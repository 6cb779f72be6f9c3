import {
  ABSENT,
  ANY,
  Ascii,
  type Batch,
  type Cell,
  type Cells,
  type Column,
  checkColumnCount,
  DecodedCells,
  epochSeconds,
  type Field,
  isList,
  isMap,
  kindOf,
  Numeral,
  parseMoment,
  RawCells,
  sourceField,
  type TypeKind,
  type Value,
  type ValueMap,
} from '@faucet/core';

const KIND_BY_TYPE = new Map<Cell, TypeKind>([
  ['integer', 'integer'],
  // Not float: a tap's numbers may have any number of digits.
  ['number', 'decimal'],
  ['boolean', 'boolean'],
  ['object', 'json'],
  ['array', 'json'],
]);
const KIND_BY_FORMAT = new Map<Cell, TypeKind>([
  ['date-time', 'timestamptz'],
  ['date', 'date'],
  ['singer.decimal', 'decimal'],
]);

function kindsOf(schema: Value): TypeKind[] {
  if (!isMap(schema)) return ['any'];
  const alternatives = schema.get('anyOf') ?? schema.get('oneOf');
  if (isList(alternatives)) return alternatives.flatMap(kindsOf);
  const type = schema.get('type');
  const ofString = KIND_BY_FORMAT.get(schema.get('format')) ?? 'text';
  return (isList(type) ? type : [type])
    .filter((each) => each !== 'null')
    .map((each) => (each === 'string' ? ofString : (KIND_BY_TYPE.get(each) ?? 'any')));
}

function kindFor(schema: Value): TypeKind {
  const kinds = new Set(kindsOf(schema));
  if (kinds.has('decimal')) kinds.delete('integer');
  if (kinds.size === 1) return [...kinds][0]!;
  return kinds.has('json') ? 'json' : 'any';
}

export function fieldsOfSchema(schema: ValueMap): Field[] {
  const properties = schema.get('properties');
  if (!isMap(properties)) return [];
  checkColumnCount(properties.size, "the tap's schema");
  return Array.from(properties, ([name, each]) => sourceField(name, { kind: kindFor(each) }));
}

/** In UTC, which is also what Singer takes a time with no offset for. */
function inUtc(text: string): string | undefined {
  const moment = parseMoment(text);
  if (moment === undefined || moment.second === 60) return undefined;
  const spelled = new Date(epochSeconds(moment) * 1000).toJSON();
  return spelled
    ? `${spelled.slice(0, -'.000Z'.length)}${moment.fraction && `.${moment.fraction}`}Z`
    : undefined;
}

/** For each kind: the value as faucet spells it, or undefined if it is not of that kind. */
const CONFORMERS: Partial<Record<TypeKind, (value: Value) => Cell>> = {
  text: (value) => (typeof value === 'string' ? value : undefined),
  boolean: (value) => (typeof value === 'boolean' ? value : undefined),
  integer: (value) => (kindOf(value) === 'integer' ? value : undefined),
  decimal(value) {
    if (typeof value === 'string') return Numeral.parse(value);
    return value instanceof Numeral ? value : undefined;
  },
  timestamptz: (value) => (typeof value === 'string' ? inUtc(value) : undefined),
  // Some taps send a date as its midnight.
  date(value) {
    const day =
      typeof value === 'string'
        ? /^(.{10})(?:T00:00:00(?:\.0+)?(?:Z|\+00:00)?)?$/.exec(value)?.[1]
        : undefined;
    return day !== undefined && parseMoment(day) !== undefined ? day : undefined;
  },
};

/** Text is the bulk of most records, and its first byte is enough to tell. */
function isAllText(cells: Cells): boolean {
  if (!(cells instanceof RawCells)) return false;
  const { bounds, chunk } = cells;
  for (let at = 0; at < bounds.length; at += 2) {
    const first = bounds[at] === ABSENT ? undefined : chunk.bytes[bounds[at]!];
    if (first !== Ascii.Quote && first !== Ascii.LowerN) return false;
  }
  return true;
}

/** Undefined if a value is not of the kind. */
function conformed(cells: Cells, kind: TypeKind): Cells | undefined {
  if (kind === 'text' && isAllText(cells)) return cells;
  const conform = CONFORMERS[kind];
  if (conform === undefined) return withNulls(cells);
  const given = cells.values();
  const values = given.map((cell) => (cell === undefined || cell === null ? null : conform(cell)));
  if (values.includes(undefined)) return undefined;
  return values.every((value, row) => value === given[row]) ? cells : new DecodedCells(values);
}

function withNulls(cells: Cells): Cells {
  return cells.hasAbsent() ? new DecodedCells(cells.values().map((cell) => cell ?? null)) : cells;
}

/**
 * The records with the schema's fields, in its order, and then any others. A field that a record leaves out is null.
 * A column that belies its type goes on untyped, so that the sink judges each value.
 */
export function withSchema(batch: Batch, fields: readonly Field[], onMisfit: (field: Field) => void): Batch {
  const sent = new Map(batch.columns.map((column) => [column.field.name, column]));
  const declared = fields.map((field): Column => {
    const cells = sent.get(field.name)?.cells ?? new DecodedCells(new Array(batch.rowCount).fill(null));
    sent.delete(field.name);
    const typed = conformed(cells, field.type.kind);
    if (typed !== undefined) return { field, cells: typed };
    onMisfit(field);
    return { field: { ...field, type: ANY }, cells: withNulls(cells) };
  });
  return { ...batch, columns: [...declared, ...sent.values()] };
}
