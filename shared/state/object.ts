import { isSetting } from '../catalog/facts.ts';
import { annotation, DAY_MS, type HistoryEntry, type Manifest, type ObjectKey } from '../model/index.ts';
import type { Call, Life, Operation, Outbox, Owned, Progress, Target, WriteState } from './progress.ts';

export type * from './progress.ts';

/** `due` for "at once": no clock, however skewed, finds it early. */
export const AT_ONCE = 0;
export const TOMBSTONE_MS = 7 * DAY_MS;

/**
 * One object. Admission writes the declaration, anyone may enqueue the object, and only the lease holder writes
 * `progress`.
 */
export interface ObjectRow extends Declaration {
  due: number;
  /**
   * The `due` that the last resync set. While `due` still equals it, the resync's ARM lists replace the object's own
   * hourly GET.
   */
  deferredTo?: number;
  lease?: { token: string; until: number };
  /** Set if the object was enqueued while leased, so that it runs again. A `hint` does not cut a back-off short. */
  again?: 'now' | 'hint';
  event?: Events;
  staleLinks?: StaleLinks[];
  history: HistoryEntry[];
  progress: Progress;
}

/** Event Grid's reports of changes by others. `caller` and `correlationId` are those of the latest event. */
export interface Events {
  count: number;
  caller?: string;
  correlationId?: string;
  /**
   * An event for one of our own writes has arrived with our correlation id, so our events can be told from other
   * writers'.
   */
  echoed?: boolean;
  /**
   * When someone else deleted a resource, by lower-case id: the object's own resource, an ancestor, or an inline
   * member.
   */
  deleted?: Record<string, number>;
  /** When a creation of ours succeeded whose answer we did not have. */
  createdAt?: number;
}

/** Links that a writer may have changed after losing its lease, and when to repair them. See stale-links.ts. */
export interface StaleLinks {
  edges: Target[];
  locks: string[];
  clearAt: number;
}

export interface Declaration {
  key: ObjectKey;
  /** A Secret's values are sealed. */
  manifest: Manifest;
  /** Counts changes to the manifest, and its deletion. */
  generation: number;
  /** The number of the last request that named the object, changed or not. */
  revision: number;
  requestId: string;
  stack?: string;
  /** More stacks that declare this resource group. */
  otherStacks?: string[];
  /** When objects that share a resource group disagree, the manifest with the highest precedence is applied. */
  precedence?: number;
  partOf?: ObjectKey;
  /** A blueprint's parts, and former parts that were still being removed. */
  parts?: ObjectKey[];
  formerParts?: ObjectKey[];
  /**
   * Dependencies that no reference in the spec shows. `after` comes from the manifest. `implied` is inferred at
   * admission, and lapses when the other object is deleted.
   */
  after?: ObjectKey[];
  implied?: ObjectKey[];
  /** Objects that must be deleted first, for example because this object needs their name, range or address. */
  replaces?: ObjectKey[];
  /** New objects of the same request that must be Ready before this object, or its `replacedMembers`, are deleted. */
  successors?: ObjectKey[];
  replacedMembers?: string[];
  /**
   * Set on a batch's leader: the siblings, or a new parent's children, that run with its first step at this revision.
   */
  batch?: Batch;
  /** Set on a batch's member: the object whose `batch` lists it. */
  leader?: ObjectKey;
  /** The last explicit reconcile request, and whether it allows a lost data store to be recreated. */
  retry?: { revision: number; recreate: boolean };
  /**
   * Only for an object without an owner. It is stored so that changing the default subscription cannot move the
   * resource.
   */
  subscription?: string;
  /** `consent`: the request named the object in `allowDelete`. `after`: management locks that must be deleted first. */
  deleting?: { at: number; detach: boolean; consent?: boolean; after?: ObjectKey[] };
  movedTo?: ObjectKey;
}

/** Objects of one request that can go in one write of their parent. */
export interface Batch {
  /** Without the leader. */
  members: ObjectKey[];
  /** Objects of the request that members of the batch depend on. The leader waits for these, but not past `until`. */
  after: ObjectKey[];
  until: number;
}

export const IDLE: WriteState = { is: 'idle' };
export const WAITING_FOR_NEIGHBOURS = 'WaitingForNeighbours';
export const PENDING = { phase: 'Waiting', reason: 'Pending', message: 'Accepted, and not looked at yet.' } as const;

