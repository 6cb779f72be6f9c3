/** One of Node's modules that are too slow to load at start-up, for code that cannot await an import. */
export const builtIn: typeof process.getBuiltinModule = process.getBuiltinModule;
