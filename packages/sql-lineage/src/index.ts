export { traceBigQuery } from './bigquery/trace.ts';
export { traceDuckdbQuery } from './duckdb/trace.ts';
export { tracePostgres } from './postgres/trace.ts';
export { traceEngine } from './sqlite-mysql/trace.ts';
export { fingerprint, withoutLiterals } from './translation/literals.ts';
