// npm run simulate:mutants: takes one rule of the protocol out of the engine at a time. The simulation must notice.
import { availableParallelism } from 'node:os';
import { bundleScenario, type Mutation } from './bundle.ts';
import { runSeeds } from './seeds.ts';

const MOST_SEEDS = 1500;

const MUTANTS: Record<string, Mutation> = {
  'Rows are written by ETag': {
    file: 'shared/reconcile/table/rows.ts',
    from: 'store.put(address, value, current?.etag ?? null)',
    to: 'store.put(address, value)',
  },
  'A poke during a step is remembered': {
    file: 'shared/reconcile/lease.ts',
    from: 'due: heeded ? AT_ONCE : due',
    to: 'due',
  },
  'The edge is written before the target is read': {
    file: 'shared/reconcile/link.ts',
    from: 'if (!lease.progress.relink) return;',
    to: 'return;',
  },
  'A dependant waits until its target is Ready': {
    file: 'shared/reconcile/resolve.ts',
    from: "isReady(row) ? 'ready' : 'unready'",
    to: "row.progress.exists ? 'ready' : 'unready'",
  },
  'A deleter waits while it is held': {
    file: 'shared/reconcile/holds.ts',
    from: 'if (holders.length > 0) return heldBy(holders);',
    to: '',
  },
  'Siblings take turns': {
    file: 'shared/reconcile/resource/clearance.ts',
    from: 'if (holder === row.key) continue;',
    to: 'continue;',
  },
  'The intent is stored before the write': {
    file: 'shared/reconcile/resource/write.ts',
    from: '!(await lease.saveIfCurrent(wish.history ?? []))',
    to: 'false',
  },
  'Ready is for the remembered generation': {
    file: 'shared/reconcile/lease.ts',
    from: 'progress: this.progress };\n    };',
    to: 'progress: { ...this.progress, generation: row.generation } };\n    };',
  },
  'Becoming Ready wakes dependants': {
    file: 'shared/reconcile/finish.ts',
    from: 'isReady(lease.draft) && !isReady(row)',
    to: 'false',
  },
  'Leaving a lock pokes the next in line': {
    file: 'shared/reconcile/table/locks.ts',
    from: 'return poke(ports, [next.value.key], ALWAYS);',
    to: 'return;',
  },
  'The sweep sends what is overdue': {
    file: 'shared/reconcile/sweep.ts',
    from: 'if (wakeups.length > 0) await queue.wake(wakeups);',
    to: '',
  },
  'A half-applied request is finished by the sweep': {
    file: 'shared/admit/ledger/watch.ts',
    from: 'if (pending) return finishAdmission(ports, pending);',
    to: 'if (pending) return;',
  },
  'Nothing is written during a pause': {
    file: 'shared/reconcile/resource/converge.ts',
    from: 'if (paused) return paused;',
    to: '',
  },
  'What was adopted is detached': {
    file: 'shared/reconcile/table/row.ts',
    from: "row.progress.origin === 'adopted' && policy !== 'manage'",
    to: 'false',
  },
  "A parent that holds others' things is not deleted": {
    file: 'shared/reconcile/resource/remove.ts',
    from: 'if (inTheWay.length === 0) return undefined;',
    to: 'return undefined;',
  },
};

let survivors = 0;
for (const [rule, mutation] of Object.entries(MUTANTS)) {
  let caught: string | undefined;
  const bundle = await bundleScenario('mutant', mutation);
  await runSeeds(bundle, { from: 1, seeds: MOST_SEEDS, jobs: availableParallelism() }, (seed, [violation]) => {
    caught ??= `seed ${seed}: ${violation.split('\n')[0].slice(0, 120)}`;
    return 'stop';
  });
  if (!caught) survivors++;
  console.log(`${rule}\n  without it: ${caught ?? `NOTHING was noticed in ${MOST_SEEDS} seeds`}`);
}
console.log(`mutants: ${Object.keys(MUTANTS).length - survivors} passed, ${survivors} failed`);
process.exitCode = survivors > 0 ? 1 : 0;
