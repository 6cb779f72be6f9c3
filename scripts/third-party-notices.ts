import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Metafile } from 'esbuild';

interface Manifest {
  readonly name: string;
  readonly version: string;
  readonly license?: string;
  readonly author?: string | { readonly name: string };
}

const PACKAGE_FOLDER = /.*node_modules\/(?:@[^/]+\/)?[^/]+/;
const LICENCE_FILE = /^(licen[cs]e|copying|notice)/i;
const README_SECTION = /^#+ *licen[cs]e *\n(.*?)(?=^#|(?!.))/ims;
const PREFACE =
  'The files in this folder hold code of the packages below, each under its own licence.\n' +
  'libsql and DuckDB are not among them: they are installed beside faucet, with their own.';
const RULE = '='.repeat(78);

/** A package that ships no licence file has only its readme and its manifest to go by. */
function licenceText(folder: string, { license, author }: Manifest): string {
  const read = (pattern: RegExp): string[] =>
    readdirSync(folder, { withFileTypes: true })
      .filter((entry) => entry.isFile() && pattern.test(entry.name))
      .map(({ name }) => readFileSync(join(folder, name), 'utf8').replaceAll('\r\n', '\n').trim());
  const files = read(LICENCE_FILE);
  if (files.length > 0) return files.join('\n\n');
  if (license === undefined) throw new Error(`${folder} states no licence, so it cannot be bundled`);
  const by = typeof author === 'object' ? author.name : author;
  const section = README_SECTION.exec(read(/^readme/i)[0] ?? '')?.[1]?.trim();
  const declared = `No licence file is shipped. The manifest declares ${license}${by ? `, by ${by}` : ''}.`;
  return section ? `${declared} The readme says:\n\n${section}` : declared;
}

/** The licences of the packages whose code is in these builds. Packages with the same text share one copy of it. */
export function thirdPartyNotices(root: string, builds: readonly Metafile[]): string {
  const folders = builds
    .flatMap(({ outputs }) => Object.values(outputs))
    .flatMap(({ inputs }) => Object.keys(inputs))
    .flatMap((path) => PACKAGE_FOLDER.exec(path)?.[0] ?? []);
  const titlesByText = new Map<string, Set<string>>();
  for (const folder of [...new Set(folders)].sort().map((each) => join(root, each))) {
    const manifest: Manifest = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
    const text = licenceText(folder, manifest);
    const title = `${manifest.name} ${manifest.version}${manifest.license ? ` (${manifest.license})` : ''}`;
    titlesByText.set(text, (titlesByText.get(text) ?? new Set<string>()).add(title));
  }
  const notices = Array.from(titlesByText, ([text, titles]) => [RULE, ...titles, RULE, '', text].join('\n'));
  return `${[PREFACE, ...notices].join('\n\n')}\n`;
}
