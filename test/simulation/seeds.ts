import { once } from 'node:events';
import { pathToFileURL } from 'node:url';
import { Worker } from 'node:worker_threads';

const WORKER = `
  const { parentPort, workerData: { bundle, next, end, story } } = require('node:worker_threads');
  import(bundle).then(async ({ simulate }) => {
    for (let seed; (seed = Atomics.add(next, 0, 1)) < end; ) {
      const violations = await simulate(seed, undefined, story).catch((error) => [error.stack]);
      if (violations.length > 0) parentPort.postMessage({ seed, violations });
    }
  });`;

/** Runs seeds on several threads. `onFailure` can answer `stop`. */
export async function runSeeds(
  file: string,
  { from, seeds, jobs, story }: { from: number; seeds: number; jobs: number; story?: string },
  onFailure: (seed: number, violations: string[]) => unknown,
) {
  const bundle = pathToFileURL(file).href;
  // Every fourth seed takes longer, so the threads draw from one counter, and none ends early.
  const next = new Uint32Array(new SharedArrayBuffer(4)).fill(from);
  const workerData = { bundle, next, end: from + seeds, story };
  const threads = Array.from({ length: jobs }, () => {
    // Nearly all that a seed allocates dies young, so a larger nursery saves collections.
    return new Worker(WORKER, {
      eval: true,
      workerData,
      execArgv: [],
      resourceLimits: { maxYoungGenerationSizeMb: 192 },
    });
  });
  for (const thread of threads) {
    thread.on('message', ({ seed, violations }) => {
      if (onFailure(seed, violations) === 'stop') for (const each of threads) void each.terminate();
    });
  }
  await Promise.all(threads.map((thread) => once(thread, 'exit')));
}
