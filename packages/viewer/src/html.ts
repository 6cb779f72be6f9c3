import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { gzipSync } from 'node:zlib';
import type { Graph, LabelOf } from '@faucet/graph';
import type { PageData } from './model/page-data.ts';

/** Runs outnumber all else in a graph. */
const RUNS_PER_JOB = 5;

/** The build puts the page's script and styles beside this module's chunk. */
function readBuilt(name: string): Promise<string> {
  return readFile(new URL(name, import.meta.url), 'utf8');
}

function hashSource(text: string): string {
  return `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
}

/** Only this script and these styles apply, nothing more is fetched, and no text can be parsed as markup. */
function policyFor(script: string, styles: string, more: readonly string[]): string {
  return [
    "default-src 'none'",
    `script-src ${hashSource(script)}`,
    `style-src ${hashSource(styles)}`,
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
    ...more,
  ].join('; ');
}

/** Base64 has no character that means anything in HTML, so no name can break out of it. */
function packed(data: PageData): string {
  return gzipSync(JSON.stringify(data)).toString('base64');
}

async function pageWith(
  data: string,
  directives: readonly string[],
): Promise<{ html: string; policy: string }> {
  const [script, styles] = await Promise.all([readBuilt('page.js'), readBuilt('page.css')]);
  const policy = policyFor(script, styles, directives);
  const html = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Lineage</title>
<style>${styles}</style>
</head>
<body>
<p class="waiting">Opening the lineage graph. It needs JavaScript.</p>
${data}
<script type="module">${script}</script>
</body>
</html>
`;
  return { html, policy };
}

/** One HTML file that holds the whole graph, whatever part of it is drawn first. */
export async function lineagePage(
  graph: Graph,
  labelOf: LabelOf,
  rest: Omit<PageData, 'graph' | 'labels'>,
): Promise<string> {
  const jobs = graph.jobs.map((job) => ({ ...job, runs: job.runs.slice(0, RUNS_PER_JOB) }));
  const labels = graph.datasets
    .map(({ id }) => [id, labelOf(id)] as const)
    .filter(([id, label]) => id !== label);
  const data = packed({ graph: { ...graph, jobs }, labels, ...rest });
  return (await pageWith(`<script type="text/plain" id="data">${data}</script>`, [])).html;
}

/** A page with no data, which asks the server that it came from. `policy` is for its header. */
export async function livePage(): Promise<{ html: string; policy: string }> {
  const { html, policy } = await pageWith('', ["connect-src 'self'"]);
  // A browser takes this directive only from a header.
  return { html, policy: `${policy}; frame-ancestors 'none'` };
}
