export { type BuildOptions, GraphBuilder } from './assembly/builder.ts';
export { type EveryRun, namesOfJob } from './assembly/every-run.ts';
export type { Change, Gap } from './diff/compare.ts';
export { type BreakingChange, type Diff, diff } from './diff/diff.ts';
export { type BuilderState, emptyState, revived, STATE_SHARING, STATE_VERSION } from './history/state.ts';
export { ask, type GraphSources, loadGraph } from './load.ts';
export { addTo, byId, groupBy } from './model/collections.ts';
export { Memo, once } from './model/memo.ts';
export type * from './model/model.ts';
export {
  findNamed,
  findTyped,
  fullName,
  isRestricted,
  isRestrictedId,
  type Named,
  RESTRICTED,
  type Typed,
  visible,
} from './model/names.ts';
export { isAhead } from './model/time.ts';
export { type LabelOf, toDot, toMermaid } from './pictures.ts';
export { type Audit, type AuditLimits, audit, type Coverage, percentOf } from './queries/audit.ts';
export { type Copies, type Copy, copies } from './queries/copies.ts';
export { type EvidenceReport, type EvidenceStep, evidence } from './queries/evidence.ts';
export type { Doubt, ExposedPlace, Exposure } from './queries/exposure.ts';
export { type Listing, listing } from './queries/listing.ts';
export { type Masking, maskingIn } from './queries/masking.ts';
export { type Neighbourhood, neighbourhood } from './queries/neighbourhood.ts';
export {
  findRun,
  type JobRun,
  type OneRun,
  pipelineHistory,
  type RunHistory,
  runHistory,
} from './queries/runs.ts';
export {
  type FailedRun,
  type Overdue,
  ownersOf,
  type Stale,
  type StaleLimits,
  type Staleness,
  staleness,
  writersIn,
} from './queries/staleness.ts';
export { type JobStatus, type Status, status } from './queries/status.ts';
export { type Direction, type Place, placeKey, type Step } from './queries/steps.ts';
export { type Tagged, tagged } from './queries/tagged.ts';
export { type Reach, type ReachedPlace, type Trace, trace, traceAll } from './queries/trace.ts';
export {
  type Answers,
  answer,
  historyNamed,
  type Kind,
  type Question,
  subjectOfRuns,
} from './questions/questions.ts';
export { packTrace } from './remote/packed-trace.ts';
export {
  type Intake,
  NOT_FORWARDED,
  PROTOCOL,
  QUESTION_FAULTS,
  ROUTES,
  type Skipped,
} from './remote/protocol.ts';
export { Disguise } from './restriction/disguise.ts';
export { restrictedEvent } from './restriction/restricted-event.ts';
export { Restriction, restrictedProblems } from './restriction/restricted-graph.ts';
export { readEventSources, slipIn } from './sources/event-files.ts';
export { datasetFault, runFault, statementFault } from './sources/facet-schemas.ts';
export { isAbsent, isObject, type JsonObject } from './sources/json.ts';
export type { OnProblem, SourcedEvent, StoredEvent } from './sources/sourced-event.ts';
export { datasetStatementOf, statementOf, timeOf, type ValidEvent } from './sources/statement.ts';
