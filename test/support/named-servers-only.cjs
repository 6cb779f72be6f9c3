// Preloaded into the CLI. It ends the process before it looks up or connects to an address that is not in ALLOWED_ADDRESSES.
const { writeSync } = require('node:fs');
const { Socket } = require('node:net');

const allowed = process.env.ALLOWED_ADDRESSES.split(',');
const { connect } = Socket.prototype;

Socket.prototype.connect = function (...given) {
  // Node's own callers pass their arguments as one array.
  const [first, second] = given.flat();
  const { host, port, path } = typeof first === 'object' ? first : { port: first, host: second };
  const address = path || `${host}:${port}`;
  if (allowed.includes(address)) return connect.apply(this, given);
  writeSync(2, `${address} is not a server of this test\n`);
  process.exit(70);
};
