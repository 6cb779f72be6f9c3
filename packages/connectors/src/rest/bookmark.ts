import { hash } from 'node:crypto';
import {
  type Bookmark,
  FaucetError,
  type Logger,
  type Numeral,
  parseJson,
  quoted,
  stringifyJson,
  textOf,
  valueKey,
} from '@faucet/core';
import type { RestOptions } from './options.ts';
import { compareRanks, rankOf } from './rank.ts';
import type { Partition } from './request.ts';

/** How far one partition has been read. */
export interface Mark {
  /** Of the replication key. */
  readonly largest?: string | Numeral;
  /** Digests of the records that have it and were given, by the fields `key`, or by all if that is empty. */
  readonly ties: readonly string[];
  readonly key: readonly string[];
  /** What `advance_from` gave. */
  readonly position?: string | Numeral;
}

/** Its two values are JSON text, which keeps a number's digits. */
type StoredMark = {
  largest: string | null;
  position: string | null;
  ties: readonly string[];
  key: readonly string[];
};
type Context = { replication_key: string; state_key: string | null; partitions: Record<string, StoredMark> };

/** Each partition has a mark of its own, so that one added later is read from its start, and a quiet one loses nothing. */
export class Marks {
  readonly #stored: Context['partitions'] = {};

  constructor(
    private readonly options: RestOptions,
    saved: Bookmark | undefined,
    log: Logger,
  ) {
    if (saved === undefined) return;
    const context = saved.context as Context | undefined;
    if (context?.replication_key !== undefined && context.state_key !== (options.state_key ?? null)) {
      log.warn('state_key has changed, so reading starts again from the first record');
      return;
    }
    if (context === undefined || context.replication_key !== options.replication_key) {
      const field =
        context?.replication_key === undefined ? 'another source' : quoted(context.replication_key);
      throw new FaucetError(
        'STATE_INVALID',
        `the bookmark is of ${field}, but replication_key is ${quoted(options.replication_key!)}`,
        {
          hint: 'Change it back, or start again from the first record with faucet state reset.',
        },
      );
    }
    Object.assign(this.#stored, context.partitions);
  }

  get(partition: Partition): Mark | undefined {
    const stored = this.#stored[idOf(partition)];
    return stored && { ...stored, largest: decoded(stored.largest), position: decoded(stored.position) };
  }

  set(partition: Partition, mark: Mark | undefined): void {
    if (mark === undefined) return;
    this.#stored[idOf(partition)] = {
      ...mark,
      largest: encoded(mark.largest),
      position: encoded(mark.position),
    };
  }

  /** People see the furthest of the marks. */
  bookmark(): Bookmark | undefined {
    const ranks = Object.values(this.#stored).map(
      ({ position, largest }) => rankOf(decoded(position ?? largest))!,
    );
    if (ranks.length === 0) return undefined;
    const furthest = ranks.reduce((best, each) => ((compareRanks(each, best) ?? 0) > 0 ? each : best));
    const { replication_key, state_key = null } = this.options;
    const context: Context = { replication_key: replication_key!, state_key, partitions: this.#stored };
    return { value: textOf(furthest.value), context };
  }
}

/** A digest, as a partition's value may be a secret. */
function idOf(partition: Partition): string {
  return hash('sha256', valueKey(partition)).slice(0, 16);
}

function encoded(value: Mark['largest']): string | null {
  return value === undefined ? null : stringifyJson(value);
}

function decoded(json: string | null): Mark['largest'] {
  return json === null ? undefined : (parseJson(json) as Mark['largest']);
}
