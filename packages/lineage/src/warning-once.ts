import type { ComponentContext, LogFields, Logger } from '@faucet/core';

/** Every row has the same things to warn of. */
export function warningOnce({ log, secrets }: ComponentContext): ComponentContext {
  const said = new Set<string>();
  const once: Logger = {
    debug: (message, fields) => log.debug(message, fields),
    info: (message, fields) => log.info(message, fields),
    error: (message, fields) => log.error(message, fields),
    warn(message: string, fields?: LogFields): void {
      if (!said.has(message)) log.warn(message, fields);
      said.add(message);
    },
  };
  return { log: once, secrets };
}
