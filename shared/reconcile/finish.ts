// The end of a run: each step commits, flushes its outbox, releases its lease and schedules its next reconcile.
import { groupBy, MINUTE_MS, SECOND_MS, without } from '../model/index.ts';
import { AT_ONCE, isGone, TOMBSTONE_MS } from '../state/index.ts';
import { publishEntry } from './activity/publish.ts';
import { flushOutbox } from './outbox.ts';
import type { Rest } from './rules/draft.ts';
import { partOf } from './rules/split.ts';
import { concealedEntry } from './secrets.ts';
import { each, rowOf, type Run, type Step } from './step.ts';

const RELIST_MS = { least: MINUTE_MS, most: 15 * MINUTE_MS };

interface Requeue {
  due: number;
  /** If false, the next step is started by something else, such as a sibling's message or the sweep. */
  getsMessage: boolean;
}

/** Objects that requeue for the same second share one message. It goes to the first, and the rest are its followers. */
export async function finish(run: Run, leader: Step): Promise<void> {
  const now = run.ports.clock.now();
  const steps = [...run.steps.values()];
  const requeues = new Map<Step, Requeue>();
  for (const step of steps) step.lease.progress = { ...step.lease.progress, followers: undefined };

  const timed = steps.filter((step) => restOf(step)?.againInMs !== undefined);
  const delayOf = (step: Step): number => Math.max(0, restOf(step)?.againInMs ?? 0);
  const groups = groupBy(timed, (step) => `${Math.ceil(delayOf(step) / SECOND_MS)} ${partOf(rowOf(step))}`);
  for (const group of groups.values()) {
    const delayMs = Math.max(...group.map(delayOf));
    const due = delayMs === 0 ? AT_ONCE : now + delayMs;
    for (const step of group) requeues.set(step, { due, getsMessage: step === group[0] });
    const [first = leader, ...others] = group;
    run.wakeupsOnFailure.push(...others.map(({ lease }) => ({ key: lease.row.key, at: due || undefined })));
    const keys = [...others, ...steps.filter((step) => awaitsWriteOf(first, step))].map(({ lease }) => lease.row.key);
    if (keys.length > 0) first.lease.progress = { ...first.lease.progress, followers: { keys, due } };
  }

  // Release followers' leases first, so that the next step of the object that they follow can take them.
  const last = steps.filter((step) => step === leader || step.lease.progress.followers);
  for (const round of [without(steps, last), without(last, [leader]), [leader]])
    await each(round, async (step) => {
      if (!(await commit(step))) return;
      const unplanned = (await listActivity(step))
        ? { due: nextCheck(step, now), getsMessage: false }
        : { due: nextListing(step, now), getsMessage: true };
      await release(step, requeues.get(step) ?? unplanned);
    });
}

function restOf({ action }: Step): Rest | undefined {
  return action?.type === 'rest' ? action : undefined;
}

/**
 * Whether the child should follow its parent's next step: it can then join a write that the parent is being paced for,
 * or go on with its siblings once the parent's running write ends.
 */
function awaitsWriteOf({ lease: parent }: Step, child: Step): boolean {
  const { state, againInMs } = restOf(child) ?? {};
  const isUnderWay = parent.progress.write.is !== 'idle' || parent.progress.slot !== undefined;
  return isUnderWay && againInMs === undefined && state?.waitingFor?.join() === parent.row.key;
}

/** The hourly check is spread out, so that objects applied together are not checked together for ever. */
function nextCheck(step: Step, now: number): number {
  const { ports, situation } = step.run;
  return isGone(rowOf(step))
    ? step.lease.progress.since + TOMBSTONE_MS
    : now + Math.round(ports.timing.resyncMs * (0.75 + situation.chance / 4));
}

/**
 * When to retry publishing activity entries. Each retry also reads Azure, so the delay grows while the failure lasts.
 */
function nextListing({ lease }: Step, now: number): number {
  const [oldest] = lease.stored.value.progress.unlisted ?? [];
  const waitedMs = oldest ? now - Date.parse(oldest.item.at) : 0;
  return now + Math.min(RELIST_MS.most, Math.max(RELIST_MS.least, waitedMs));
}

/** Flushes the outbox without releasing the lease. False if the tombstone has been removed. */
async function commit(step: Step): Promise<boolean> {
  const { lease, run } = step;
  if (restOf(step)?.expired && (await lease.expire())) return false;
  await flushOutbox(run, lease);
  return true;
}

/** False if the activity list cannot be written. The entries then stay in the row for a later step to publish. */
function listActivity(step: Step): Promise<boolean> {
  const { ports } = step.run;
  return step.lease.flushActivity(async ({ position, item }) => {
    try {
      await publishEntry(ports, { position, item: concealedEntry(ports.cipher, rowOf(step), item) });
      return true;
    } catch (error) {
      ports.telemetry.log('warn', 'activity.notListed', {
        key: step.lease.row.key,
        message: String(error).slice(0, 500),
      });
      return false;
    }
  });
}

export async function release({ lease, run }: Step, planned: Requeue): Promise<void> {
  const { key } = lease.row;
  const due = await lease.release(planned.due);
  if (lease.progress.write.is !== 'idle') run.cachedRows.set(key, lease.stored);
  if (due === AT_ONCE && (planned.getsMessage || planned.due !== AT_ONCE)) await run.ports.queue.wake([{ key }]);
  else if (planned.getsMessage) await run.ports.queue.wake([{ key, at: due }]);
}
