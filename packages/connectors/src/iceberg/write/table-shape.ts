// A table's columns and partitions: as the kit sees them, and as a commit changes them.
import { didYouMean, FaucetError, quoted } from '@faucet/core';
import type * as kit from '@faucet/tables/write/dialect.ts';
import {
  type IcebergField,
  type PartitionSpec,
  type Schema,
  schemaOf,
  specOf,
  type TableMetadata,
} from '../catalog/metadata.ts';
import { duckTypeOf, icebergTypeOf, isWritable, typeName } from '../catalog/types.ts';
import type { SinkOptions } from '../options/sink.ts';
import { nameClash } from '../read/scan.ts';
import { partitionProblem, specText } from '../snapshot/partitions.ts';
import { familyOf } from '../snapshot/single-values.ts';
import { type ColumnType, columnType } from './column-types.ts';

type Columns = kit.TableColumns<ColumnType>;
type Partitions = SinkOptions['partition_spec'];

const FIRST_PARTITION_ID = 1000;

export function unloadable(metadata: TableMetadata, wanted: Partitions): kit.Table['unloadable'] {
  const version = metadata['format-version'];
  if (version !== 2)
    return {
      problem: `it has format version ${version}, and faucet writes version 2`,
      hint: version < 2 ? 'Set its property format-version to 2.' : 'Load a table of version 2.',
    };
  const [schema, spec] = [schemaOf(metadata), specOf(metadata)];
  const odd = schema.fields.find(({ type }) => !isWritable(type));
  if (odd !== undefined)
    return {
      problem: `its column ${quoted(odd.name)} is of type ${typeName(odd.type)}`,
      hint: 'Use binary in place of fixed.',
    };
  const problem = nameClash(schema.fields) ?? partitionProblem(spec, schema);
  if (problem !== undefined) return { problem, hint: 'Change the table, or load another.' };
  const has = specText(spec, schema);
  const asked = wanted?.map(({ source, transform }) => `${transform}(${source})`).join(', ');
  if (asked === undefined || asked.toLowerCase() === has.toLowerCase()) return undefined;
  return {
    problem: `it is partitioned by ${has || 'nothing'}, and partition_spec says ${asked || 'nothing'}`,
    hint: "Change the table's partitions, or leave partition_spec out.",
  };
}

export function described(metadata: TableMetadata, wanted: Partitions): kit.Table<ColumnType> {
  const { fields, 'identifier-field-ids': identifiers = [] } = schemaOf(metadata);
  const columns = fields.map(({ id, name, type, required }): kit.TableColumn<ColumnType> => {
    const isIdentifier = identifiers.includes(id);
    const plain = { name, hasDefault: false, isGenerated: false };
    return { ...plain, type: { ...columnType(type), isIdentifier }, isRequired: required && !isIdentifier };
  });
  return {
    columns: new Map(columns.map((column) => [column.name, column])),
    unloadable: unloadable(metadata, wanted),
  };
}

function newField({ name, type }: kit.TableColumn<ColumnType>, nextId: () => number): IcebergField {
  return { id: nextId(), name, required: false, type: icebergTypeOf(duckTypeOf(type.stored), nextId) };
}

/** The request that creates a table with these columns. Throws unless they can be partitioned so. */
export function newTable(
  columns: Columns,
  { table, partition_spec = [] }: SinkOptions,
  doing: string,
): object {
  let lastId = 0;
  const schema: Schema = {
    type: 'struct',
    'schema-id': 0,
    fields: Array.from(columns.values(), (column) => newField(column, () => ++lastId)),
  };
  const fields = partition_spec.map(({ source, transform }, at) => {
    const column = schema.fields.find(({ name }) => name.toLowerCase() === source.toLowerCase());
    if (column === undefined)
      throw new FaucetError(
        'UNKNOWN_FIELD',
        `${doing}: partition_spec names ${quoted(source)}, which no record has`,
        {
          hint: didYouMean(source, columns.keys()),
        },
      );
    let name = transform === 'identity' ? column.name : `${column.name}_${familyOf(transform)}`;
    while (transform !== 'identity' && columns.has(name)) name += '_';
    return { 'source-id': column.id, 'field-id': FIRST_PARTITION_ID + at, name, transform };
  });
  const spec: PartitionSpec = { 'spec-id': 0, fields };
  const problem = partitionProblem(spec, schema);
  if (problem !== undefined)
    throw new FaucetError('NOT_SUPPORTED', `${doing}: ${problem}`, {
      hint: 'Give the field another type with the cast transform, or change partition_spec.',
    });
  return { name: table, schema, 'partition-spec': spec, properties: { 'format-version': '2' } };
}

export interface NextSchema {
  readonly schema: Schema;
  /** Set if it is not the table's current schema. */
  readonly lastColumnId?: number;
}

/**
 * The table's schema as it is now, with the changes that the load made to `before`. Another writer may have changed
 * it meanwhile, which is harmless unless that was to a column that the load has.
 */
export function nextSchema(
  metadata: TableMetadata,
  before: Columns | undefined,
  after: Columns,
  doing: string,
): NextSchema {
  const current = schemaOf(metadata);
  const fields = [...current.fields];
  let lastColumnId = metadata['last-column-id'];
  for (const column of after.values()) {
    const at = fields.findIndex(({ name }) => name === column.name);
    const [field, old] = [fields[at], before?.get(column.name)];
    if (field === undefined && old === undefined) {
      fields.push(newField(column, () => ++lastColumnId));
      continue;
    }
    const isOfType = (other: kit.TableColumn<ColumnType> | undefined): boolean =>
      other !== undefined && field !== undefined && typeName(other.type.stored) === typeName(field.type);
    if (!isOfType(column) && !isOfType(old))
      throw new FaucetError(
        'DESTINATION_CONFLICT',
        `${doing}: another writer has changed its column ${quoted(column.name)}`,
        {
          hint: 'Nothing was stored. Run again.',
          retryable: true,
        },
      );
    const required = field!.required && !(old?.isRequired && !column.isRequired);
    if (!isOfType(column) || required !== field!.required)
      fields[at] = { ...field!, required, type: isOfType(column) ? field!.type : column.type.stored };
  }
  if (fields.every((field, at) => field === current.fields[at])) return { schema: current };
  const id = Math.max(...metadata.schemas.map((each) => each['schema-id'])) + 1;
  return { schema: { ...current, 'schema-id': id, fields }, lastColumnId };
}
