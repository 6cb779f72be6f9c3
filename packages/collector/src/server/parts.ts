import type { FastifyInstance } from 'fastify';
import type { ServerContext } from '../context.ts';

/** Adds what reads the log: the graph, its routes and the page. The server listens once this has resolved. */
export async function addReaders(_app: FastifyInstance, _context: ServerContext): Promise<void> {}
