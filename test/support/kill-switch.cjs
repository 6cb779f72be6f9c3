// Preloaded into the CLI. It counts the steps at which the process changes the world, and sends itself
// SIGKILL at step KILL_AT: just before it, or just after it was begun. A run that survives reports its count.
// With KILL_AFTER, the count starts when it sends bytes that match that pattern.
const fs = require('node:fs');
const { syncBuiltinESMExports } = require('node:module');
const { Socket } = require('node:net');

const killAt = Number(process.env.KILL_AT);
let awaited = process.env.KILL_AFTER && new RegExp(process.env.KILL_AFTER, 'i');
let steps = 0;

function step() {
  if (!awaited && ++steps === killAt) process.kill(process.pid, 'SIGKILL');
}

function count(holder, name) {
  const original = holder[name];
  holder[name] = function (...given) {
    if (awaited && [given[0]].flat().some((sent) => awaited.test(sent?.chunk ?? sent))) awaited = undefined;
    step();
    const result = original.apply(this, given);
    step();
    return result;
  };
}

count(Socket.prototype, '_write');
count(Socket.prototype, '_writev');
const { writeFileSync } = fs;
for (const name of ['write', 'fsync', 'writeFileSync', 'unlinkSync']) count(fs, name);
for (const name of ['open', 'writeFile', 'rename', 'rm']) count(fs.promises, name);
syncBuiltinESMExports();
process.on('exit', () => writeFileSync('steps', String(steps)));
