import { ConfigError, type ConfigFault } from '@faucet/config';
import { asFaucetError, type FaucetError, type LogFields, type Logger } from '@faucet/core';

/** The one way in which an error reaches a person. A stack trace shows only at debug level. */
export function reportError(log: Logger, thrown: unknown, place: LogFields = {}): void {
  if (thrown instanceof ConfigError) {
    for (const fault of thrown.faults)
      log.error(describeFault(fault), { code: fault.code, hint: fault.hint });
    return;
  }
  const { message, code, detail, hint, cause } = asFaucetError(thrown);
  log.error(message, { ...place, code, detail, hint });
  if (cause instanceof Error && cause.stack !== undefined) log.debug(cause.stack, { row: place.row });
}

function describeFault({ file, line, column, path, message }: ConfigFault): string {
  return `${file}:${line}:${column}: ${path === '' ? '' : `${path}: `}${message}`;
}

/** An error as one string, for JSON output. The caller scrubs it. */
export function errorText(error: FaucetError): string {
  if (error instanceof ConfigError) return error.faults.map(describeFault).join('\n');
  return error.detail === undefined ? error.message : `${error.message}. ${error.detail}`;
}
