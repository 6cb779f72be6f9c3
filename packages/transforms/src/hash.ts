import {
  type Batch,
  type Cell,
  DecodedCells,
  defineTransform,
  maskedFrom,
  type OptionFault,
  option,
  TEXT,
  type Transform,
  textOf,
} from '@faucet/core';
import { mapValues } from './columns/columns.ts';
import { intoFaults, writeInto } from './columns/into.ts';
import { rawDigests } from './masking/digests.ts';
import { Masker } from './masking/masker.ts';
import { maskingOptions, NAMES_OR_PATHS } from './masking/options.ts';

type Digest = (text: string) => string;

export const hash = defineTransform({
  type: 'hash',
  summary: 'Replace values with their digest, so that they still join but cannot be read.',
  isStateless: true,
  keepsApart: () => true,
  options: option.object('', {
    fields: option
      .list(
        `The fields to hash, ${NAMES_OR_PATHS}. Text is hashed as UTF-8, other values as compact JSON. Null is skipped.`,
        option.string(),
        {
          nonEmpty: true,
        },
      )
      .example(['email']),
    algorithm: option.choice('The digest function.', ['sha256', 'blake3']).default('sha256'),
    encoding: option.choice('Lowercase hex, or padded base64.', ['hex', 'base64']).default('hex'),
    salt: option
      .string(
        'Text put before each value. Without one, a guessable value can be found from its digest, so a column tagged pii needs one.',
      )
      .secret()
      .optional()
      .example('${env:HASH_SALT}'),
    into: option
      .string('Write the digest to this field and keep the original. `fields` must then list just one.')
      .optional()
      .example('email_hash'),
    ...maskingOptions,
  }),
  check: ({ fields, into }): OptionFault[] => intoFaults('hash', fields, into),
  async create({ algorithm, encoding, salt = '', into, ...choice }, { log }): Promise<Transform> {
    const unsalted = await loadDigest(algorithm, encoding);
    const digest: Digest = (text) => unsalted(salt + text);
    const hasKernel = algorithm === 'sha256' && encoding === 'hex';
    const masker = new Masker('hash', choice, log, {
      type: TEXT,
      ofValue: (value) => (value === null ? null : digest(textOf(value))),
      ofColumn: (cells, { rowCount }) =>
        (hasKernel ? rawDigests(cells, rowCount, salt) : undefined) ??
        mapValues(cells, rowCount, (value) => digest(textOf(value))),
    });
    if (into === undefined || choice.fields.includes(into)) return masker;
    return {
      expectedFields: [],
      unmatchedFields: () => masker.unmatchedFields(),
      apply: masker.onItsFields((batch) => hashInto(batch, masker, into, digest), into),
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

function hashInto(batch: Batch, masker: Masker, into: string, digest: Digest): Batch {
  return masker.pick(batch).reduce((result, { field, cells }) => {
    // A null is skipped: the target keeps what it had in that row.
    const digests = cells
      .values()
      .map((cell): Cell => (cell === undefined || cell === null ? undefined : digest(textOf(cell))));
    return writeInto(result, {
      field: { name: into, type: TEXT, origins: maskedFrom(field.origins) },
      cells: new DecodedCells(digests),
    });
  }, batch);
}
