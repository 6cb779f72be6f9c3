// The yardstick: it parses each event, appends it to a file, and answers once that is on disk.
import { open } from 'node:fs/promises';
import { createServer } from 'node:http';

const [path, syncs] = process.argv.slice(2);
const file = await open(path, 'a');
const NEWLINE = Buffer.from('\n');
const waiting = [];
let isWriting = false;

async function append(group) {
  await file.writev(group.flatMap(({ body }) => [body, NEWLINE]));
  await file.datasync();
  for (const { response } of group) response.end();
}

async function appendInGroups() {
  isWriting = true;
  while (waiting.length > 0) await append(waiting.splice(0));
  isWriting = false;
}

const server = createServer((request, response) => {
  const chunks = [];
  request.on('data', (chunk) => chunks.push(chunk));
  request.on('end', () => {
    const body = Buffer.concat(chunks);
    JSON.parse(body.toString());
    if (syncs === 'each') return append([{ body, response }]);
    waiting.push({ body, response });
    if (!isWriting) appendInGroups();
  });
});
server.listen(0, '127.0.0.1', () => console.error(`listening on http://127.0.0.1:${server.address().port}`));
