// What Azure's answer to a write says about the resource and the members that the write has created.
import { factsOf, holdsData } from '../../catalog/facts.ts';
import { compareIdentities, identityOf, isRestamped } from '../../catalog/identity.ts';
import type { Write } from '../../diff/index.ts';
import { SECOND_MS, sameId, type ArmResponse, type JsonObject } from '../../model/index.ts';
import { isCreation, lifeOf, type Operation, type Ownership } from '../../state/object.ts';
import { WHOLE } from './differences.ts';
import type { Draft } from './draft.ts';
import { wasDeletedSince } from './members.ts';
import { afterDeletions } from './ownership.ts';

export interface Accepted {
  write: Write;
  operation: Operation;
  response: ArmResponse;
  /** The object's own resource, if the answer shows it. */
  resource: JsonObject | undefined;
  /** The ownership record before the write was decided. */
  before: Ownership;
}

/** Whether the write is a PUT of the object's own resource, and not of a member or an endpoint under it. */
export function putsOwnResource({ progress }: Draft, { method, via, id }: Write): boolean {
  return method === 'PUT' && !via?.path && sameId(id, progress.armId);
}

/**
 * Records that what the write created is ours, and since when. Returns the operation, changed to a `recreate` if an
 * update turns out to have created the resource.
 */
export function recordCreation(draft: Draft, accepted: Accepted): Operation {
  const { operation, resource, before } = accepted;
  const life = lifeOf(draft.row);
  if (!life) return operation;
  const isRecreated = hasRecreated(draft, accepted);
  const createdAt = creationTime(draft, accepted, isRecreated || isCreation(operation));
  const earlier = before.is === 'unknown' || isRecreated ? {} : before.members;
  const members = Object.fromEntries(
    Object.entries(life.members).map(([member, at]) => [member, at === earlier[member] ? at : createdAt]),
  );
  const { origin, ownerIdentity, existed } = life;
  const identity = resource && identityOf(resource);
  const isNewLife = isRecreated || (isCreation(operation) && life.is === 'creating');
  draft.progress.ownership = isNewLife
    ? { is: 'known', origin, since: createdAt, identity, ownerIdentity, members, existed }
    : { ...life, members };
  if (!isRecreated) return operation;
  const outcome = holdsData(operation.id) ? 'created it again, without its data' : 'created it again';
  const message = `Someone deleted it outside Plumbline just before an update, and Azure has ${outcome}.`;
  draft.history.push({ event: 'Drifted', message, requestId: undefined });
  return { ...operation, purpose: 'recreate', paths: [WHOLE] };
}

/** Without an ETag, an update's PUT recreates a resource that was deleted after we read it. */
function hasRecreated(draft: Draft, { write, response, resource }: Accepted): boolean {
  if (write.isNew || !putsOwnResource(draft, write)) return false;
  const known = lifeOf(draft.row)?.identity;
  const identities = compareIdentities(known, resource && identityOf(resource));
  if (response.status === factsOf(write.id).createdStatus) return identities !== 'same';
  // Some providers answer every PUT with 201, so a kind with no `createdStatus` fact must also show a new identity.
  return response.status === 201 && identities === 'different' && !isRestamped(known);
}

/**
 * A creation's time is compared with that of deletion events, so it follows Azure's clock: the answer's `Date`. That
 * has whole seconds, and our own time stands if it is within the second.
 */
function creationTime(draft: Draft, { write, response, before }: Accepted, isWholeResource: boolean): number {
  const first = Date.parse(response.headers.date ?? '');
  if (Number.isNaN(first)) return afterDeletions(draft);
  const last = first + SECOND_MS - 1;
  // The resource that this one replaces was deleted, and no event has said so yet. One from this second will be that.
  const isEventToCome =
    isWholeResource && before.is !== 'unknown' && !wasDeletedSince(draft.row, write.id, before.since);
  return isEventToCome ? last : Math.min(Math.max(afterDeletions(draft), first), last);
}
