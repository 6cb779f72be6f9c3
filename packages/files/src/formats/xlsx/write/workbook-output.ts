// Puts the bytes of a sheet into a workbook, as they come.

import { PassThrough } from 'node:stream';
import yazl from 'yazl';
import { StreamOutput } from '../../../byte-output.ts';
import type { FileSeries } from '../../../location.ts';
import { DECLARATION, escapeXml, MAIN, NUMBER_FORMATS } from './sheet-encoder.ts';

const PACKAGE = 'http://schemas.openxmlformats.org/package/2006';
const RELATIONS = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships';
const CONTENT = 'application/vnd.openxmlformats-officedocument.spreadsheetml';
const FIRST_CUSTOM_FORMAT = 164;
/** The same rows then give the same bytes. */
const STAMP = { mtime: new Date(1980, 0, 2), forceDosTimestamp: true };

function relationships(targets: Readonly<Record<string, string>>): string {
  const each = Object.entries(targets).map(
    ([type, target], index) =>
      `<Relationship Id="rId${index + 1}" Type="${RELATIONS}/${type}" Target="${target}"/>`,
  );
  return `<Relationships xmlns="${PACKAGE}/relationships">${each.join('')}</Relationships>`;
}

/** In the order of `Style`. */
function styleSheet(): string {
  const style = (format: number, font: number, more = ''): string =>
    `<xf numFmtId="${format}" fontId="${font}" fillId="0" borderId="0" xfId="0" applyNumberFormat="1" applyFont="1"${more}/>`;
  const formats = NUMBER_FORMATS.map(
    (code, index) => `<numFmt numFmtId="${FIRST_CUSTOM_FORMAT + index}" formatCode="${escapeXml(code)}"/>`,
  );
  const styles = [
    style(0, 0),
    style(0, 1),
    style(0, 0, ' quotePrefix="1"'),
    ...NUMBER_FORMATS.map((_, index) => style(FIRST_CUSTOM_FORMAT + index, 0)),
  ];
  const font = '<sz val="11"/><name val="Calibri"/>';
  return [
    `<styleSheet xmlns="${MAIN}"><numFmts count="${formats.length}">${formats.join('')}</numFmts>`,
    `<fonts count="2"><font>${font}</font><font><b/>${font}</font></fonts>`,
    '<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>',
    '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>',
    '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>',
    `<cellXfs count="${styles.length}">${styles.join('')}</cellXfs>`,
    '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>',
  ].join('');
}

function partsAround(sheet: string): Record<string, string> {
  return {
    '[Content_Types].xml': [
      `<Types xmlns="${PACKAGE}/content-types"><Default Extension="xml" ContentType="application/xml"/>`,
      '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>',
      `<Override PartName="/xl/workbook.xml" ContentType="${CONTENT}.sheet.main+xml"/>`,
      `<Override PartName="/xl/worksheets/sheet1.xml" ContentType="${CONTENT}.worksheet+xml"/>`,
      `<Override PartName="/xl/styles.xml" ContentType="${CONTENT}.styles+xml"/></Types>`,
    ].join(''),
    '_rels/.rels': relationships({ officeDocument: 'xl/workbook.xml' }),
    'xl/workbook.xml': `<workbook xmlns="${MAIN}" xmlns:r="${RELATIONS}"><sheets><sheet name="${escapeXml(sheet)}" sheetId="1" r:id="rId1"/></sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': relationships({ worksheet: 'worksheets/sheet1.xml', styles: 'styles.xml' }),
    'xl/styles.xml': styleSheet(),
  };
}

/** The same series, where what is written to a file is the XML of its one sheet. */
export function asWorkbooks(files: FileSeries, sheetName: string): FileSeries {
  let sheet: PassThrough | undefined;
  let sent: Promise<void> = Promise.resolve();
  return {
    name: files.name,
    isOneFile: files.isOneFile,
    get isFileFull() {
      return files.isFileFull;
    },
    async open() {
      const output = await files.open();
      const zip = new yazl.ZipFile();
      const xml = new PassThrough();
      for (const [path, part] of Object.entries(partsAround(sheetName)))
        zip.addBuffer(Buffer.from(DECLARATION + part), path, STAMP);
      zip.addReadStream(xml, 'xl/worksheets/sheet1.xml', STAMP);
      zip.end();
      sheet = xml;
      sent = (async () => {
        for await (const bytes of zip.outputStream) await output.write(bytes as Buffer);
      })();
      sent.catch((thrown: Error) => xml.destroy(thrown));
      const input = new StreamOutput(xml, undefined);
      // The zip keeps the bytes after the stream has passed them on.
      const write = (bytes: Buffer): Promise<void> =>
        input.write(Buffer.from(bytes)).catch((thrown: unknown) => Promise.reject(xml.errored ?? thrown));
      return { bytesWorthWriting: 256 * 1024, write, writeHeading: write };
    },
    async close() {
      sheet!.end();
      await sent;
      await files.close();
    },
    commit: (state) => files.commit(state),
    async abort() {
      sheet?.destroy();
      await files.abort();
    },
  };
}
