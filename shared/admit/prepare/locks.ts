// Orders a request around Azure management locks. A lock blocks our own calls too, so it is created last and deleted
// first.
import { factsOf } from '../../catalog/facts.ts';
import { fixedChanges, inlineIds } from '../../diff/index.ts';
import { armIdOf, isWithin } from '../../model/arm-id.ts';
import { mapAll, unique, without } from '../../model/collections.ts';
import type { JsonObject } from '../../model/json.ts';
import { parseKey } from '../../model/manifest.ts';
import { deletableMembers } from '../../reconcile/index.ts';
import { isReadOnly, targetOf, willDelete, type ObjectRow } from '../../state/index.ts';
import type { Overlay } from './overlay.ts';
import { addImplied, wantedOf } from './order.ts';

export function isLock({ progress: { armId = '' } }: ObjectRow): boolean {
  return factsOf(armId).forbids !== undefined;
}

function forbidsWrites({ progress: { armId = '' } }: ObjectRow, body: JsonObject | undefined): boolean {
  return body !== undefined && factsOf(armId).forbids?.(body) === 'writes';
}

function scopeOf(lock: ObjectRow): string {
  return armIdOf(targetOf(lock)).ancestors[0] ?? '';
}

function coveredAmong(rows: readonly ObjectRow[], lock: ObjectRow): ObjectRow[] {
  const scope = scopeOf(lock);
  return rows.filter((row) => isWithin(targetOf(row), scope) && !isLock(row) && !isReadOnly(row.manifest));
}

/** For a request that declares objects, and may prune others. */
export async function orderAroundLocks(overlay: Overlay): Promise<void> {
  const declared = overlay.declared.filter(({ flawed }) => !flawed).map(({ row }) => row);
  const leaving = leavingIn(overlay);
  liftLocksFirst(overlay);
  for (const lock of leaving.filter(isLock))
    for (const row of coveredAmong(declared, lock))
      if (forbidsWrites(lock, lock.progress.applied) || (await takesDeletion(overlay, row)))
        waitForDeletion(row, [lock]);

  for (const lock of declared.filter((row) => isLock(row) && !isReadOnly(row.manifest))) {
    const { exists, applied } = lock.progress;
    if (!exists) waitForDeletion(lock, coveredAmong(leaving, lock));
    const isRelaxed = exists && forbidsWrites(lock, applied) && !forbidsWrites(lock, await wantedOf(overlay, lock));
    if (isRelaxed) for (const row of coveredAmong(declared, lock)) await addImplied(overlay, row, [lock.key]);
    else {
      const covered = coveredAmong([...declared, ...(await storedBeside(overlay, lock))], lock);
      await addImplied(overlay, lock, unique(covered.map(({ key }) => key)));
    }
  }
}

/** Whether applying the row deletes something: a member that it has dropped, or what it replaces. */
async function takesDeletion(overlay: Overlay, row: ObjectRow): Promise<boolean> {
  const { armId: id, applied, replacement } = row.progress;
  if (!id || !applied) return false;
  const { wanted, template } = await overlay.resolve(row);
  const dropped = without(deletableMembers(row), inlineIds(id, wanted));
  return replacement !== undefined || dropped.length + fixedChanges(id, applied, wanted, template.ignore).length > 0;
}

/** Has each deletion wait for those of the request's locks that cover it. */
export function liftLocksFirst(overlay: Overlay): void {
  const leaving = leavingIn(overlay);
  for (const lock of leaving.filter(isLock)) {
    // An object that depends on the lock must be deleted before it. If that object also waited for the lock, they would
    // deadlock.
    if (leaving.some(({ progress }) => progress.holds.includes(targetOf(lock)))) continue;
    // An ancestor of the lock's scope must wait too: Azure refuses to delete it, since that would delete the lock.
    const around = leaving.filter((row) => !isLock(row) && isWithin(scopeOf(lock), targetOf(row)));
    for (const row of [...coveredAmong(leaving, lock), ...around])
      row.deleting &&= { ...row.deleting, after: unique(row.deleting.after ?? [], [lock.key]) };
  }
}

function leavingIn(overlay: Overlay): ObjectRow[] {
  return [...overlay.entries.values()].map(({ row }) => row).filter(willDelete);
}

function waitForDeletion(row: ObjectRow, others: readonly ObjectRow[]): void {
  const keys = others.map(({ key }) => key);
  if (keys.length > 0) row.replaces = unique(row.replaces ?? [], keys);
}

/**
 * The stored objects in the lock's scope, from the lock's own namespace only. Otherwise another team's object that
 * never becomes Ready would keep the lock from being created.
 */
async function storedBeside(overlay: Overlay, lock: ObjectRow): Promise<ObjectRow[]> {
  const { namespace } = parseKey(lock.key);
  const keys = (await overlay.stored.claimingWithin(scopeOf(lock))).filter(
    (key) => parseKey(key).namespace === namespace && !overlay.entries.has(key),
  );
  return (await mapAll(keys, (key) => overlay.row(key)))
    .filter((row) => row !== undefined)
    .filter((row) => !row.deleting);
}
