import { createRequire } from 'node:module';
import { buffer } from 'node:stream/consumers';

const yazl = createRequire(new URL('../../packages/files/package.json', import.meta.url))('yazl');

export function zipOf(files) {
  const zip = new yazl.ZipFile();
  for (const [path, content] of Object.entries(files)) zip.addBuffer(Buffer.from(content), path);
  zip.end();
  return buffer(zip.outputStream);
}

function cellOf(cell, reference) {
  if (cell === null) return `<c r="${reference}" s="0"/>`;
  if (typeof cell === 'object') return `<c r="${reference}" ${cell.attributes ?? ''}>${cell.xml}</c>`;
  if (typeof cell === 'number') return `<c r="${reference}"><v>${cell}</v></c>`;
  return `<c r="${reference}" t="inlineStr"><is><t>${cell}</t></is></c>`;
}

/** A workbook of sheets by name. A sheet is its rows, or `{rows, merges, state}`; a cell is a value or `{attributes, xml}`. */
export function workbookOf(sheets, { formats = [], strings = [], properties = '' } = {}) {
  const all = Object.entries(sheets).map(([name, sheet]) => ({ name, rows: sheet, ...sheet }));
  const relations = (targets) =>
    `<Relationships>${targets.map(([type, target], id) => `<Relationship Id="r${id}" Type="http://x/${type}" Target="${target}"/>`).join('')}</Relationships>`;
  const sheetXml = ({ rows, merges = [] }) => {
    const xml = rows.map(
      (cells, row) =>
        `<row r="${row + 1}">${cells.map((cell, at) => cellOf(cell, `${'ABCDEFGH'[at]}${row + 1}`)).join('')}</row>`,
    );
    return `<worksheet><sheetData>${xml.join('')}</sheetData>${merges.map((ref) => `<mergeCell ref="${ref}"/>`).join('')}</worksheet>`;
  };
  const custom = formats.map((code, at) =>
    typeof code === 'string' ? `<numFmt numFmtId="${200 + at}" formatCode='${code}'/>` : '',
  );
  const styles = formats.map((code, at) => `<xf numFmtId="${typeof code === 'string' ? 200 + at : code}"/>`);
  return zipOf({
    '_rels/.rels': relations([['officeDocument', 'xl/workbook.xml']]),
    'xl/workbook.xml': `<workbook>${properties}${all.map(({ name, state = 'visible' }, id) => `<sheet name="${name}" state="${state}" r:id="r${id}"/>`).join('')}</workbook>`,
    'xl/_rels/workbook.xml.rels': relations([
      ...all.map((_, id) => ['worksheet', `/xl/${id}.xml`]),
      ['styles', 'styles.xml'],
      ['sharedStrings', 'strings.xml'],
    ]),
    'xl/styles.xml': `<styleSheet><numFmts>${custom.join('')}</numFmts><cellXfs><xf/>${styles.join('')}</cellXfs></styleSheet>`,
    'xl/strings.xml': `<x:sst>${strings.map((xml) => `<x:si>${xml}</x:si>`).join('')}</x:sst>`,
    ...Object.fromEntries(all.map((sheet, id) => [`xl/${id}.xml`, sheetXml(sheet)])),
  });
}
