import type { Course } from '../courses.ts';
import type { Workbench } from '../workbench.ts';
import type { StoreName } from './stores.ts';

/** Its command for a course, or undefined if it lacks a step. It writes to `output` or the table `target`. */
export type PeerCommand = (course: Course, bench: Workbench) => string[] | undefined;

/** A tool that a user might pick instead, set up for its own best speed and with telemetry off. */
export interface Peer {
  readonly name: string;
  readonly version: string;
  /** Those that it is set up for. */
  readonly stores?: readonly StoreName[];
  install(): Promise<PeerCommand>;
}

/** Go's drivers would ask for TLS. */
export function plainUrl(bench: Workbench): string {
  return `${bench.url}?sslmode=disable`;
}
