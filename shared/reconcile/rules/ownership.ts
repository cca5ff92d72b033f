// Who owns a resource. When in doubt it counts as someone else's, which can leave a resource behind but never destroys
// one.
import { hasFailed, provisioningStateOf, UNREADABLE } from '../../arm/answers.ts';
import { factsOf, holdsData } from '../../catalog/facts.ts';
import { compareIdentities, identityOf } from '../../catalog/identity.ts';
import { compare, hasOwnEndpoint, withoutInline, type Comparison, type Write } from '../../diff/index.ts';
import { templateOf } from '../../mapping/template.ts';
import { armIdOf, canonical, digestOf, sameId, SECOND_MS, type JsonObject } from '../../model/index.ts';
import { isCreation, lifeOf, type Life, type ObjectRow } from '../../state/object.ts';
import type { Located } from '../resolve.ts';
import { all, ask, post, type Asking, type Draft, type Rest, type Rule } from './draft.ts';
import {
  deletedMembers,
  lastDeletionOf,
  mayBeReplaced,
  parentIdsOf,
  parentOf,
  survivingMembers,
  wasDeletedSince,
} from './members.ts';
import { failed, waiting } from './status.ts';

export const CONFIRMING = 'Confirming';
/** Siblings share one cached read of their parent, since its body grows with their number. */
export const PARENT_MAX_AGE_MS = 30 * SECOND_MS;
/** A child that is created in a parent replaced within this time will later count as adopted. */
const NEW_CHILDS_PARENT_MAX_AGE_MS = 5 * SECOND_MS;
const PARENT_READ_RETRIES = 2;
const MOST_BODIES = 3;
const PARENT_REPLACED = 'Its parent is not the resource that was known. Waiting until that is settled.';

/** When every read will show a change made at `time`. ARM's replicas are taken to lag by half a lease. */
export function shownAt({ timing }: Draft, time: number): number {
  return time + timing.leaseMs / 2;
}

/** How much longer a read may not show our last write. */
export function lagMs(draft: Draft): number {
  const { writtenAt = -Infinity } = draft.progress;
  // The writer's clock may be slow, so count from Azure's time of the creation if that is later. Cap it, because `since`
  // may instead date a later adoption.
  const createdAt = Math.min(lifeOf(draft.row)?.since ?? -Infinity, shownAt(draft, writtenAt));
  return Math.max(0, shownAt(draft, Math.max(writtenAt, createdAt)) - draft.now);
}

/** How much longer a write that got no answer may take to land. */
export function lateWriteMs({ progress, now }: Draft): number {
  return Math.max(0, (progress.lateWriteDeadline ?? 0) - now);
}

export function confirming(message: string, forMs: number): Rest | undefined {
  return forMs > 0 ? { ...waiting([], CONFIRMING, message), againInMs: forMs } : undefined;
}

export function amendLife({ progress }: Draft, changes: Partial<Life>): void {
  if (progress.ownership.is !== 'unknown') progress.ownership = { ...progress.ownership, ...changes };
}

/**
 * The current time, or that of the last reported deletion if Azure's clock is ahead. So no known deletion seems to
 * follow it.
 */
export function afterDeletions({ row, now }: Draft): number {
  return Math.max(now, ...Object.values(row.event?.deleted ?? {}));
}

/** Whether the resource under our id is not the one that we knew. */
export function isSomeoneElses(row: ObjectRow, id: string, live: JsonObject): boolean {
  const life = lifeOf(row);
  // Until a read has shown the resource, its identity is the one in the answer to our write.
  const isUnread = life?.is === 'known' && life.existedAt === undefined && factsOf(id).isIdentifiedByReads;
  const verdict = compareIdentities(isUnread ? undefined : life?.identity, identityOf(live));
  if (!life || verdict === 'same') return false;
  // With no identity to compare, a reported deletion of our resource is enough. It is enough for a data store too,
  // whose content is too weak a proof.
  if ((verdict === 'unknown' || holdsData(id)) && wasDeletedSince(row, id, life.since)) return true;
  const against = (body: JsonObject): Comparison => compare({ id, wanted: body, applied: body, live, ignore: [] });
  if (life.is === 'creating') {
    // Once Azure has reported the creation, and no deletion since, a member's reported deletion accounts for its absence.
    const isThere = (row.event?.createdAt ?? -Infinity) >= life.since && !wasDeletedSince(row, id, life.since);
    const deleted = isThere ? deletedMembers(row) : [];
    return life.sent.every((body) => against(withoutInline(id, body, deleted)).changes.length > 0);
  }
  if (verdict === 'different' || life.is === 'lost') return true;
  // Azure accepted our creation without returning an identity, so compare tags: a policy may change values, but seldom
  // drops a tag.
  const { sent } = row.progress;
  const isUnseen = sent !== undefined && !life.existed && !life.identity && identityOf(live) !== undefined;
  return isUnseen && against(sent).changes.some(({ path, from }) => path.startsWith('tags.') && from === undefined);
}

