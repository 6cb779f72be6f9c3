// One suite tests every source and sink. A connector joins it with a file, test/connectors/NAME.ts, whose default
// export is a Harness or a list of them. jsonl.ts is the smallest, and postgres.ts has every part. To run one:
//
//   FAUCET_INTEROP_SERVICES=postgres vitest run --project interop test/interop/connectors.test.ts -t NAME
//
// `npm test` runs the quick checks of the harnesses that need no service but PostgreSQL.
import { readdirSync } from 'node:fs';
import type { SinkDefinition, SourceDefinition } from '@faucet/core';
import type { ServiceName } from '../../../scripts/services/index.ts';
import type { Table } from './tables.ts';

type Config = Record<string, unknown>;

export interface Harness {
  /** The types that it drives. */
  readonly source?: string;
  readonly sink?: string;
  /** For a connector that faucet does not have, such as an example in the docs. It is known while its checks run. */
  readonly definitions?: readonly (SourceDefinition | SinkDefinition)[];
  /** Tells apart several harnesses for the same types, such as one for each format. */
  readonly variant?: string;
  /** Their addresses are in `inject('services')`, and PostgreSQL's in `inject('postgresUrl')`. */
  readonly services?: readonly ServiceName[];
  /** Keeps it out of `npm test` though it needs no service: it installs a tool, or is slow. */
  readonly isInterop?: boolean;
  /** Columns of HARD_VALUES that the system has no way to hold, each with the reason. */
  readonly cannotHold?: Readonly<Record<string, string>>;
  /** For a table sink: a column type that numbers its rows, if it has one. */
  readonly serial?: string;
  /** For a table sink: what it lacks of the things that suite/table-checks.ts tries. */
  readonly lacks?: readonly (
    | 'generated columns'
    | 'table names in any case'
    | 'unique keys'
    | 'a place in the CLI'
  )[];
  /** For a source that gives each row as JSON in one field, beside an integer field with its position. */
  readonly envelope?: { readonly field: string; readonly position: string };
  /** For a source that keeps its own place, so that its rows may only be added to a file. */
  readonly isAlwaysIncremental?: boolean;
  /** For a source: the mebibytes that each read takes in whatever its rows, as to check a driver's signature. */
  readonly startUpMib?: number;
  /** Called in the `describe`, for hooks that all its tests share. `open` is given the result. */
  setUp?(): unknown;
  /** A new place for one test. It cleans up with `onTestFinished`. */
  open(shared: unknown): Place | Promise<Place>;
  /** For a table sink that can do without a table's name: a schema that does not exist yet. */
  openMirror?(shared: unknown): MirrorPlace | Promise<MirrorPlace>;
}

/** Its methods reach the schema without faucet, and may be async. */
export interface MirrorPlace {
  readonly sink: Config;
  /** The values of these expressions for each row, as texts or null. */
  select(expressions: readonly string[], table: string): readonly (string | null)[][];
  /** The columns of the primary key. */
  keyOf(table: string): readonly string[];
  /** In the columns' SQL, `$integer` and `$text` are the types that faucet would choose. */
  create(table: string, columns: string, key: string): unknown;
}

/** One table, file, topic or endpoint. `seed` and `stored` reach it without faucet. Any method may be async. */
export interface Place {
  /** The config that reads it to its end, and the one that writes to it. A sink makes what is missing. */
  readonly source?: Config;
  readonly sink?: Config;
  /** Its standard name in full lineage. */
  readonly dataset: { readonly namespace: string; readonly name: string };
  /** For a source: adds these rows, which may be none. It is called twice only for an incremental source. */
  seed?(table: Table): unknown;
  /**
   * For a sink: the rows that a reader would now see, in any order; none if the place is missing. A row is JSON text
   * or an object, whose values may be in any usual spelling (see `sameValue`), with bytes as base64 or a Buffer.
   */
  stored?(): readonly (string | object)[];
  /** For a table sink: runs SQL as another client would. `$table` is the table. */
  sql?(text: string): unknown;
  /** For an incremental source: what to add to its config to follow the column `id`, if anything. */
  readonly incremental?: Config;
  /** Called after `seed`: makes a read fail, if it can then partway. It may give keys to change in the config. */
  breakSource?(): Config | undefined;
  /** Called between two writes: makes the load fail. `stored` must still work. */
  breakSink?(): unknown;
  /**
   * Configs that hold this secret and with which a run fails, as with a wrong password. Where no option is secret,
   * put `${secret:SUITE_SECRET}` in a path. It is called after `seed`. Only a connector with no text option lacks it.
   */
  withSecret?(secret: string): { source?: Config; sink?: Config };
}

const FOLDER = new URL('../', import.meta.url);

export async function loadHarnesses(): Promise<Harness[]> {
  const files = readdirSync(FOLDER).filter((file) => file.endsWith('.ts'));
  const modules = await Promise.all(files.map((file) => import(new URL(file, FOLDER).href)));
  return modules.flatMap((each) => each.default);
}