export function blankProgress(now: number): Progress {
  const status = { state: PENDING, since: now, generation: 0, revision: 0, readyGenerations: [] };
  return { ...status, ownership: { is: 'unknown' }, write: IDLE, edges: [], holds: [], dependsOn: [], locks: [] };
}

export function withOutbox(outbox: Outbox | undefined, { unclaim, ...lists }: Outbox): Outbox | undefined {
  const all: Outbox = { ...outbox, ...(unclaim && { unclaim }) };
  for (const [name, items] of Object.entries(lists) as [keyof typeof lists, string[] | undefined][])
    if (items?.length) all[name] = [...new Set([...(all[name] ?? []), ...items])];
  return Object.keys(all).length > 0 ? all : undefined;
}

export function lifeOf({ progress: { ownership } }: ObjectRow): Owned | undefined {
  return ownership.is === 'unknown' ? undefined : ownership;
}

export function originOf(row: ObjectRow): Life['origin'] | undefined {
  return lifeOf(row)?.origin ?? row.progress.sharedOrigin;
}

/** The write that may be running in Azure. */
export function operationOf({ write }: Progress): Operation | undefined {
  return 'operation' in write ? write.operation : undefined;
}

export function isCreation({ purpose }: Call): boolean {
  return purpose === 'create' || purpose === 'recreate';
}

/** Ready at the latest revision. A dependant must not proceed on a Ready that predates the last request. */
export function isReady(row: ObjectRow): boolean {
  return row.progress.state.phase === 'Ready' && row.progress.revision === row.revision;
}

export function followersOf({ batch, revision, progress }: ObjectRow): ObjectKey[] {
  return [...((progress.attempted !== revision && batch?.members) || []), ...(progress.followers?.keys ?? [])];
}

/**
 * Whether the object is a batch member that will run with its leader, and would write alone if it were enqueued. Either
 * it has had no step at this revision, and admission's delayed message backs the leader up, or the batch is polling for
 * a busy neighbour.
 */
export function awaitsLeader({ leader, revision, progress }: ObjectRow): boolean {
  return leader !== undefined && (progress.attempted !== revision || progress.state.reason === WAITING_FOR_NEIGHBOURS);
}

/** A tombstone: it keeps the history, and stops an earlier request's replay from bringing the object back. */
export function isGone(row: ObjectRow): boolean {
  return row.progress.state.phase === 'Gone' && row.deleting !== undefined;
}

/** A tombstone that names no link and has nothing left to do. */
export function isClearedAway(row: ObjectRow): boolean {
  const { outbox, unlisted, edges, locks } = row.progress;
  return isGone(row) && !outbox && !unlisted && edges.length + locks.length === 0;
}

export function isReadOnly(manifest: Manifest): boolean {
  return annotation(manifest, 'policy') === 'skip';
}

/**
 * Whether the object's status depends on a resource that it does not manage, so that it must reconcile when that
 * resource changes.
 */
export function watchesOthers({ manifest, progress }: ObjectRow): boolean {
  return isReadOnly(manifest) || progress.heldBy !== undefined;
}

/** Whether the manifest's policy forbids ever deleting the resource. */
export function isGuarded(manifest: Manifest): boolean {
  return isReadOnly(manifest) || annotation(manifest, 'policy') === 'detach-on-delete';
}

/** Whether removing the object would leave its resource in Azure. */
export function detaches(row: ObjectRow): boolean {
  if (row.deleting?.detach || isGuarded(row.manifest) || isSetting(row.progress.armId ?? '')) return true;
  return originOf(row) === 'adopted' && annotation(row.manifest, 'policy') !== 'manage';
}

export function willDelete(row: ObjectRow | undefined): boolean {
  return row?.deleting !== undefined && lifeOf(row) !== undefined && !detaches(row);
}

export function isId(target: Target): boolean {
  return target.startsWith('/');
}

export function targetOf(row: ObjectRow): Target {
  return row.progress.armId?.toLowerCase() ?? row.key;
}

/**
 * Whether `event.echoed` should be recorded. It only helps to tell values that Azure chose from another writer's
 * changes, so the write is skipped until the object has events or `suspects`.
 */
export function awaitsEcho({ event, progress }: ObjectRow): boolean {
  return !event?.echoed && (event !== undefined || Boolean(progress.suspects?.length));
}
