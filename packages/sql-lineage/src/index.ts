export { traceBigQuery } from './bigquery/trace.ts';
export { traceEngine } from './engines/trace.ts';
export { tracePostgres } from './postgres/trace.ts';
export { fingerprint, withoutLiterals } from './text/literals.ts';