/**
 * After a read shows someone else's resource, waits until ARM's replicas have caught up. Until then any read may be
 * stale, and neither giving up ownership nor deleting the resource could be undone.
 */
export function whileRechecking(draft: Draft, looksReplaced: boolean): Rest | undefined {
  const { row, now, dueBy } = draft;
  const at = lifeOf(row)?.recheckAt ?? (looksReplaced ? shownAt(draft, now) : 0);
  amendLife(draft, { recheckAt: at > dueBy ? at : undefined });
  const message = 'What Azure shows is not the resource that was known. Looking again, since a read can be stale.';
  return at > dueBy ? confirming(message, at - now) : undefined;
}

/** A read can show a resource for a while after its deletion, and an update with no ETag would create it again. */
export function whileDeletionMayNotShow(draft: Draft, { id, etag, isNew }: Write): Rest | undefined {
  const { row, now } = draft;
  const deletedAt = lastDeletionOf(row, id);
  if (etag || isNew || deletedAt <= (lifeOf(row)?.since ?? Infinity)) return undefined;
  const message = 'Azure has reported its deletion. Looking again before writing, since a read can be stale.';
  return confirming(message, shownAt(draft, deletedAt) - now);
}

/**
 * A new child is identified by its parent's identity. If the parent has been replaced, wait until the parent's object
 * has recorded the new identity.
 */
export function* whileParentIsReplaced(draft: Draft, { id, ownerIdentity }: Located): Rule {
  const parents = yield* all(ownerIdentity === undefined ? [] : parentIdsOf(id), (each) => ask('claimant', each));
  const parent = parents.find((each) => each && lifeOf(each)?.identity);
  const { armId, writtenAt = 0 } = parent?.progress ?? {};
  // A child that has vanished may have been deleted with its parent, so read the parent afresh.
  const maxAgeMs = lifeOf(draft.row) ? 0 : NEW_CHILDS_PARENT_MAX_AGE_MS;
  if (!parent || !armId || (Math.abs(draft.now - writtenAt) < maxAgeMs && !mayBeReplaced(parent))) return undefined;
  const { state, identity } = yield* ask('summary', armId, maxAgeMs, templateOf(parent.manifest).apiVersion);
  // Only a few tries, since the child's identity may have no right to read the parent.
  if (state === 'unreadable' && (draft.progress.backoff?.failures ?? 0) < PARENT_READ_RETRIES)
    return failed(draft, UNREADABLE);
  if (state !== 'missing' && compareIdentities(ownerIdentity, identity) !== 'different') return undefined;
  post(draft, { hint: [parent.key] });
  if (state === 'missing')
    return confirming('Azure does not show its parent. Waiting until that is settled.', 2 * SECOND_MS);
  return confirming(PARENT_REPLACED, PARENT_MAX_AGE_MS);
}

/**
 * For a creation that has read its parent anyway. It waits until the cached read that `whileParentIsReplaced` trusts has
 * expired, so that this rule sees the replacement too, and tells the parent.
 */
export function whileParentShowsReplaced(ownerIdentity: string | undefined, parent: JsonObject): Rest | undefined {
  const isOther = compareIdentities(ownerIdentity, identityOf(parent)) === 'different';
  return isOther ? confirming(PARENT_REPLACED, NEW_CHILDS_PARENT_MAX_AGE_MS) : undefined;
}

/**
 * For a child with no identity of its own: whether its parent has been replaced. Undefined if a parent could not be
 * read.
 */
export function* isInOtherParent(row: ObjectRow, id: string, maxAgeMs: number): Asking<boolean | undefined> {
  const { identity, ownerIdentity } = lifeOf(row) ?? {};
  const providerOf = (each: string): string | undefined => armIdOf(each).type.split('/')[0];
  for (const parentId of !identity && ownerIdentity ? parentIdsOf(id) : []) {
    // An extension, such as a diagnostic setting, does not share its parent's API versions.
    const reader = sameId(providerOf(parentId), providerOf(id)) ? row : yield* ask('claimant', parentId);
    const parent = yield* ask('summary', parentId, maxAgeMs, reader && templateOf(reader.manifest).apiVersion);
    if (parent.state !== 'found') return undefined;
    if (parent.identity) return compareIdentities(ownerIdentity, parent.identity) === 'different';
  }
  return false;
}

