import { counted, type ErrorCode, FaucetError, quoted } from '@faucet/core';
import type { KeyPath, Place } from './nodes.ts';

export interface ConfigFault {
  readonly file: string;
  readonly line: number;
  readonly column: number;
  /** Such as `matrix[0].source.config.path`; empty for the file as a whole. */
  readonly path: string;
  /** CONFIG_INVALID or NOT_SUPPORTED, unless a secret manager failed. */
  readonly code: ErrorCode;
  readonly message: string;
  readonly hint?: string;
}

/** Everything that is wrong with a config, in file order. */
export class ConfigError extends FaucetError {
  override readonly name: string = 'ConfigError';

  constructor(
    readonly faults: readonly ConfigFault[],
    /** The file cannot be read past its fault, whatever values it is given. */
    readonly isFatal = false,
  ) {
    const [code = 'CONFIG_INVALID', ...others] = new Set(faults.map((fault) => fault.code));
    super(
      others.length === 0 ? code : 'CONFIG_INVALID',
      `${faults[0]?.file} has ${counted(faults.length, 'problem')}`,
    );
  }
}

/** A fault that has no place yet. */
export interface Problem {
  readonly message: string;
  readonly hint?: string;
  readonly code?: ConfigFault['code'];
}

export function notSupported(what: string, hint?: string): Problem {
  return { code: 'NOT_SUPPORTED', message: `${what} is not supported`, hint };
}

const MOST_NAMES_LISTED = 30;

export function listed(names: Iterable<string>): string {
  const all = [...names];
  const shown = all.slice(0, MOST_NAMES_LISTED).map(quoted).join(', ');
  return all.length > MOST_NAMES_LISTED ? `${shown} and ${all.length - MOST_NAMES_LISTED} more` : shown;
}

const BARE_KEY = String.raw`^[\p{L}\p{N}_$-]+$`;

function formatPath(path: KeyPath): string {
  const steps = path.map((step) => {
    if (typeof step === 'number') return `[${step}]`;
    return new RegExp(BARE_KEY, 'u').test(step) ? `.${step}` : `[${quoted(step)}]`;
  });
  return steps.join('').replace(/^\./, '');
}

function faultAt({ file, line, column, path }: Place, { code, message, hint }: Problem): ConfigFault {
  const fault = { file, line, column, path: formatPath(path), code: code ?? 'CONFIG_INVALID', message };
  return hint === undefined ? fault : { ...fault, hint };
}

/** For a fault after which nothing more can be learnt from the file. */
export function fatal(at: Place, problem: Problem): ConfigError {
  return new ConfigError([faultAt(at, problem)], true);
}

/** Gathers faults. One that many rows or aliases run into is kept once. */
export class FaultLog {
  readonly #entries = new Map<string, { fault: ConfigFault; rowIds: Set<string> }>();

  /** `rowId` names the row that has the fault, where the place is a template that others may complete. */
  add(at: Place, problem: Problem, rowId?: string): void {
    const identity = JSON.stringify([at.file, at.line, at.column, problem.message]);
    const entry = this.#entries.get(identity) ?? { fault: faultAt(at, problem), rowIds: new Set() };
    if (rowId !== undefined) entry.rowIds.add(rowId);
    this.#entries.set(identity, entry);
  }

  throwIfAny(): void {
    if (this.#entries.size > 0) throw new ConfigError(this.inOrder());
  }

  inOrder(): ConfigFault[] {
    const faults = Array.from(this.#entries.values(), ({ fault, rowIds }) => {
      if (rowIds.size === 0) return fault;
      return {
        ...fault,
        message: `${fault.message} (${rowIds.size === 1 ? 'row' : 'rows'} ${listed(rowIds)})`,
      };
    });
    const byFile = (a: ConfigFault, b: ConfigFault): number =>
      Number(a.file > b.file) - Number(a.file < b.file);
    return faults.sort((a, b) => byFile(a, b) || a.line - b.line || a.column - b.column);
  }
}
