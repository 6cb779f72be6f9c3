export { type Diagnosis, diagnoseRow } from './diagnose.ts';
export { type Exposition, exposeMetrics, type PrometheusSettings } from './metrics/exposition.ts';
export { checkTable, type MirrorTable, problemsOf, tablesOf } from './mirror/tables.ts';
export { type SurveyedPartition, surveyPartitions } from './partition/survey.ts';
export { type Invocation, prepareInvocation, prepareInvocations } from './plan/invocation.ts';
export { endOfRange } from './plan/partition-bound.ts';
export { preflight } from './plan/rules.ts';
export type { RunSettings } from './plan/settings.ts';
export { type Shard, Share } from './plan/shards.ts';
export { LetterKey, shortKeyFaults } from './privacy/letter-key.ts';
export { type PersonalSign, personalSign, SAMPLED_ROWS } from './privacy/personal-columns.ts';
export {
  isTransformed,
  type Letter,
  lineOf,
  originsInFile,
  readLetter,
  withOrigin,
} from './replay/letter.ts';
export { obstacleTo, rowOf } from './replay/row.ts';
export { RowReplay } from './replay/row-replay.ts';
export type { PlacedLetter } from './replay/source.ts';
export { HELD, isHold, type Verdict } from './replay/verdicts.ts';
export type { RowResult } from './run/run-invocation.ts';
export { runPlan } from './run/run-plan.ts';
export { RowStates } from './state/row-states.ts';
