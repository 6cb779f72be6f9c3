// OpenLineage's core schema, without its facets. A null counts as an absent key, as many clients write one.

import { isAbsent, isAhead, isObject, type JsonObject, timeOf } from '@faucet/graph';

const EVENT_TYPES: readonly unknown[] = ['START', 'RUNNING', 'COMPLETE', 'ABORT', 'FAIL', 'OTHER'];
const UUID = /^(urn:uuid:)?[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;

type Fault = string | undefined;

function faultOf(path: string, value: unknown, fits: boolean, wanted: string): Fault {
  if (fits) return undefined;
  return isAbsent(value) ? `${path} is missing` : `${path} must be ${wanted}`;
}

const textFault = (path: string, value: unknown): Fault =>
  faultOf(path, value, typeof value === 'string', 'a string');

function nameFault(path: string, value: unknown): Fault {
  if (!isObject(value)) return faultOf(path, value, false, 'an object');
  const fault = textFault('namespace', value.namespace) ?? textFault('name', value.name);
  if (fault !== undefined) return `${path}.${fault}`;
  return value.name === '' ? `${path}.name is empty` : undefined;
}

function datasetsFault(path: string, list: unknown): Fault {
  if (isAbsent(list)) return undefined;
  if (!Array.isArray(list)) return `${path} must be a list`;
  const at = list.findIndex((dataset) => nameFault(path, dataset) !== undefined);
  return at < 0 ? undefined : nameFault(`${path}[${at}]`, list[at]);
}

function runFault({ run, eventType }: JsonObject): Fault {
  if (!isObject(run)) return 'run must be an object';
  const { runId } = run;
  const hasType = isAbsent(eventType) || EVENT_TYPES.includes(eventType);
  return (
    faultOf('run.runId', runId, typeof runId === 'string' && UUID.test(runId), 'a UUID') ??
    (hasType ? undefined : `eventType must be one of ${EVENT_TYPES.join(', ')}`)
  );
}

function subjectFault(event: JsonObject): Fault {
  const { run, job, dataset, eventType, inputs, outputs } = event;
  if (isAbsent(job) && isAbsent(run))
    return isAbsent(dataset) ? 'it has neither a job nor a dataset' : nameFault('dataset', dataset);
  // It would pass for a JobEvent, and its outcome would be lost.
  if (isAbsent(run) && !isAbsent(eventType)) return 'run is missing';
  return (
    (isAbsent(run) ? undefined : runFault(event)) ??
    nameFault('job', job) ??
    datasetsFault('inputs', inputs) ??
    datasetsFault('outputs', outputs)
  );
}

/** The first fault, by its path. It quotes nothing of the event. */
export function coreFault(event: unknown): Fault {
  if (!isObject(event)) return 'it is not a JSON object';
  const { eventTime, producer, schemaURL } = event;
  const time = timeOf(eventTime);
  // It would be its job's latest until that time, and so hide every failure and delay.
  if (isAhead(time, Date.now())) return "eventTime is over a day ahead of the server's clock";
  return (
    faultOf('eventTime', eventTime, !Number.isNaN(time), 'an RFC 3339 time') ??
    subjectFault(event) ??
    textFault('producer', producer) ??
    textFault('schemaURL', schemaURL)
  );
}
