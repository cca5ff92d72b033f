// A run is the work of one queue message: a step for its object, and for siblings that can share its write. Each step
// has its own lease and decision. They share their look-ups, one write to Azure, and their next message.
import { templateOf } from '../mapping/template.ts';
import { actorKeyOf, answer, mapAll, unique, without, type ObjectKey, type Stored } from '../model/index.ts';
import * as state from '../state/index.ts';
import { followersOf, Lease, type ObjectRow } from '../state/index.ts';
import type { Engine } from './engine.ts';
import { finish, release } from './finish.ts';
import { gatheringUntil, canShareWrite, occupantsOf, parentAt, writableParent, type Parent } from './rules/siblings.ts';
import { partOf } from './rules/split.ts';
import { advance, each, rowOf, startRun, startStep, type Run, type Step } from './step.ts';
import { writersIn, writeToAzure } from './write.ts';

/** Reconciles an object once. It never waits: remaining work is stored in the row, with a scheduled message. */
export async function runStep(engine: Engine, key: ObjectKey, deliveredAt = 0): Promise<void> {
  const lease = await Lease.take(engine.ports, key, deliveredAt, takeCached(engine, key));
  if (!lease) return;
  const run = startRun(engine, lease.row, deliveredAt);
  const leader = startStep(run, lease);
  try {
    const due = await answer(gatheringUntil(lease.row, engine.ports.clock.now()), run.lookups.answers);
    if (due !== undefined) return await release(leader, { due, getsMessage: true });
    await decideAll(run, leader);
    // If adding siblings fails, the steps that have already decided can still write.
    const absent = await inviteSiblings(run).catch((error: unknown) => void run.errors.push(error));
    await writeToAzure(run, absent ?? []);
    await finish(run, leader);
  } catch (error) {
    run.errors.push(error);
  }
  if (run.errors.length === 0) {
    // The write's event may be dropped only now that its answer is stored.
    if (run.answered) engine.ownWrites.set(run.answered, true);
    return;
  }
  // Delivering this message again would reach only the leader.
  if (run.wakeupsOnFailure.length > 0) await engine.ports.queue.wake(run.wakeupsOnFailure);
  const failure = run.errors.find((error) => !(error instanceof state.LeaseLost));
  if (failure) throw failure;
}

function takeCached({ cachedRows }: Engine, key: ObjectKey): Stored<ObjectRow> | undefined {
  const cached = cachedRows.get(key);
  cachedRows.delete(key);
  return cached;
}

async function decideAll(run: Run, leader: Step): Promise<void> {
  const followers = await join(run, registerFollowers(run, leader));
  await each([leader], advance);
  if (followers.length > 0 && !parentAt(leader.lease.progress.armId ?? '', '')) await showToChildren(run, leader);
  await each(followers, advance);
}

/**
 * Adds siblings that can join the write: those queued for the parent's lock, and those that hold a priority, range or
 * prefix that the write needs. Returns those in the queue that could not join.
 */
async function inviteSiblings(run: Run): Promise<ObjectRow[]> {
  const [first] = writersIn(run.steps.values());
  const parent = first && parentAt(first.send.write.id, templateOf(first.row.manifest).apiVersion);
  if (!first?.send.write.body || !parent) return [];
  const queued = [...run.steps.values()].filter(({ done }) => done.locks?.inLineFor !== undefined);
  await each(queued, askForLocksAgain);
  const inLine = await inLineWith(run, first.row, parent);
  const keys = inLine.map(({ key }) => key);
  await each(await join(run, keys), advance);
  for (let added = [...run.steps.values()]; added.length > 0;) {
    const writers = writersIn(run.steps.values());
    added = await join(run, await answer(occupantsOf(parent, writersIn(added), writers), run.lookups.answers));
    await each(added, advance);
  }
  return inLine.filter(({ key }) => !run.steps.has(key));
}

/** The lock may have been released after this step queued for it, and then taken by the run's writer. */
async function askForLocksAgain(step: Step): Promise<void> {
  await step.lease.save();
  step.done.locks = undefined;
  await advance(step);
}

/** The objects that rely on this step to start theirs. Each gets a message of its own if the run fails. */
function registerFollowers(run: Run, { lease: { row } }: Step): ObjectKey[] {
  const { keys = [], due } = row.progress.followers ?? {};
  run.wakeupsOnFailure.push(...keys.map((key) => ({ key, at: due || undefined })));
  return followersOf(row);
}

/** Starts steps for more objects, due or not, and for their followers. A leased object is left to its own step. */
async function join(run: Run, keys: readonly ObjectKey[]): Promise<Step[]> {
  const { ports, deliveredAt } = run;
  const fresh = without(unique(keys), [...run.invited]);
  if (fresh.length === 0) return [];
  for (const key of fresh) run.invited.add(key);
  run.wakeupsOnFailure.push(...fresh.map((key) => ({ key })));

  const snapshot = state.snapshotOf(ports.store, fresh);
  const joined = await mapAll(fresh, async (key) => {
    try {
      const known = takeCached(run, key) ?? (await state.readObject(snapshot, key));
      const lease = known && (await Lease.takeEarly(ports, known, deliveredAt));
      if (!lease) return [];
      if (actorKeyOf(lease.row.manifest) === run.actorKey) return [startStep(run, lease)];
      // The object no longer has the leader's Azure identity, so it needs a run of its own.
      await release({ run, lease, done: {} }, { due: state.AT_ONCE, getsMessage: true });
      return [];
    } catch (error) {
      run.errors.push(error);
      return [];
    }
  });
  const steps = joined.flat();
  const more = await join(
    run,
    steps.flatMap((step) => registerFollowers(run, step)),
  );
  // Drop look-ups made before these leases were taken, or a step could miss an event or a deletion since then.
  if (steps.length > 0) run.lookups.startAnew();
  return [...steps, ...more];
}

/**
 * Shows the parent's outcome to its children in this run: they can proceed if it has just become Ready, or join its PUT
 * if it is about to be created.
 */
async function showToChildren(run: Run, parent: Step): Promise<void> {
  const { lease, action } = parent;
  const row = rowOf(parent);
  if (state.lifeOf(row)?.origin === 'created' && !lease.row.progress.exists)
    run.lookups.takeAsNew(templateOf(row.manifest).apiVersion);
  if (action?.type === 'rest') await each([parent], () => lease.save());
  else if (action?.write.isNew && partOf(row) === undefined) {
    run.lookups.takeAsReady(row);
    run.holders.set(action.write.id.toLowerCase(), Promise.resolve(row.key));
  }
  run.lookups.forget('table');
}

async function inLineWith(run: Run, own: ObjectRow, parent: Parent): Promise<ObjectRow[]> {
  const { store } = run.ports;
  if (partOf(own) === own.key) return [];
  // Locks are taken in order, so a sibling may still be queued for another of the writer's, such as a cited NSG's.
  const scopes = unique([parent.id.toLowerCase()], own.progress.locks);
  const keys = without(unique(...(await mapAll(scopes, (scope) => state.inLine(store, scope)))), [...run.invited]);
  if (keys.length === 0 || !(await answer(writableParent(own, run.situation.scopes), run.lookups.answers))) return [];
  const snapshot = state.snapshotOf(store, keys);
  const rows = await mapAll(keys, (key) => state.readObject(snapshot, key));
  const going = rows.filter((stored) => stored !== undefined).filter(({ value }) => canShareWrite(own, parent, value));
  for (const stored of going) run.cachedRows.set(stored.value.key, stored);
  return going.map(({ value }) => value);
}
