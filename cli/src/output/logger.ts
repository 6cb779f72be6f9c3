import { filteredLogger, type LogFields, type Logger, type Secrets } from '@faucet/core';
import { paint, printable } from './style.ts';

export const LOG_LEVELS = ['trace', 'debug', 'info', 'warn', 'error', 'off'] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];
export type LogFormat = 'text' | 'json';

type Severity = keyof Logger;
export type Emit = (severity: Severity, message: string, fields: LogFields) => void;

/** Fields that hold names and codes of ours. Scrubbing could only garble them. */
const NEVER_SECRET = ['row', 'partition', 'code', 'status', 'pipeline'];
const CLEAR_LINE = '\r\x1b[K';

export interface TerminalLogger extends Logger {
  /** Whether a person is watching, so that a line can be redrawn in place. */
  readonly isInteractive: boolean;
  /** Whether text lines name their matrix row. JSON lines always do. */
  namesRows: boolean;
  /** Shows a line that the next one replaces. The empty string clears it. */
  status(text: string): void;
  /** Logs a line that is built from names and figures alone, and so is not scrubbed. */
  result(message: string, fields?: LogFields): void;
}

export function createLogger(level: LogLevel, format: LogFormat | Emit, secrets: Secrets): TerminalLogger {
  const isShown = (severity: Severity): boolean => LOG_LEVELS.indexOf(severity) >= LOG_LEVELS.indexOf(level);
  const emit = format === 'json' ? jsonLine : format === 'text' ? textLines(() => logger.namesRows) : format;
  let hasStatus = false;

  function write(severity: Severity, message: string, fields: LogFields = {}): void {
    if (!isShown(severity)) return;
    logger.status('');
    emit(severity, message, fields);
  }

  const logger: TerminalLogger = {
    isInteractive:
      format === 'text' && process.stderr.isTTY && process.env.TERM !== 'dumb' && isShown('info'),
    namesRows: false,
    ...filteredLogger(write, (text) => secrets.scrub(text), NEVER_SECRET),
    result: (message, fields) => write('info', message, fields),
    status(text: string): void {
      if (hasStatus || text !== '')
        process.stderr.write(CLEAR_LINE + printable(text).slice(0, (process.stderr.columns || 80) - 1));
      hasStatus = text !== '';
    },
  };
  return logger;
}

const jsonLine: Emit = (level, msg, fields) =>
  void process.stderr.write(`${JSON.stringify({ level, time: new Date().toISOString(), ...fields, msg })}\n`);

function textLines(namesRows: () => boolean): Emit {
  const { stderr } = process;
  const labels = {
    debug: paint('dim', 'debug: ', stderr),
    info: '',
    warn: paint('yellow', 'warning: ', stderr),
    error: paint('red', 'error: ', stderr),
  };
  return (severity, message, { row, parent_key, partition, detail, hint }) => {
    const name = [row, parent_key ?? partition].filter((part) => part !== undefined).join(' ');
    const lines = [
      `${labels[severity]}${printable(`${row !== undefined && namesRows() ? `[${name}] ` : ''}${message}`)}`,
    ];
    if (detail !== undefined) lines.push(`  ${printable(String(detail))}`);
    if (hint !== undefined) lines.push(`  ${paint('dim', 'hint:', stderr)} ${printable(String(hint))}`);
    stderr.write(`${lines.join('\n')}\n`);
  };
}
