export type { LineageReport } from './delivery/dispatcher.ts';
export { Sender } from './delivery/sender.ts';
export { completedEvent } from './events/completed.ts';
export { OWN_FACET_SCHEMAS } from './events/own-facet-schemas.ts';
export { EVENT_LIMIT } from './events/serialize.ts';
export { verifiedEvents } from './events/verified.ts';
export type { SqlTracer } from './full/survey.ts';
export type { DatasetEvent, JobEvent, StaticJob } from './model/events.ts';
export { probeLineage } from './probe.ts';
export {
  defaultSettings,
  environmentTransports,
  isLineageDisabled,
} from './settings/environment.ts';
export { type LineageSettings, lineageBlock } from './settings/settings.ts';
export { type Lineage, type LineageSetup, type PipelineLineage, startLineage } from './start.ts';
export { type StaticEvents, staticEvents } from './static/events.ts';
export { forecastRows, type RowForecast } from './static/jobs.ts';
export { type ScannedDatabase, scannedTable, scanViews } from './static/scan.ts';
export { transports } from './transports/registry.ts';
export type { Transport } from './transports/transport.ts';
