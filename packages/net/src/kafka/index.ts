export * from './client.ts';
export * from './faults.ts';
export * from './options.ts';
export * from './tls.ts';
