import { factsOf, holdsData } from '../catalog/facts.ts';
import { healthOf } from '../catalog/facts/health.ts';
import {
  isOutermost,
  isWithin,
  mapAll,
  parseArmId,
  sameId,
  without,
  type ObjectKey,
  type Ports,
} from '../model/index.ts';
import type { ResourceEvent } from '../model/service.ts';
import * as state from '../state/index.ts';
import {
  enqueue,
  isGone,
  isReady,
  watchesOthers,
  type Directory,
  type Enqueuing,
  type ObjectRow,
} from '../state/index.ts';
import { dependantsOf } from './outbox.ts';
import type { Engine } from './engine.ts';

const MAX_CALLER_LENGTH = 200;
const CHILDREN_AT_ONCE = 16;

/** A dependant that is waiting for Azure is reconciled at once. A back-off for any other cause is respected. */
const IF_AWAITING: Enqueuing = {
  urgency: (row) => {
    const { backoff } = row.progress;
    if (isGone(row) || (isReady(row) && !row.lease && !watchesOthers(row))) return undefined;
    return backoff && backoff.class !== 'dependency' ? 'hint' : 'now';
  },
};

const IF_PAIRED: Enqueuing = {
  urgency: (row) => {
    const { watched, pairing } = healthOf(row.progress.armId) ?? {};
    return !isGone(row) && (watched ?? pairing) ? 'hint' : undefined;
  },
};

/**
 * An event triggers a reconcile, and dates a deletion or a creation, which helps to tell whose a resource is. It may come
 * twice or out of order, since those dates are Azure's.
 */
export async function resourceChanged({ ports, ownWrites }: Engine, event: ResourceEvent): Promise<void> {
  const { store, telemetry } = ports;
  if (ownWrites.has(event.correlationId?.toLowerCase() ?? ''))
    return telemetry.count('plumbline.events', { cause: 'own' });
  const parsed = parseArmId(event.armId);
  if (!parsed) return;
  const { id, ancestors } = parsed;

  const directory = state.storedDirectory(store);
  const around: ObjectRow[] = [];
  for (const candidate of [id, ...ancestors.slice(0, -1)]) {
    const row = await directory.claimant(candidate);
    if (row && isOurs(row, event) && !isUnansweredDeletion(row, event)) return recordOwnEvent(ports, row, event);
    if (row) around.push(row);
  }

  // A change to a resource does not concern its group's object, nor the reverse, unless the group is being deleted.
  const outer = around.filter(
    (row) => row.deleting || sameId(row.progress.armId, id) || !isOutermost(row.progress.armId ?? id),
  );
  const inner = isOutermost(id) && event.action !== 'delete' ? [] : await directory.claimingWithin(id);
  // Any object that shares a group may come to manage it, and must then know that it was deleted.
  const sharing = state.isShareable(id) ? await directory.citing(state.declarationsOf(id)) : [];
  const writer = isOutermost(id) ? undefined : await writerAmong(directory, inner, event);
  if (writer) return recordOwnEvent(ports, writer, event);
  telemetry.count('plumbline.events', { cause: 'other' });
  const affected = [...outer.map(({ key }) => key), ...inner, ...sharing];
  await enqueueAcrossRenames(ports, affected, {
    urgency: (row) => (isGone(row) ? undefined : 'hint'),
    // Calls that failed, and actions such as listing keys, are seldom the cause of a drift.
    amend: (row) =>
      event.succeeded && event.action !== 'action' ? { event: counted(row, event, ports.clock.now()) } : {},
  });

  if (!event.succeeded || event.action === 'action') return;
  const readers = isOutermost(id) && event.action === 'delete' ? await directory.citing(id) : [];
  const dependants = [...(await dependantsOf(store, [id])), ...readers];
  await enqueue(ports, without(dependants, affected), IF_AWAITING);

  // The other half of a pair, such as the reverse peering, changes state with this resource but gets no event.
  const { watched, pairing } = healthOf(id) ?? {};
  const cited = watched ? id : pairing && event.action === 'delete' ? ancestors[0] : undefined;
  if (cited) await enqueue(ports, without(await directory.citing(cited), affected), IF_PAIRED);
}

/**
 * An event must reach the row that manages the resource now. The object may have been renamed since it was looked up,
 * and its claim keeps the old name until its next step.
 */
