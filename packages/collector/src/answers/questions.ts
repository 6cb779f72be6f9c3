const text = { type: 'string' } as const;
const number = { type: 'number' } as const;
const count = { type: 'integer', minimum: 0 } as const;

const REQUIRED = {
  trace: ['name', 'direction', 'now'],
  tagged: ['tag'],
  copies: ['name'],
  list: [],
  status: ['now'],
  audit: ['now', 'unfinishedHours', 'silentDays', 'unreadDays'],
  runs: ['name', 'limit'],
  evidence: ['name'],
} as const;

/** The JSON Schema of a `Question`. A server has only the graph of today, so it takes no `asOf`. */
export const QUESTION: object = {
  type: 'object',
  required: ['kind'],
  properties: {
    kind: { enum: Object.keys(REQUIRED) },
    name: text,
    path: text,
    column: text,
    tag: text,
    pattern: text,
    direction: { enum: ['upstream', 'downstream'] },
    tags: { type: 'array', items: text, maxItems: 100 },
    now: number,
    since: number,
    maxAgeSecs: number,
    depth: count,
    limit: count,
    unfinishedHours: count,
    silentDays: count,
    unreadDays: count,
    asOf: false,
  },
  allOf: Object.entries(REQUIRED).map(([kind, required]) => ({
    anyOf: [{ required }, { properties: { kind: { not: { const: kind } } } }],
  })),
};
