// The shell around the decision for one object: it answers look-ups, acts and commits. Only the shell stores progress.
import type { Gateway } from '../arm/gateway.ts';
import { actorKeyOf, actorOf, answer, labelOf, mapAll, parseKey, SECOND_MS, without } from '../model/index.ts';
import type { LogFields, ObjectKey, Wakeup } from '../model/index.ts';
import * as state from '../state/index.ts';
import { isGone, LeaseLost, operationOf, type Lease, type ObjectRow, type Progress } from '../state/index.ts';
import type { Engine } from './engine.ts';
import { engineLookups, type RunLookups } from './lookups.ts';
import { afterError, next, type Move } from './next.ts';
import { flushOutbox } from './outbox.ts';
import type { Action, Asking, Locking, Rest, Send, Situation } from './rules/draft.ts';

/** What the steps of one message share. They are all of one actor: one namespace, and one identity. */
export interface Run extends Engine {
  actorKey: string;
  gateway: Gateway;
  situation: Omit<Situation, 'row' | 'now' | 'dueBy' | 'done'>;
  deliveredAt: number;
  lookups: RunLookups;
  /** In the order in which they began. A step that fails is removed. */
  steps: Map<ObjectKey, Step>;
  /** Every object that the run has tried to start a step for. */
  invited: Set<ObjectKey>;
  /** Each lock's holder: as found by the first step to ask for the lock, or the step that has taken it since. */
  holders: Map<string, Promise<ObjectKey>>;
  /** Messages to send only if the run fails, for the objects that relied on it for their step. */
  wakeupsOnFailure: Wakeup[];
  /** The correlation id of the run's write, if its answer was clear and no step needs its event. */
  answered?: string;
  errors: unknown[];
}

export interface Step {
  run: Run;
  lease: Lease;
  done: Situation['done'];
  /** The step's decision so far. */
  action?: Send | Rest;
}

export function startRun(engine: Engine, { key, manifest }: ObjectRow, deliveredAt: number): Run {
  const { timing, cipher, random, namespaces } = engine.ports;
  const actor = actorOf(manifest);
  const scopes = namespaces.scopesOf(actor.namespace);
  return {
    ...engine,
    actorKey: actorKeyOf(manifest),
    gateway: engine.gateways.of(actor),
    situation: { timing, cipher, scopes, chance: random.fraction(), correlationId: random.uuid() },
    deliveredAt,
    lookups: engineLookups(engine, actor),
    steps: new Map(),
    invited: new Set([key]),
    holders: new Map(),
    wakeupsOnFailure: [],
    errors: [],
  };
}

export function startStep(run: Run, lease: Lease): Step {
  const step = { run, lease, done: {} };
  run.steps.set(lease.row.key, step);
  return step;
}

export function rowOf({ lease }: Step): ObjectRow {
  return { ...lease.row, progress: lease.progress };
}

/** Runs `work` for each step that is still in its run. A step that fails drops out, and the rest go on. */
export async function each<S extends Step>(steps: readonly S[], work: (step: S) => Promise<void>): Promise<void> {
  await mapAll(steps, async (step) => {
    const { run, lease } = step;
    try {
      if (run.steps.has(lease.row.key)) await work(step);
    } catch (error) {
      run.steps.delete(lease.row.key);
      run.errors.push(error);
      if (!(error instanceof LeaseLost)) return;
      run.ports.telemetry.log('warn', 'step.leaseLost', logFields(lease));
      await lease.abandon().catch((failure: unknown) => run.errors.push(failure));
    }
  });
}

/** Decides and acts until the object has a write to send, or is to rest. */
export function advance(step: Step): Promise<void> {
  return decideOrRecover(step, async () => {
    await flushOutbox(step.run, step.lease);
    for (;;) {
      const action = await decide(step, next);
      if (action.type === 'rest' || action.type === 'send') return action;
      await perform(step, action);
    }
  });
}

/** A table error or a bug ends the step as a failure of the object, with a back-off. */
export async function decideOrRecover(step: Step, work: () => Promise<Send | Rest>): Promise<void> {
  step.action = await work().catch((error: unknown) => {
    if (error instanceof LeaseLost || isGone(rowOf(step))) throw error;
    const message = error instanceof Error ? error.message.slice(0, 500) : 'An unknown error.';
    step.run.ports.telemetry.log('error', 'step.failed', { ...logFields(step.lease), message });
    return decide(step, (situation) => afterError(situation, message));
  });
}

export function situationOf(step: Step): Situation {
  const { run, done } = step;
  const now = run.ports.clock.now();
  return { ...run.situation, done, row: rowOf(step), now, dueBy: Math.max(now, run.deliveredAt) + state.EARLY_MS };
}

