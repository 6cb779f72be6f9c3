import {
  type Batch,
  type Cell,
  type Column,
  DecodedCells,
  defineTransform,
  findColumn,
  maskedFrom,
  type OptionFault,
  option,
  TEXT,
  type Transform,
  textOf,
} from '@faucet/core';
import { changeColumns, mapValues, renamed } from './shared/columns.ts';
import { intoFaults, writeInto } from './shared/into.ts';

type Digest = (text: string) => string;

export const hash = defineTransform({
  type: 'hash',
  summary: 'Replace values with their digest, so that they still join but cannot be read.',
  options: option.object('', {
    fields: option
      .list(
        'The fields to hash: text as UTF-8, other values as compact JSON. Null is skipped.',
        option.string(),
        {
          nonEmpty: true,
        },
      )
      .example(['email']),
    algorithm: option.choice('The digest function.', ['sha256', 'blake3']).default('sha256'),
    encoding: option.choice('Lowercase hex, or padded base64.', ['hex', 'base64']).default('hex'),
    salt: option
      .string('Text put before each value. Without one, a guessable value can be found from its digest.')
      .secret()
      .optional()
      .example('${env:HASH_SALT}'),
    into: option
      .string('Write the digest to this field and keep the original. `fields` must then list just one.')
      .optional()
      .example('email_hash'),
  }),
  check: ({ fields, into }): OptionFault[] => intoFaults('hash', fields, into),
  async create({ fields, algorithm, encoding, salt = '', into }): Promise<Transform> {
    const unsalted = await loadDigest(algorithm, encoding);
    const digest: Digest = (text) => unsalted(salt + text);
    const names = new Set(fields);
    return {
      expectedFields: [...names],
      apply: (batch: Batch): Batch =>
        into === undefined || names.has(into)
          ? changeColumns(batch, names, (column) => hashed(column, digest, batch.rowCount))
          : hashInto(batch, fields[0]!, into, digest),
    };
  },
});

async function loadDigest(algorithm: 'sha256' | 'blake3', encoding: 'hex' | 'base64'): Promise<Digest> {
  if (algorithm === 'sha256') {
    const { hash: digestOf } = await import('node:crypto');
    return (text) => digestOf('sha256', text, encoding);
  }
  const { blake3 } = await import('@noble/hashes/blake3.js');
  return (text) => Buffer.from(blake3(Buffer.from(text))).toString(encoding);
}

function hashed({ field, cells }: Column, digest: Digest, rowCount: number): Column {
  return {
    field: { name: field.name, type: TEXT, origins: maskedFrom(field.origins) },
    cells: mapValues(cells, rowCount, (value) => digest(textOf(value))),
  };
}

function hashInto(batch: Batch, name: string, into: string, digest: Digest): Batch {
  const source = findColumn(batch, name);
  if (source === undefined) return batch;
  const { field, cells } = renamed(hashed(source, digest, batch.rowCount), into);
  // A null is skipped: the target keeps what it had in that row.
  const digests = { field, cells: new DecodedCells(cells.values().map((cell): Cell => cell ?? undefined)) };
  return writeInto(batch, digests);
}
