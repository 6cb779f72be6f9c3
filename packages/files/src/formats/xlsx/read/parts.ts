// The files inside a workbook, a stretch at a time.

import { isUtf8 } from 'node:buffer';
import { LIMITS } from '@faucet/core';
import { asUtf8 } from '../../../bytes/text-encoding.ts';
import type { ZipEntry } from '../../../zip.ts';
import { XmlTags } from './xml-tags.ts';

const LONGEST_PREFIX = 32;

/** A part in stretches that each end with a closing tag of this name, but for the last. */
export async function* stretchesOf(part: ZipEntry, name: string): AsyncGenerator<XmlTags> {
  let waiting: Buffer[] = [];
  let waitingBytes = 0;
  function take(): XmlTags {
    const bytes = Buffer.concat(waiting);
    if (!isUtf8(bytes)) throw new Error('It is not valid UTF-8.');
    return new XmlTags(bytes);
  }
  for await (const bytes of asUtf8(part.read(), 'utf-8')) {
    const end = afterLastClosing(bytes, name);
    if (end > 0) {
      waiting.push(bytes.subarray(0, end));
      yield take();
      [waiting, waitingBytes] = [[], 0];
    }
    waiting.push(bytes.subarray(end));
    waitingBytes += bytes.length - end;
    if (waitingBytes > LIMITS.recordBytes)
      throw new Error(`One ${name} element is larger than a record may be.`);
  }
  yield take();
}

/** Every tag of a part, for one that is small. The same object is given each time. */
export async function* tagsOf(part: ZipEntry | undefined): AsyncGenerator<XmlTags> {
  if (part === undefined) return;
  for await (const tags of stretchesOf(part, 'xf')) while (tags.next()) yield tags;
}

function afterLastClosing(bytes: Buffer, name: string): number {
  const ending = `${name}>`;
  for (let at = bytes.lastIndexOf(ending); at > 0; at = bytes.lastIndexOf(ending, at - 1)) {
    const before = bytes.toString('latin1', Math.max(0, at - LONGEST_PREFIX), at);
    if (/<\/(\w+:)?$/.test(before)) return at + ending.length;
  }
  return 0;
}
