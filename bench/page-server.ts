// Serves a JSON Lines file as pages of JSON arrays, and digests what is posted to it. It prints its URL.
import { createHash } from 'node:crypto';
import { open } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';

const [file, pageRows] = [process.argv[2]!, Number(process.argv[3])];
const lines: string[] = [];
const pages: Buffer[] = [];
for await (const line of (await open(file)).readLines())
  if (lines.push(line) === pageRows) pages.push(Buffer.from(`[${lines.splice(0)}]`));
if (lines.length > 0) pages.push(Buffer.from(`[${lines}]`));
let posted = createHash('md5');

const server = createServer(async (request, response) => {
  if (request.method === 'POST') {
    // Without the brackets, the digest does not depend on where one array ends and the next begins.
    posted.update((await buffer(request)).subarray(1, -1)).update(',');
    response.end();
  } else if (request.url === '/digest') {
    response.end(posted.digest('hex'));
    posted = createHash('md5');
  } else {
    const page = Number(request.url!.split('/').at(-1));
    if (page < pages.length) response.setHeader('link', `</pages/${page + 1}>; rel="next"`);
    response.end(pages[page - 1]);
  }
});
server.listen(0, '127.0.0.1', () =>
  console.log(`http://127.0.0.1:${(server.address() as AddressInfo).port}`),
);
