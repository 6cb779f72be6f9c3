import { type RowIdentity, stringifyJson, type Value } from '@faucet/core';
import {
  childOf,
  entriesOf,
  itemsOf,
  type Node,
  type Scalar,
  scalarsIn,
  stringOf,
  toValue,
} from './document/nodes.ts';
import type { ResolvedRow } from './matrix/expand.ts';
import { findDefinition } from './schema/catalog.ts';
import { PER_TABLE_BLOCK } from './schema/row-blocks.ts';
import type { Services } from './validation/resolver.ts';

const PARAM_ORIGIN = 'param:';
const URL_PATH = /^[a-z][a-z\d+.-]*:\/\/[^/?#]*([^?#]*)/i;
const QUOTED_OR_SPACE = /('[^']*'|"[^"]*"|`[^`]*`)|\s+/g;

type Kind = 'source' | 'transform' | 'sink';

type IdentifyingOption = [key: string, node: Node, impliedPath?: (url: string) => string | undefined];

/** The options of a component that its definition calls identifying, by their keys. */
function identifyingOptions(kind: Kind, wrapper: Node, { catalog }: Services): IdentifyingOption[] {
  const type = childOf(wrapper, 'type')!;
  const { identifiedBy = [], impliedPath } = findDefinition(catalog, kind, stringOf(type)) ?? {};
  return identifiedBy.flatMap((key) => {
    const node = childOf(wrapper, 'config', ...key.split('.'));
    return node === undefined ? [] : [[key, node, impliedPath]];
  });
}

/** An option as it reads in every run: with a `*` for what varies, and with no secret, host or layout. */
function lastingText([key, node, impliedPath]: IdentifyingOption, { secrecy }: Services): string {
  const ofScalar = ({ parts, text, value, shape }: Scalar): Value => {
    if (parts === undefined || value === null) return value;
    const lasting = parts.map((part) => (part.varies ? { text: '*' } : part));
    const whole = lasting.map((part) => part.text).join('');
    // A URL that is a secret as a whole still names its database.
    const path = shape?.syntax === 'url' ? URL_PATH.exec(whole)?.[1] : undefined;
    if (path !== undefined) return impliedPath?.(whole) ?? path.replace(/\/$/, '');
    if (shape?.secretByName) return null;
    const masked = secrecy.masked(lasting);
    // A file's URL may have a login or a signature, and those change.
    if (shape?.syntax === 'glob' || shape?.syntax === 'path') {
      const plain = masked
        .replace(/^(sftp|https?):\/\/[^/]*@/i, '$1://')
        .replace(/^(https?:\/\/[^?]*)\?.*/is, '$1');
      if (plain !== masked) return plain;
    }
    if (key === 'query') return masked.replace(QUOTED_OR_SPACE, (_, quoted = ' ') => quoted).trim();
    return masked === text ? value : masked;
  };
  return stringifyJson(toValue(node, ofScalar));
}

/** Call it once all the secrets of the config are known. */
export function identityOf(row: ResolvedRow, profile: string | undefined, services: Services): RowIdentity {
  const source = identifyingOptions('source', row.source, services);
  const sink = identifyingOptions('sink', row.sink, services);
  const filters = row.transforms.flatMap((step) => identifyingOptions('transform', step, services));
  const texts = (options: IdentifyingOption[]): [string, string][] =>
    options.map((option) => [option[0], lastingText(option, services)]);
  const partsOf = (options: IdentifyingOption[]): NonNullable<Scalar['parts']> =>
    options.flatMap(([, node]) => scalarsIn(node)).flatMap(({ parts = [] }) => parts);
  const params = partsOf([...source, ...filters, ...sink]).flatMap((part) =>
    typeof part.origin === 'string' && part.origin.startsWith(PARAM_ORIGIN) && !part.varies
      ? [`${part.origin}=${services.secrecy.masked([part])}`]
      : [],
  );
  const ofSteps = (steps: readonly Node[]): string =>
    steps.map((step) => lastingText(['', step], services)).join();
  const perTable = row.blocks.get(PER_TABLE_BLOCK);
  return {
    source: {
      type: stringOf(childOf(row.source, 'type'))!,
      ...Object.fromEntries(texts(source)),
      ...(filters.length > 0 && { filters: JSON.stringify(texts(filters)) }),
    },
    target: JSON.stringify([stringOf(childOf(row.sink, 'type')), texts(sink)]),
    transforms: ofSteps(row.transforms),
    tableTransforms:
      perTable &&
      new Map(
        Array.from(entriesOf(perTable), ([name, { value }]) => [
          name,
          ofSteps(itemsOf(childOf(value, 'transforms'))),
        ]),
      ),
    selection: [...(profile === undefined ? [] : [`profile=${profile}`]), ...new Set(params.sort())].join(
      '\n',
    ),
    isTargetDated: partsOf(sink).some(({ needs }) => needs === 'clock'),
  };
}
