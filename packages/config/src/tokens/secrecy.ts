import { MASK, Numeral, publicUrl, type Secrets, secretsInUrl, type Value } from '@faucet/core';
import { type ScalarTag, stringify } from 'yaml';
import { type Node, type Part, type Place, type Scalar, toValue, usesParent } from '../document/nodes.ts';
import { joined } from './parts.ts';
import { scan } from './scan.ts';

const EMBEDDED_URL = /[a-z][a-z0-9+.-]{0,30}:\/\/[^\s"']+/gi;
const FALLBACK = /(\$[{<](?:env|secret):([^\s:=]+):-)[^}>]*([}>])/g;
const MAY_HOLD_URL = /:\/\/|\?/;
const MARKER = '\0';

const EXACT_NUMBER: ScalarTag = {
  tag: 'tag:yaml.org,2002:float',
  default: true,
  identify: (value) => value instanceof Numeral,
  resolve: (text) => new Numeral(text),
  stringify: ({ value }) => (value as Numeral).text,
};

export function yamlOf(value: Value): string {
  return stringify(value, { customTags: [EXACT_NUMBER], aliasDuplicateObjects: false, lineWidth: 0 });
}

function credentialsIn(text: string): string[] {
  return MAY_HOLD_URL.test(text) ? [text, ...(text.match(EMBEDDED_URL) ?? [])].flatMap(secretsInUrl) : [];
}

/** A flag or a small number in a secret map, such as a tap's config. To scrub it would garble every count and exit code. */
function isSetting(value: Value): boolean {
  return typeof value === 'boolean' || (value instanceof Numeral && /^\d{1,3}$/.test(value.text));
}

/** A marker takes the part's place, because a password with `/` or `?` in it would mislead the URL's parser. */
function isUrlCredential(parts: readonly Part[], part: Part): boolean {
  const marked = parts.map((each) => (each === part ? MARKER : each.text)).join('');
  return credentialsIn(marked).some((credential) => credential.includes(MARKER));
}

/** Learns which parts of a config's strings are secret, and masks by those parts, never by likeness. */
export class Secrecy {
  readonly #secretOrigins = new Set<Part['origin']>();
  readonly #secretPlaces = new Set<Place>();
  readonly #strings: (readonly Part[])[] = [];

  constructor(private readonly secrets: Secrets) {}

  /** Takes every substituted scalar. */
  note({ parts = [], text, secret, shape, value, at }: Scalar): void {
    if (value === null) return;
    if (secret || shape?.secretByName) this.#secretPlaces.add(at);
    if (secret && isSetting(value) && !parts.some((part) => part.secret)) return;
    if (!secret) this.#strings.push(parts);
    for (const each of [...(secret ? [text] : []), ...credentialsIn(text)]) {
      if (!parts.some((part) => (part.placeholder || part.parent) && part.text === each))
        this.secrets.add(each);
    }
    const hasUrl = MAY_HOLD_URL.test(text);
    for (const part of parts) {
      if (part.origin === undefined) continue;
      if (!secret && !part.secret && !(hasUrl && isUrlCredential(parts, part))) continue;
      this.#secretOrigins.add(part.origin);
      if (part.placeholder) continue;
      for (const each of [part.text, ...credentialsIn(part.text)]) this.secrets.add(each);
    }
  }

  /**
   * Call it when all is noted: a variable may prove secret after its first use. Secret options get no
   * masked form, since no name is built from them and a table may be spelled like a password.
   */
  registerMaskedForms(): void {
    for (const parts of this.#strings.splice(0)) {
      const [text, masked] = [joined(parts), this.masked(parts)];
      if (masked !== text) this.secrets.addMaskedForm(text, masked);
    }
  }

  publicYaml(node: Node): string {
    return yamlOf(toValue(node, (scalar) => this.#publicValue(scalar)));
  }

  /** A config whose tokens are as they were written. Call it when all of it has been noted. */
  writtenYaml(root: Node): string {
    return yamlOf(toValue(root, (scalar) => this.#writtenValue(scalar)));
  }

  #writtenValue(scalar: Scalar): Value {
    const { at, text, value } = scalar;
    const spellsOutText = scan(text).some((piece) => typeof piece === 'string');
    if (this.#secretOrigins.has(scalar) || (this.#secretPlaces.has(at) && spellsOutText)) return MASK;
    if (typeof value !== 'string') return value;
    return publicUrl(value)
      .replace(FALLBACK, (whole, start, name, end) =>
        this.#secretOrigins.has(`env:${name}`) ? `${start}${MASK}${end}` : whole,
      )
      .replace(EMBEDDED_URL, publicUrl);
  }

  #publicValue(scalar: Scalar): Value {
    const { parts, text, secret, shape, value } = scalar;
    if (parts === undefined || value === null) return value;
    if (secret || shape?.secretByName) return MASK;
    const masked = publicUrl(this.masked(parts)).replace(EMBEDDED_URL, publicUrl);
    return masked === text && !usesParent(scalar) ? value : masked;
  }

  masked(parts: readonly Part[]): string {
    return parts.map((part) => (this.#secretOrigins.has(part.origin) ? MASK : part.text)).join('');
  }
}
