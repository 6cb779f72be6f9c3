import {
  ANY,
  columnsOfRecords,
  configure,
  emptyBatch,
  parseJson,
  recordAt,
  Secrets,
  sourceBatch,
  sourceField,
  stringifyJson,
  valueOfPlain,
} from '@faucet/core';

// A string is taken as JSON text, for digits and key orders that a JavaScript literal cannot hold.
export const toValue = (given) => (typeof given === 'string' ? parseJson(given) : valueOfPlain(given));

export function batchOf(records, types = {}) {
  const fieldFor = (name) => sourceField(name, Object.hasOwn(types, name) ? types[name] : ANY);
  return sourceBatch(columnsOfRecords(records.map(toValue), fieldFor), {
    numbers: records.map((_, index) => index + 1),
  });
}

export const jsonLinesOf = (batch) =>
  Array.from({ length: batch.rowCount }, (_, row) => stringifyJson(recordAt(batch, row)));

export const recordsOf = (batch) => jsonLinesOf(batch).map((line) => JSON.parse(line));

export function testContext() {
  const logged = [];
  const at = (level) => (message, fields) => logged.push({ level, message, ...fields });
  const log = { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
  return { log, logged, secrets: new Secrets() };
}

/** A component as its connector's tests use it: a source's `read` gives the batches of its one stream. */
export function withBatches(component) {
  if (component.discover === undefined) return component;
  async function* read(signal, options) {
    for await (const message of component.read(await component.discover(signal), signal, options))
      if (message.kind === 'rows' || message.kind === 'schema')
        yield message.batch ?? emptyBatch(message.fields);
  }
  return { ...component, read };
}

export const createComponent = (definition, config = {}, context = testContext()) =>
  configure(definition, toValue(config)).create(context).then(withBatches);
