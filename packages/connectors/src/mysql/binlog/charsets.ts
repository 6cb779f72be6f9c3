// The log has text in each column's own character set, where a SELECT has the server convert it.
import type { Row } from '@faucet/tables/sql/engine.ts';
import { utf8Text } from '../connection/results.ts';
import { Unreadable } from './bytes.ts';

/** Throws Unreadable. */
export type TextDecoder = (bytes: Buffer, start: number, end: number) => string;

const utf16: TextDecoder = (bytes, start, end) =>
  Buffer.from(bytes.subarray(start, end)).swap16().toString('utf16le');

const UNICODE: Readonly<Record<string, TextDecoder>> = {
  utf8: utf8Text,
  utf8mb3: utf8Text,
  utf8mb4: utf8Text,
  ucs2: utf16,
  utf16,
  utf16le: (bytes, start, end) => bytes.toString('utf16le', start, end),
  utf32(bytes, start, end) {
    let text = '';
    for (let at = start; at < end; at += 4) text += String.fromCodePoint(bytes.readUInt32BE(at));
    return text;
  },
};

const DIGITS = `(${Array.from({ length: 16 }, (_, digit) => `select ${digit} n`).join(' union all ')})`;
const BYTES = `(select 16 * high.n + low.n n from ${DIGITS} high, ${DIGITS} low)`;
/** EUC-JP has characters of three bytes, which start with 0x8f. */
const CODES = `select n from ${BYTES} alone
  union all select prefix.n + 256 * one.n + two.n from (select 0 n union all select ${0x8f0000}) prefix, ${BYTES} one, ${BYTES} two
    where one.n > 128 and two.n > 63 and ? > 1 + (prefix.n > 0)`;

/** The server's own conversions: it is asked what each character of a set becomes, so no table here can differ from it. */
export class Charsets {
  readonly #decoders = new Map(Object.entries(UNICODE));
  #byCollation: Map<number, string> | undefined;

  constructor(private readonly show: (sql: string) => Promise<Row[]>) {}

  /** Undefined for `binary`. */
  async decoder(charset: string): Promise<TextDecoder | undefined> {
    if (charset === 'binary') return undefined;
    if (!this.#decoders.has(charset)) this.#decoders.set(charset, await this.#learn(charset));
    return this.#decoders.get(charset);
  }

  async ofCollation(id: number): Promise<string> {
    if (!this.#byCollation?.has(id)) {
      // MariaDB has the ids of its newer collations only in the second, in which MySQL has none.
      const ids = (table: string): Promise<Row[]> =>
        this.show(`select id, character_set_name from information_schema.${table}`);
      const rows = await ids('collations');
      if (!rows.some(([known]) => Number(known) === id))
        rows.push(...(await ids('collation_character_set_applicability')));
      this.#byCollation = new Map(rows.map(([known, charset]) => [Number(known), String(charset)]));
    }
    return this.#byCollation.get(id) ?? 'binary';
  }

  async #learn(charset: string): Promise<TextDecoder> {
    const [[widest]] = (await this.show(
      `select maxlen from information_schema.character_sets where character_set_name = '${charset}'`,
    )) as [Row];
    const character = `convert(char(n) using ${charset})`;
    const rows = await this.show(`select n, convert(${character} using utf8mb4)
      from (${CODES.replace('?', String(widest))}) codes
      where char_length(${character}) = 1 and hex(${character}) = hex(char(n))`);
    const characters = new Map(rows.map(([code, text]) => [Number(code), String(text)]));
    const keepsAscii = rows.every(
      ([code, text]) => Number(code) > 127 || text === String.fromCharCode(Number(code)),
    );
    return (bytes, start, end) => {
      const plain = bytes.toString('latin1', start, end);
      if (keepsAscii && !/[\x80-\xff]/.test(plain)) return plain;
      let [text, code] = ['', 0];
      for (let at = start; at < end && code < 2 ** 16; at++) {
        code = 256 * code + bytes[at]!;
        const found = characters.get(code);
        if (found !== undefined) [text, code] = [text + found, 0];
      }
      if (code === 0) return text;
      throw new Unreadable(`it has text in ${charset} that faucet cannot convert`);
    };
  }
}
