// What follows from a DELETE of our own: one that has landed, or one that got no answer and still may.
import { holdsData } from '../../catalog/facts.ts';
import type { JsonObject } from '../../model/index.ts';
import { lifeOf, type Operation, type WriteState, type Written } from '../../state/object.ts';
import type { Draft, Rest } from './draft.ts';
import { amendLife, confirming, lagMs, shownAt } from './ownership.ts';

/** The resource has gone by our DELETE. Making it again is then no drift repair, and needs no consent for lost data. */
function seeOwnDeletion(draft: Draft): void {
  amendLife(draft, { existed: false });
  draft.progress.appliedDigest &&= '';
}

/** Once Azure's operation has said that our deletion succeeded, whatever has the id is another resource, or a stale read. */
export function seeAttestedDeletion({ progress }: Draft): void {
  const { write, ownership } = progress;
  if (takenDeletion(write)?.attested && ownership.is === 'known') progress.ownership = { ...ownership, is: 'lost' };
}

function takenDeletion(write: WriteState): Written | undefined {
  return write.is === 'verifying' && write.written.purpose === 'delete' ? write.written : undefined;
}

/** The DELETE has landed if the resource has gone, unless an earlier one may have done that. */
export function seeUnansweredDeletion(draft: Draft, { startedAt }: Operation, live: JsonObject | undefined): void {
  const mayLand = live !== undefined || lateDeletionMs(draft) > 0;
  amendLife(draft, { lateDeletionDeadline: mayLand ? startedAt + 2 * draft.timing.leaseMs : draft.now });
  if (!live) seeOwnDeletion(draft);
}

/**
 * For a wanted resource that is missing. An unanswered DELETE of ours counts as the cause up to the read that
 * `whileOwnDeletionMayNotShow` waits for. After a longer gap, someone else may have deleted it.
 */
export function seeCalledOffDeletion(draft: Draft, id: string): void {
  const { progress, row, now, timing } = draft;
  if (takenDeletion(progress.write)) return seeOwnDeletion(draft);
  if (now >= (lifeOf(row)?.lateDeletionDeadline ?? -Infinity) + timing.leaseMs) return;
  seeOwnDeletion(draft);
  const message = `A deletion that got no answer has taken effect${holdsData(id) ? ', and its data is gone' : ''}.`;
  if (progress.exists) draft.history.push({ event: 'DeletedInAzure', message });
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
  const [wait, life] = [whileOwnDeletionMayLand(draft), lifeOf(draft.row)];
  if (!wait || !life) return undefined;
  // What appears during the wait is someone else's, even ours if they have recovered it.
  const { origin, since, members, lateDeletionDeadline } = life;
  draft.progress.ownership = { is: 'lost', origin, since, members, existed: false, lateDeletionDeadline };
  seeOwnDeletion(draft);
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
  const isDeleted = !life || deadline !== undefined || takenDeletion(write) !== undefined;
  const message = 'Azure still shows it, but its deletion was sent and may still take effect. Looking again.';
  const waitMs = Math.max(lagMs(draft), shownAt(draft, deadline ?? -Infinity) - draft.now);
  return live && isDeleted ? confirming(message, waitMs) : undefined;
}
