import { checkNames, storedNamespace } from './acceptance.ts';

const ENDS = { COMPLETE: 'COMPLETED', FAIL: 'FAILED', ABORT: 'ABORTED' };

export const keyOf = (namespace, name) => JSON.stringify([namespace, name]);

function upsert(map, key, initial) {
  if (!map.has(key)) map.set(key, initial);
  return map.get(key);
}

/** What Marquez keeps of the events that it is sent. */
export class Store {
  events = [];
  namespaces = new Map();
  jobs = new Map();
  runs = new Map();
  /** A symlink is a second key for the same dataset. */
  datasets = new Map();
  /** `{input, output, transformationType, transformationDescription}`, between fields. None is ever removed. */
  columnEdges = [];
  #now;

  record(kind, event) {
    // The raw event is kept apart from the model, so it stays even when the rest is refused.
    this.events.push(event);
    checkNames(event);
    this.#now = new Date(event.eventTime).toISOString();
    if (kind === 'DatasetEvent') this.#dataset(event.dataset);
    else if (kind === 'JobEvent') Object.assign(this.#job(event.job), this.#datasetsOf(event));
    else this.#runEvent(event);
  }

  #runEvent(event) {
    const { runId, facets } = event.run;
    const type = event.eventType?.toUpperCase();
    const parent = facets?.parent && this.#parentJob(facets.parent, event.job.namespace, type);
    const job = this.#job(event.job, parent);
    const run = this.#run(runId, job, type);
    Object.assign(run.facets, facets);
    Object.assign(run.jobFacets, event.job.facets);

    const { inputs, outputs } = this.#datasetsOf(event);
    for (const [at, dataset] of inputs.entries())
      Object.assign(upsert(run.inputs, dataset, {}), event.inputs[at].inputFacets);
    for (const [at, dataset] of outputs.entries()) {
      Object.assign(upsert(run.outputs, dataset, {}), event.outputs[at].outputFacets);
      dataset.lastModifiedAt = this.#now;
      this.#columnLineage(run, dataset, event.outputs[at].facets);
    }
    for (const [side, given] of Object.entries({ inputs, outputs }))
      job[side] = type in ENDS || given.length > 0 ? [...run[side].keys()] : [];
  }

  /** An unknown parent run is invented, in the child's namespace and with the child's state. */
  #parentJob(parent, namespace, type) {
    const known = this.runs.get(parent.run.runId);
    return (known ?? this.#run(parent.run.runId, this.#job({ namespace, name: parent.job.name }), type)).job;
  }

  #job({ namespace, name, facets }, parent) {
    const prefix = parent ? `${parent.name}.` : '';
    const simpleName = name.startsWith(prefix) ? name.slice(prefix.length) : name;
    const job = this.#named(this.jobs, namespace, prefix + simpleName, { inputs: [], outputs: [] });
    Object.assign(job.facets, facets);
    return Object.assign(job, { simpleName, parent });
  }

  #run(id, job, type) {
    const fresh = { id, job, state: 'NEW', facets: {}, jobFacets: {}, inputs: new Map(), outputs: new Map() };
    const run = upsert(this.runs, id, { ...fresh, createdAt: this.#now });
    run.updatedAt = this.#now;
    job.latestRun = run;
    if (type === undefined) return run;
    run.state = ENDS[type] ?? 'RUNNING';
    if (type === 'START') run.startedAt = this.#now;
    if (type in ENDS) run.endedAt = this.#now;
    return run;
  }

  #datasetsOf({ inputs, outputs }) {
    const stored = (datasets) => (datasets ?? []).map((dataset) => this.#dataset(dataset));
    return { inputs: stored(inputs), outputs: stored(outputs) };
  }

  #dataset({ namespace, name, facets }) {
    const dataset = this.#named(this.datasets, namespace, name, { fields: [], everyField: new Map() });
    Object.assign(dataset.facets, facets);
    dataset.description = facets?.documentation?.description ?? null;
    // A field whose type changes is a new field, and nested `fields` are not read.
    const fieldFor = ({ name, type = null, description = null }) =>
      Object.assign(upsert(dataset.everyField, keyOf(name, type), { dataset, name, type }), { description });
    if (facets?.schema?.fields) dataset.fields = facets.schema.fields.map(fieldFor);
    for (const alias of facets?.symlinks?.identifiers ?? [])
      upsert(this.datasets, keyOf(this.#namespace(alias.namespace), alias.name), dataset);
    return dataset;
  }

  /** An edge is dropped without a word unless both of its ends match exactly. */
  #columnLineage(run, dataset, facets) {
    if (!facets?.schema?.fields) return;
    for (const [name, column] of Object.entries(facets.columnLineage?.fields ?? {})) {
      const output = dataset.fields.find((field) => field.name === name);
      if (output === undefined) continue;
      const { inputFields, transformationType = null, transformationDescription = null } = column;
      for (const input of inputFields.flatMap((named) => this.#fieldsRead(run, named))) {
        this.columnEdges = this.columnEdges.filter((edge) => edge.input !== input || edge.output !== output);
        this.columnEdges.push({ input, output, transformationType, transformationDescription });
      }
    }
  }

  #fieldsRead(run, { namespace, name, field }) {
    const dataset = this.datasets.get(keyOf(namespace, name));
    if (!run.inputs.has(dataset)) return [];
    return [...dataset.everyField.values()].filter((each) => each.name === field);
  }

  #named(map, givenNamespace, name, initial) {
    const namespace = this.#namespace(givenNamespace);
    const fresh = { namespace, name, createdAt: this.#now, facets: {}, ...initial };
    return Object.assign(upsert(map, keyOf(namespace, name), fresh), { updatedAt: this.#now });
  }

  #namespace(given) {
    const name = storedNamespace(given);
    upsert(this.namespaces, name, { name, createdAt: this.#now }).updatedAt = this.#now;
    return name;
  }
}