async function enqueueAcrossRenames(ports: Ports, keys: readonly ObjectKey[], how: Enqueuing): Promise<void> {
  const all = new Set(keys);
  const urgency: Enqueuing['urgency'] = (row) => {
    if (row.movedTo) all.add(row.movedTo);
    return how.urgency(row);
  };
  for (let done = 0; done < all.size;) {
    const next = [...all].slice(done);
    done = all.size;
    await enqueue(ports, next, { ...how, urgency });
  }
}

/** A shared write is a PUT of the parent, but its correlation id is stored only in the children's rows. */
async function writerAmong(
  directory: Directory,
  keys: ObjectKey[],
  event: ResourceEvent,
): Promise<ObjectRow | undefined> {
  for (let at = 0; at < keys.length; at += CHILDREN_AT_ONCE) {
    const rows = await mapAll(keys.slice(at, at + CHILDREN_AT_ONCE), (key) => directory.row(key));
    const writer = rows.find((row) => row && isOurs(row, event) && !isUnansweredDeletion(row, event));
    if (writer) return writer;
  }
  return undefined;
}

async function recordOwnEvent(ports: Ports, row: ObjectRow, event: ResourceEvent): Promise<void> {
  ports.telemetry.count('plumbline.events', { cause: 'own' });
  if (row.progress.write.is === 'sent' && isSuccessfulWrite(event)) await recordCreations(ports, row, event);
  if (!state.awaitsEcho(row)) return;
  await enqueue(ports, [row.key], {
    urgency: () => undefined,
    amend: ({ event }) => ({ event: { count: 0, ...event, echoed: true } }),
  });
}

/** The write may have created children too, as a shared write does. */
async function recordCreations(ports: Ports, writer: ObjectRow, event: ResourceEvent): Promise<void> {
  const directory = state.storedDirectory(ports.store);
  const inner = isOutermost(event.armId) ? [] : await directory.claimingWithin(event.armId);
  const rows = await mapAll([writer.key, ...inner], (key) => directory.row(key));
  const keys = rows.flatMap((row) => (row && isCreatedBy(row, event) ? [row.key] : []));
  await enqueueAcrossRenames(ports, keys, {
    urgency: () => undefined,
    amend: (row) => (isCreatedBy(row, event) ? { event: { count: 0, ...row.event, createdAt: event.at } } : {}),
  });
}

/**
 * Whether the event reports the success of a creation that the object has had no answer to. A provider that ignores
 * `If-None-Match` may have updated someone else's resource instead, which is too great a risk for a data store.
 */
function isCreatedBy(row: ObjectRow, event: ResourceEvent): boolean {
  const life = state.lifeOf(row);
  const isOurCreation = life?.is === 'creating' && sameId(life.correlationId, event.correlationId);
  return isSuccessfulWrite(event) && isOurCreation && !holdsData(row.progress.armId ?? '');
}

function isSuccessfulWrite({ action, succeeded }: ResourceEvent): boolean {
  return succeeded && action === 'write';
}

/** Such an event is the only sign that our resource has gone, and that what has its id now is someone else's. */
function isUnansweredDeletion({ progress: { write } }: ObjectRow, event: ResourceEvent): boolean {
  const isUnanswered = write.is === 'sent' && sameId(write.operation.correlationId, event.correlationId);
  return isUnanswered && event.succeeded && event.action === 'delete' && !factsOf(event.armId).isOnlyReset;
}

function isOurs({ progress }: ObjectRow, { correlationId }: ResourceEvent): boolean {
  return [state.operationOf(progress)?.correlationId, ...(progress.correlationIds ?? [])].some((own) =>
    sameId(own, correlationId),
  );
}

function counted(row: ObjectRow, event: ResourceEvent, now: number): ObjectRow['event'] {
  const { action, armId, at = now, caller, correlationId } = event;
  const [id, deleted] = [armId.toLowerCase(), new Map(Object.entries(row.event?.deleted ?? {}))];
  if (action === 'delete') deleted.set(id, Math.max(at, deleted.get(id) ?? 0));
  // Only deletions that bear on what is ours are kept, which bounds them by the object's members.
  const members = state.lifeOf(row)?.members ?? {};
  const kept = [...deleted].filter(([each]) => isWithin(row.progress.armId ?? '', each) || each in members);
  return {
    deleted: kept.length > 0 ? Object.fromEntries(kept) : undefined,
    createdAt: isCreatedBy(row, event) ? event.at : row.event?.createdAt,
    echoed: row.event?.echoed,
    count: (row.event?.count ?? 0) + 1,
    caller: caller?.slice(0, MAX_CALLER_LENGTH),
    correlationId: correlationId?.slice(0, MAX_CALLER_LENGTH),
  };
}
