export class Refusal extends Error {
  constructor(status, message, body) {
    super(message);
    this.status = status;
    this.body = body;
  }
}

const facet = (members) => ({ _producer: true, _schemaURL: true, ...members });
const NAMED = { namespace: true, name: true };
const DATASET = {
  ...NAMED,
  'facets?': {
    'documentation?': facet({ description: true }),
    'schema?': facet({ 'fields?': [{ name: true }] }),
    'symlinks?': facet({ 'identifiers?': [NAMED] }),
    'columnLineage?': facet(),
    'dataSource?': facet(),
    'lifecycleStateChange?': facet(),
  },
};
const JOB = {
  ...NAMED,
  'facets?': {
    'documentation?': facet({ description: true }),
    'sourceCodeLocation?': facet(),
    'sql?': facet({ query: true }),
    'jobType?': facet({ processingType: true, integration: true, jobType: true }),
  },
};
const RUN = {
  runId: true,
  'facets?': {
    'nominalTime?': facet({ nominalStartTime: true }),
    'parent?': facet({ run: { runId: true }, job: NAMED }),
  },
};
const EVENT = { eventTime: true, producer: true };
const JOB_EVENT = { ...EVENT, job: JOB, 'inputs?': [DATASET], 'outputs?': [DATASET] };

/** What each kind of event must hold. `true` is any plain value, and a key that ends in ? may be left out. */
const SHAPES = {
  RunEvent: { ...JOB_EVENT, run: RUN },
  JobEvent: JOB_EVENT,
  DatasetEvent: { ...EVENT, dataset: DATASET },
};

function missingIn(value, shape, path) {
  if (value === undefined || value === null) return [`${path.join('.') || 'The body'} must not be null`];
  if ((shape === true) === (typeof value === 'object') || Array.isArray(shape) !== Array.isArray(value))
    throw new Refusal(400, 'Unable to process JSON');
  if (shape === true) return [];
  if (Array.isArray(shape)) return value.flatMap((item, at) => missingIn(item, shape[0], [...path, at]));
  return Object.entries(shape).flatMap(([written, inner]) => {
    const key = written.replace('?', '');
    const member = value[key] ?? undefined;
    return member === undefined && key !== written ? [] : missingIn(member, inner, [...path, key]);
  });
}

/** Only `schemaURL` tells the kinds apart. Throws 422 for a missing member and 400 for a malformed one. */
export function eventKind(event) {
  const kind = /\/(JobEvent|DatasetEvent)$/.exec(event?.schemaURL)?.[1] ?? 'RunEvent';
  const errors = missingIn(event, SHAPES[kind], []);
  if (errors.length > 0) throw new Refusal(422, errors[0], { errors });
  if (!/^\d{4}-\d\d-\d\dT/.test(event.eventTime) || Number.isNaN(Date.parse(event.eventTime)))
    throw new Refusal(400, 'Unable to process JSON');
  return kind;
}

export const storedNamespace = (namespace) => namespace.replace(/[^\w\-.:/@+]/gu, '_');

function illegalNamespace(namespace) {
  const cause = `namespace &apos;${namespace}&apos; has a character that is not allowed`;
  const head = `<head>\n<meta http-equiv="Content-Type" content="text/html;charset=utf-8"/>\n<title>Error 400 ${cause}</title>\n</head>`;
  return new Refusal(400, cause, {
    page: `<html>\n${head}\n<body><h2>HTTP ERROR 400 ${cause}</h2></body>\n</html>`,
  });
}

/** A job's namespace is rewritten before it is checked; an input's or an output's is checked as sent. */
export function checkNames({ job, dataset, inputs, outputs }) {
  const rewritten = [job, dataset]
    .filter(Boolean)
    .map((each) => ({ ...each, namespace: storedNamespace(each.namespace) }));
  for (const { namespace, name, facets } of [...rewritten, ...(inputs ?? []), ...(outputs ?? [])]) {
    if (!/^[\w\-.:/@+;=]{1,1024}$/.test(namespace)) throw illegalNamespace(namespace);
    if (name.trim() === '') throw new Refusal(400, 'a name must not be blank');
    if (facets?.schema?.fields?.some((field) => [...field.name].length > 255))
      throw new Refusal(500, 'a field name is longer than 255 characters');
  }
}
