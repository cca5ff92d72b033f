// What follows from a DELETE of our own: one that has landed, or one that got no answer and still may.
import { holdsData } from '../../catalog/facts.ts';
import type { JsonObject } from '../../model/index.ts';
import { lifeOf, type Operation } from '../../state/object.ts';
import type { Draft, Rest } from './draft.ts';
import { amendLife, confirming, lagMs, shownAt } from './ownership.ts';

/** We have deleted the resource. If the object wants it again, that is no drift, and needs no consent for lost data. */
export function seeOwnDeletion(draft: Draft): void {
  amendLife(draft, { existed: false });
  draft.progress.appliedDigest &&= '';
}

/** Once Azure's operation has said that our deletion succeeded, whatever has the id is another resource, or a stale read. */
export function seeAttestedDeletion(draft: Draft): void {
  const { write } = draft.progress;
  if (write.is === 'verifying' && write.written.purpose === 'delete' && write.written.attested) markLost(draft);
}

function markLost({ progress }: Draft): void {
  if (progress.ownership.is === 'known') progress.ownership = { ...progress.ownership, is: 'lost' };
}

/** The DELETE has landed if the resource has gone, unless an earlier one may have done that. */
export function seeUnansweredDeletion(draft: Draft, { startedAt }: Operation, live: JsonObject | undefined): void {
  const mayLand = live !== undefined || lateDeletionMs(draft) > 0;
  amendLife(draft, { lateDeletionDeadline: mayLand ? startedAt + 2 * draft.timing.leaseMs : draft.now });
  if (!live) seeOwnDeletion(draft);
}

/**
 * For a wanted resource that is missing. We have deleted it if this is the read that `whileOwnDeletionMayNotShow` waited
 * for, or an earlier one. After a longer gap, someone else may have.
 */
export function seeLateDeletion(draft: Draft, id: string): void {
  const deadline = lifeOf(draft.row)?.lateDeletionDeadline ?? -Infinity;
  if (draft.now >= deadline + draft.timing.leaseMs) return;
  seeOwnDeletion(draft);
  const message = `Its deletion took effect before it was called off${holdsData(id) ? ', and its data is gone' : ''}.`;
  if (draft.progress.exists) draft.history.push({ event: 'DeletedInAzure', message });
}

function lateDeletionMs({ row, now }: Draft): number {
  return Math.max(0, (lifeOf(row)?.lateDeletionDeadline ?? 0) - now);
}

/** A DELETE that lands late would take whatever has the id by then, so do not write until it no longer can. */
export function whileOwnDeletionMayLand(draft: Draft): Rest | undefined {
  return confirming('A deletion that got no answer may yet take effect. Going on after that.', lateDeletionMs(draft));
}

/** For a resource that has gone: keeps the claim, so that no other object makes what our late DELETE would take. */
export function whileIdIsUnsafe(draft: Draft): Rest | undefined {
  const wait = whileOwnDeletionMayLand(draft);
  // What appears during the wait is someone else's.
  if (wait) markLost(draft);
  return wait;
}

/**
 * An object that wants a resource which we have just deleted must not trust a stale read that still shows it. The
 * object may have been a tombstone in between, and then has no record of a life.
 */
export function whileOwnDeletionMayNotShow(draft: Draft, live: JsonObject | undefined): Rest | undefined {
  const { write } = draft.progress;
  const life = lifeOf(draft.row);
  const deadline = life?.lateDeletionDeadline;
  const isDeleted = !life || deadline !== undefined || (write.is === 'verifying' && write.written.purpose === 'delete');
  const message = 'Azure still shows it, but its deletion was sent and may still take effect. Looking again.';
  const waitMs = Math.max(lagMs(draft), shownAt(draft, deadline ?? -Infinity) - draft.now);
  return live && isDeleted ? confirming(message, waitMs) : undefined;
}
