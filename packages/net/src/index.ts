export { type Call, type ClientSetup, HttpClient } from './http/client.ts';
export type { Login, Tokens } from './http/credentials.ts';
export { isRateLimit, isSuccess } from './http/status.ts';
export { type Answer, headerOf, type Outgoing } from './http/wire.ts';
export { type NodeAgents, proxyAgents } from './proxy/node-agents.ts';
export { proxySecrets } from './proxy/proxy.ts';
