import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, extname } from 'node:path';
import { counted, FaucetError, messageOf } from '@faucet/core';
import { findTyped, neighbourhood, staleness, toDot, toMermaid } from '@faucet/graph';
import { EXIT, UsageError } from '../../exit-codes.ts';
import type { Session } from '../../session.ts';
import { nowOf, openGraph, type QueryFlags, typed } from './events/graph-source.ts';
import { jsonText, labelOf } from './text/wording.ts';

/** More than this is no picture that anyone can read. */
const MOST_DATASETS = 200;

const PAGE_FILE = 'lineage.html';

const TEXT_FORMATS = { mermaid: toMermaid, dot: toDot };
type Format = 'html' | keyof typeof TEXT_FORMATS;
const FORMAT_BY_EXTENSION: Readonly<Record<string, Format>> = {
  '.dot': 'dot',
  '.gv': 'dot',
  '.mmd': 'mermaid',
  '.mermaid': 'mermaid',
};

interface ViewFlags extends QueryFlags {
  readonly format?: Format;
  readonly output?: string;
  readonly depth?: number;
  readonly maxAge?: number;
}

export async function view(session: Session, name: string | undefined, flags: ViewFlags): Promise<number> {
  const { output, depth, maxAge } = flags;
  if (name === undefined && depth !== undefined)
    throw new UsageError('--depth needs a dataset to start from');
  const { graph, skipped } = await openGraph(session, flags);
  const focus = name === undefined ? undefined : findTyped(graph.datasets, typed(name), 'dataset').id;
  const format = flags.json ? 'json' : (flags.format ?? FORMAT_BY_EXTENSION[extname(output ?? '')] ?? 'html');
  if (format === 'html') {
    const { lineagePage } = await import('@faucet/viewer');
    const now = nowOf(flags);
    const page = await lineagePage(graph, labelOf, {
      staleness: staleness(graph, { now, maxAgeSecs: maxAge }),
      judgedAt: new Date(now).toISOString(),
      skipped: skipped.count,
      focus,
      depth,
    });
    await save(output ?? PAGE_FILE, page, session);
    return EXIT.ok;
  }
  if (maxAge !== undefined)
    throw new UsageError('--max-age is for the page: no other format shows what is stale');
  const shown = focus === undefined ? graph : neighbourhood(graph, focus, depth ?? Infinity, MOST_DATASETS);
  if (focus !== undefined && shown.datasets.length === MOST_DATASETS)
    session.log.warn(`the picture has only the nearest ${counted(MOST_DATASETS, 'dataset')}`);
  const text = format === 'json' ? jsonText(shown) : TEXT_FORMATS[format](shown, labelOf);
  if (output === undefined) process.stdout.write(text);
  else await save(output, text, session);
  return EXIT.ok;
}

export async function save(path: string, text: string, { log }: Session): Promise<void> {
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, text);
  } catch (cause) {
    throw new FaucetError('WRITE_FAILED', `cannot write ${path}: ${messageOf(cause)}`, { cause });
  }
  log.info(`wrote ${path}`);
}
