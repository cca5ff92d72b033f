import { isWithin } from '../model/arm-id.ts';
import { mapAll, unique, without } from '../model/collections.ts';
import type { ObjectKey } from '../model/manifest.ts';
import { SECOND_MS } from '../model/time.ts';
import type { Step } from './engine.ts';
import type { Outcome } from './outcome.ts';
import { owe } from './owed.ts';
import { pagesOfEdgesWithin } from './table/edges.ts';
import { blankProgress, targetOf, type ObjectRow, type Progress, type Target } from './table/row.ts';
import { readLiveRow } from './table/rows.ts';
import { namesOf, waitingOn } from './waiting.ts';

/** An object holds what its resource in Azure uses, or may use: nothing that is held is deleted. */
export function setHolds(progress: Progress, holds: Target[]): void {
  owe(progress, { released: without(progress.holds, holds) });
  progress.holds = holds;
}

/** A wait, while anything holds the object. Whoever lets go pokes it. */
export async function whileHeld(
  step: Step,
  exempt: (holder: ObjectRow) => boolean = () => false,
): Promise<Outcome | undefined> {
  const { lease, ports } = step;
  const target = targetOf(lease.draft);
  const busy: ObjectKey[] = [];
  const onlyImplies = (row: ObjectRow): boolean => !row.deleting && row.progress.weakHolds?.includes(target) === true;
  for await (const edges of pagesOfEdgesWithin(ports.store, target)) {
    const keys = without(unique(edges.map(({ from }) => from)), [lease.row.key]);
    const rows = await mapAll(keys, (key) => readLiveRow(ports.store, key));
    const citing = rows.filter((row): row is ObjectRow => row !== undefined && !exempt(row) && !onlyImplies(row));
    const holders = citing.filter((row) => row.progress.holds.some((held) => isWithin(held, target)));
    if (holders.length > 0) return heldBy(holders);
    busy.push(...citing.filter((row) => row.lease && !row.deleting).map(({ key }) => key));
  }
  // A step that read this object before its deletion was stored may be about to write.
  if (busy.length === 0) return undefined;
  return {
    ...waitingOn([], 'WaitingForDependants', `Waiting for ${namesOf(busy)} to finish a step.`),
    againInMs: SECOND_MS,
  };
}

function heldBy(holders: readonly ObjectRow[]): Outcome {
  const staying = holders.filter((row) => !row.deleting).map(({ key }) => key);
  if (staying.length > 0) {
    const fix = 'Delete it too, or apply it without the reference. Deletion then goes on by itself.';
    return waitingOn(staying, 'InUse', `Held: it is still used by ${namesOf(staying)}.`, fix);
  }
  const leaving = holders.map(({ key }) => key);
  return waitingOn(leaving, 'WaitingForDependants', `Waiting for ${namesOf(leaving)} to be deleted first.`);
}

/** Ends the object's life: its edges go, and a tombstone stays. Its claim no longer counts, and expires with it. */
export function gone(step: Step, reason: 'Deleted' | 'Detached', message: string): Outcome {
  const { lease, ports } = step;
  const { progress } = lease;
  setHolds(progress, []);
  owe(progress, { wakeWaiting: [targetOf(lease.draft)] });
  const { armId, edges, locks, former, owed, readyGenerations, correlationIds } = progress;
  lease.progress = {
    ...blankProgress(ports.clock.now()),
    armId,
    edges,
    locks,
    former,
    owed,
    readyGenerations,
    correlationIds,
  };
  step.cited = [];
  lease.record({ event: reason, message });
  return { state: { phase: 'Gone', reason, message } };
}
