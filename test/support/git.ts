import { execFileSync } from 'node:child_process';

const AUTHOR = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];

/** A function that runs git in this folder, and gives what it printed. */
export const gitIn =
  (cwd) =>
  (...args) =>
    execFileSync('git', [...AUTHOR, ...args], { cwd, encoding: 'utf8' }).trimEnd();
