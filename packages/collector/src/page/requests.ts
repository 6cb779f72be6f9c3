// The JSON Schemas of what the page sends. Fastify drops the keys that they do not name.

import { LONGEST_SEARCH } from '@faucet/viewer';

/** More than a reader makes by hand. */
const MOST_CHOICES = 1000;

const TEXT = { type: 'string' } as const;

function objectOf(properties: object, required: readonly string[]): object {
  return { type: 'object', properties, required, additionalProperties: false };
}

function listOf(items: object): object {
  return { type: 'array', items, maxItems: MOST_CHOICES };
}

const SUBJECT = {
  ...objectOf({ job: TEXT, dataset: TEXT, column: TEXT }, []),
  oneOf: [{ required: ['dataset'] }, { required: ['job'] }],
  dependencies: { column: ['dataset'] },
};

const COUNTS = listOf({
  type: 'array',
  items: [TEXT, { type: 'integer', minimum: 0 }],
  minItems: 2,
  maxItems: 2,
});

const REQUEST = objectOf(
  {
    selection: SUBJECT,
    focus: SUBJECT,
    depth: { type: 'integer', minimum: 1 },
    move: { enum: ['select', 'focus'] },
    more: listOf(objectOf({ subject: SUBJECT, side: { enum: ['inputs', 'outputs'] } }, ['subject', 'side'])),
    rows: COUNTS,
    lengths: COUNTS,
  },
  ['depth', 'more', 'rows', 'lengths'],
);

export const VIEW_BODY: object = objectOf({ request: REQUEST, digest: TEXT }, ['request']);
export const SEARCH_BODY: object = objectOf({ typed: { ...TEXT, maxLength: LONGEST_SEARCH } }, ['typed']);
