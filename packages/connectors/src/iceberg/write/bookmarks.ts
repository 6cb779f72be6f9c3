// A pipeline's state is a property of the table, set by the commit that adds its rows.
import { FaucetError, quoted, type StateChange } from '@faucet/core';
import { stateHasMoved } from '@faucet/core/components/sink-bookmarks.ts';
import { type Properties, type Snapshot, snapshotOf, type TableMetadata } from '../catalog/metadata.ts';

const PREFIX = 'faucet.state.';
const FORMAT = 1;
/** Every snapshot's summary is in the table's metadata, which each reader loads. */
const MOST_SUMMARY_CHARACTERS = 4096;

interface StateProperty {
  readonly format: number;
  readonly snapshot: string;
  readonly sequence: number;
  readonly state: string;
}

interface FoundState {
  readonly json?: string;
  /** The table was rolled back, and nothing says how far the rows that it still has go. */
  readonly isLost?: boolean;
}

export const propertyOf = (key: string): string => PREFIX + key;

function parsed(key: string, text: string): StateProperty {
  try {
    const property: StateProperty = JSON.parse(text);
    if (property.format === FORMAT) return property;
  } catch {
    // The error below says it.
  }
  throw new FaucetError('STATE_INVALID', `the table's property ${quoted(propertyOf(key))} cannot be read`, {
    hint: 'A newer faucet may have written it. Upgrade, or remove the property and run with --full-refresh.',
  });
}

/** The current snapshot and those that it follows from, as far as they have not expired. */
function ancestry(metadata: TableMetadata): Snapshot[] {
  const byId = new Map(metadata.snapshots?.map((each) => [each['snapshot-id'], each]));
  const line: Snapshot[] = [];
  for (let at = snapshotOf(metadata); at !== undefined; at = byId.get(at['parent-snapshot-id'] ?? -1n))
    line.push(at);
  return line;
}

/** A property outlives the expiry of snapshots, but a rollback leaves it too. Then the state is that of the rows that remain. */
export function stateOf(metadata: TableMetadata | undefined, key: string): FoundState {
  const name = propertyOf(key);
  const text = metadata?.properties?.[name];
  if (text === undefined) return {};
  const { snapshot, sequence, state } = parsed(key, text);
  const line = ancestry(metadata!);
  const isWhole = line.at(-1)?.['parent-snapshot-id'] === undefined;
  const reached = line.find((each) => (each['sequence-number'] ?? 0) <= sequence);
  if (reached === undefined ? !isWhole : String(reached['snapshot-id']) === snapshot) return { json: state };
  const earlier = line.find(({ summary }) => summary?.[name] !== undefined)?.summary?.[name];
  return earlier ? { json: earlier } : { isLost: earlier === '' || !isWhole };
}

export function statesOf(metadata: TableMetadata | undefined, prefix: string): Map<string, string> {
  const keys = Object.keys(metadata?.properties ?? {})
    .filter((name) => name.startsWith(propertyOf(prefix)))
    .map((name) => name.slice(PREFIX.length));
  const states = keys.map((key) => [key, stateOf(metadata, key).json] as const);
  return new Map(states.filter((pair): pair is [string, string] => pair[1] !== undefined));
}

export function checkStateStands(
  metadata: TableMetadata | undefined,
  change: StateChange,
  replaces: boolean,
): void {
  const { json, isLost } = stateOf(metadata, change.key);
  if (json !== change.previous) throw stateHasMoved(change.key);
  if (isLost && !replaces)
    throw new FaucetError(
      'STATE_INVALID',
      `the table was rolled back past the bookmark of ${quoted(change.key)}`,
      {
        hint: 'Run with --full-refresh.',
      },
    );
}

/** The snapshot with the state in its summary, and the property to set with it. */
export function withState(snapshot: Snapshot, { key, json }: StateChange): [Snapshot, Properties] {
  const name = propertyOf(key);
  const property: StateProperty = {
    format: FORMAT,
    snapshot: String(snapshot['snapshot-id']),
    sequence: snapshot['sequence-number']!,
    state: json,
  };
  const summary = { ...snapshot.summary, [name]: json.length <= MOST_SUMMARY_CHARACTERS ? json : '' };
  return [{ ...snapshot, summary }, { [name]: JSON.stringify(property) }];
}
