import {
  type ErrorCode,
  FaucetError,
  KnownRecordFields,
  type PlannedRow,
  quotedColumnsOf,
  RowError,
  type RunObserver,
} from '@faucet/core';
import type { ParentPrivacy } from './parent-privacy.ts';
import { SensitiveFields } from './sensitive-fields.ts';

const WITHHELD = 'The details are withheld, since they may quote a masked or tagged value.';
/** Until a row has been read, the words of such a fault are about the config or the server. */
const OF_SETUP: readonly ErrorCode[] = [
  'CONFIG_INVALID',
  'CONNECTION_FAILED',
  'PERMISSION_DENIED',
  'NOT_FOUND',
];

/** Takes masked and tagged values out of one invocation's error. A detail stays only if it is known to have none. */
export class ErrorFilter {
  readonly #sensitive: SensitiveFields;
  /** Any field may have one: a parent's values go anywhere, and a replay's row has lost its source's tags. */
  readonly #suspectsAll: boolean;
  readonly #fields = new Set<string>();
  readonly #inRecords = new KnownRecordFields(({ name }) => this.#fields.has(name));
  #hasRead = false;

  constructor(
    row: PlannedRow,
    private readonly parentPrivacy: ParentPrivacy | undefined,
  ) {
    this.#sensitive = SensitiveFields.of(row);
    this.#suspectsAll = Boolean(parentPrivacy?.takesValues) || row.source.definition.type === 'dlq';
  }

  get isNeeded(): boolean {
    return this.#suspectsAll || !this.#sensitive.isEmpty || this.parentPrivacy !== undefined;
  }

  readonly observer: RunObserver = () => ({
    read: ({ rowCount }): void => {
      this.#hasRead ||= rowCount > 0;
    },
    transformed: (batch): void => {
      const fields = this.#inRecords.unknownIn(batch) ?? batch.columns.map(({ field }) => field);
      for (const { name } of fields) this.#fields.add(name);
    },
    ended: (): void => {},
  });

  filtered(error: FaucetError): FaucetError {
    if (!this.isNeeded) return error;
    const conceal = this.parentPrivacy?.conceal ?? ((text: string): string => text);
    const { code, message, detail, hint, retryable, kind, cause } = error;
    return new FaucetError(code, conceal(message), {
      detail: detail && (this.#mayShowDetail(error) ? conceal(detail) : WITHHELD),
      hint: hint && conceal(hint),
      retryable,
      kind,
      cause: cause instanceof Error ? framesOf(cause) : undefined,
    });
  }

  #mayShowDetail(error: FaucetError): boolean {
    if (!this.#hasRead && OF_SETUP.includes(error.code)) return true;
    if (this.#suspectsAll) return false;
    if (this.#sensitive.isEmpty) return true;
    if (error instanceof RowError && error.valueColumn !== undefined)
      return !this.#sensitive.mayHave(error.valueColumn);
    // A column that is no field may be generated from one, or hold the whole record.
    const isPlain = (name: string): boolean => this.#fields.has(name) && !this.#sensitive.mayHave(name);
    return quotedColumnsOf(error)?.every(isPlain) ?? false;
  }
}

/** A stack trace starts with its error's message, which is a driver's or a user's own. */
function framesOf({ message, stack = '' }: Error): Error {
  const frames = stack
    .replace(message, '')
    .split('\n')
    .filter((line) => /^ {4}at .*:\d+:\d+\)?$/.test(line));
  return Object.assign(new Error(WITHHELD), { stack: ['The error arose', ...frames].join('\n') });
}