export async function decide<A>(step: Step, decision: (situation: Situation) => Asking<Move<A>>): Promise<A> {
  const { lease, run } = step;
  const situation = situationOf(step);
  const move = await answer(decision(situation), run.lookups.answers);
  // Deadlines count from `now`. After slow look-ups the decision is made again, at once, on the same answers.
  if (run.ports.clock.now() - situation.now > SECOND_MS) return decide(step, decision);
  report(step, move.progress);
  lease.progress = move.progress;
  lease.record(move.history);
  return move.action;
}

/** Saves the row before a link is written, or a crash would leave links that no row names and nothing removes. */
async function nameLinks({ lease }: Step): Promise<void> {
  const named = ({ armId, edges, locks }: Progress): string => JSON.stringify([armId, edges, locks]);
  if (named(lease.progress) !== named(lease.stored.value.progress)) await lease.save();
}

async function perform(step: Step, action: Exclude<Action, Send | Rest>): Promise<void> {
  const { lease, done } = step;
  const { ports, lookups } = step.run;
  const { store } = ports;
  const { key } = lease.row;
  if (action.type !== 'lock') await nameLinks(step);
  switch (action.type) {
    case 'link':
      await state.writeEdges(
        store,
        lease.progress.edges.map((to) => ({ from: key, to })),
      );
      lease.progress = { ...lease.progress, relink: undefined };
      return lookups.forget('table');
    case 'claim':
      done.manager = await (action.heir
        ? state.passClaim(store, { id: action.id, key }, action.heir, () => lease.save())
        : state.claim(store, { id: action.id, key }));
      return;
    case 'lock':
      done.locks = await takeLocks(step);
      return;
    case 'publish':
      done.published = true;
      return state.publish(ports, action.outputs, (holders) => {
        lease.progress = { ...lease.progress, outbox: state.withOutbox(lease.progress.outbox, { wakeAll: holders }) };
        return lease.save();
      });
  }
}

/**
 * Takes the locks in order, and stops at the first that it must queue for. A lock that another step of this run holds
 * is borrowed.
 */
async function takeLocks(step: Step): Promise<Locking> {
  const { lease, run } = step;
  const { key } = lease.row;
  const take = async (scope: string): Promise<ObjectKey> => {
    await nameLinks(step);
    const holder = await state.lock(run.ports.store, scope, key);
    // A sibling may have written between our read and the lock.
    if (holder === key) run.lookups.forget('azure');
    return holder;
  };
  const borrowed: Locking['borrowed'] = [];
  for (const scope of lease.progress.locks) {
    const earlier = run.holders.get(scope);
    const holding = earlier ?? take(scope);
    run.holders.set(scope, holding);
    const holder = await holding;
    if (holder === key) continue;
    if (canLend(run, holder)) borrowed.push({ scope, holder });
    else if (earlier && (await take(scope)) === key) run.holders.set(scope, Promise.resolve(key));
    else return { inLineFor: scope, borrowed };
  }
  const scopes = borrowed.map(({ scope }) => scope);
  const unlock = lease.stored.value.progress.locks.filter((scope) => scopes.includes(scope));
  const { locks, outbox } = lease.progress;
  lease.progress = { ...lease.progress, locks: without(locks, scopes), outbox: state.withOutbox(outbox, { unlock }) };
  return { borrowed };
}

/** A step can lend its locks within the run, unless its write from an earlier run is still in progress. */
function canLend({ steps, situation }: Run, holder: ObjectKey): boolean {
  const progress = steps.get(holder)?.lease.progress;
  return progress !== undefined && (operationOf(progress) ?? situation).correlationId === situation.correlationId;
}

function report({ lease, run }: Step, after: Progress): void {
  const { telemetry, clock } = run.ports;
  const { progress: before, row } = lease;
  const [{ kind }, { phase, reason, message }] = [row.manifest, after.state];
  const { purpose, startedAt = 0 } = operationOf(before) ?? {};
  if (purpose && after.writtenAt !== before.writtenAt)
    telemetry.measure('plumbline.operation.duration', clock.now() - startedAt, { purpose, kind });
  if (after.state === before.state) return;
  const changed =
    phase !== before.state.phase || reason !== before.state.reason || after.generation !== before.generation;
  if (changed) telemetry.count('plumbline.transitions', { phase, kind });
  const fields = { ...logFields({ row, progress: after }), phase, reason, message };
  if (phase === 'Stalled') telemetry.log('warn', 'object.stalled', fields);
  else if (changed) telemetry.log('info', 'object.changed', fields);
}

export function logFields({ row, progress }: Pick<Lease, 'row' | 'progress'>): LogFields {
  const ref = parseKey(row.key);
  const correlationId = operationOf(progress)?.correlationId ?? progress.correlationIds?.at(-1);
  return {
    namespace: ref.namespace,
    object: labelOf(ref),
    requestId: row.requestId,
    armId: progress.armId,
    correlationId,
  };
}