export function isReplaced(row: ObjectRow, { id, ownerIdentity }: Located, live: JsonObject): boolean {
  const { write } = row.progress;
  // What we have just made is ours, whichever incarnation of the parent it landed in.
  const isFresh = write.is === 'verifying' && isCreation(write.written);
  const inOtherParent = !isFresh && compareIdentities(lifeOf(row)?.ownerIdentity, ownerIdentity) === 'different';
  return inOtherParent || isSomeoneElses(row, id, live);
}

/** The `formerBodies` to store with an update. Undefined if the resource has an identity, or is too old for a stale 404. */
export function bodiesBeforeUpdate(draft: Draft): JsonObject[] | undefined {
  const [life, last] = [lifeOf(draft.row), draft.progress.sent ?? draft.progress.applied];
  if (!life || !last || !mayBeMissed(draft, life)) return undefined;
  return withBody(life.formerBodies ?? [], last);
}

/** Whether we created the resource so recently that a read may miss it, and it has no identity to recognise it by. */
function mayBeMissed(draft: Draft, { origin, identity, since }: Life): boolean {
  return origin === 'created' && !identity && draft.now < shownAt(draft, since);
}

/** Adds a body to those that a resource is known by, and keeps the last few. */
export function withBody(earlier: readonly JsonObject[], body: JsonObject): JsonObject[] {
  return [...earlier.filter((each) => canonical(each) !== canonical(body)), body].slice(-MOST_BODIES);
}

export function seeMissing(draft: Draft, { wanted }: Located): void {
  const { progress } = draft;
  const { ownership, exists, applied, appliedDigest } = progress;
  if (ownership.is === 'unknown') return;
  const isSettled = lagMs(draft) + lateWriteMs(draft) === 0;
  const { is, sent, correlationId, formerBodies, ...life } = {
    sent: undefined,
    correlationId: undefined,
    ...ownership,
  };
  // A lagging replica can answer 404 for what we have just created. If the resource reappears, its content decides who
  // owns it.
  const mayLag = is === 'known' && exists && !life.identity && applied && lagMs(draft) > 0;
  // `applied` can unite several bodies, and Azure then shows only the last of them.
  const last = progress.sent ?? (appliedDigest === digestOf(wanted) ? wanted : undefined);
  const former = (mayBeMissed(draft, life) && formerBodies) || [];
  if (mayLag) progress.ownership = { ...life, is: 'creating', sent: [...former, applied, ...(last ? [last] : [])] };
  else if (isSettled || (exists && is === 'known')) progress.ownership = { ...life, is: 'lost' };
}

/** Brings the record of what is ours up to date with the resource, and adopts it if it is new to us. */
export function* seeFound(draft: Draft, located: Located, live: JsonObject, replaced: boolean): Asking<void> {
  const { progress, row } = draft;
  const { id } = located;
  const before = lifeOf(row);
  const ours = replaced ? undefined : before;
  const identity = identityOf(live) ?? ours?.identity;
  const isWorking = !hasFailed(provisioningStateOf(live));
  const life: Life = {
    origin: ours?.origin ?? 'adopted',
    since: ours?.since ?? afterDeletions(draft),
    identity,
    ownerIdentity: identity ? undefined : (located.ownerIdentity ?? ours?.ownerIdentity),
    members: ours ? survivingMembers(row, id, live, lagMs(draft) + lateWriteMs(draft) === 0) : {},
    existed: ours?.existed || isWorking,
    existedAt: isWorking ? row.revision : ours?.existedAt,
    formerBodies: ours?.formerBodies,
  };
  // Seeing the previous resource does not rule out an unanswered creation that may still succeed.
  const isPending =
    before?.is === 'creating' &&
    lateWriteMs(draft) > 0 &&
    compareIdentities(before.identity, identityOf(live)) === 'same';
  progress.ownership = isPending ? { ...before, ...life, recheckAt: undefined } : { ...life, is: 'known' };
  if (ours) return;

  const parent = yield* parentOf(id);
  if (parent?.progress.undeclared?.some((member) => sameId(member, id))) post(draft, { hint: [parent.key] });
  const madeAt = parent && lifeOf(parent)?.members[id.toLowerCase()];
  const isParents = parent !== undefined && madeAt !== undefined && !wasDeletedSince(parent, id, madeAt);
  // A parent that is made anew brings its essential children back with it.
  const isOurs = isParents && (!before || (hasOwnEndpoint(id) && madeAt > before.since));
  if (isOurs) amendLife(draft, { origin: before?.origin ?? 'created' });
  if (before) Object.assign(progress, { notes: undefined, suspects: undefined });
  else progress.applied = parent?.progress.handed?.[id.toLowerCase()];
  const adopted = before
    ? 'What is in Azure is not the resource that was known or sent, so it now counts as adopted.'
    : 'Found in Azure, and adopted.';
  const message = isOurs ? 'Taken over from its parent.' : adopted;
  draft.history.push({ event: 'Adopted', message });
}
