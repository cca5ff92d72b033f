// Which siblings can share one write of their parent, and what that write is. Each has made its own decision by then.
import { isBodyOf, isSuccess, isTerminal, provisioningStateOf } from '../../arm/answers.ts';
import { conflict } from '../../catalog/conflicts.ts';
import { etagOf, factsOf } from '../../catalog/facts.ts';
import { identityOf } from '../../catalog/identity.ts';
import { kindOfType } from '../../catalog/kinds.ts';
import { childIn, compare, siblingsIn, withChildWrites, type Write } from '../../diff/index.ts';
import { templateOf } from '../../mapping/template.ts';
import { armIdOf, inScopes, keyOf, parseKey, sameActor, sameId, SECOND_MS } from '../../model/index.ts';
import type { ArmRequest, ArmResponse, JsonObject, ObjectKey, Scopes } from '../../model/index.ts';
import {
  isGone,
  isReadOnly,
  isReady,
  operationOf,
  WAITING_FOR_NEIGHBOURS,
  type ObjectRow,
} from '../../state/object.ts';
import { all, ask, rowsAt, type Asking, type Draft, type Rest, type Send } from './draft.ts';
import { parentIdOf } from './members.ts';
import { amendLife, whileParentShowsReplaced } from './ownership.ts';
import { requestFor } from './send.ts';
import { halves, partOf } from './split.ts';
import { again, namesOf, timeIn, waiting } from './status.ts';
import { blockersAmong } from './other-namespaces.ts';
import { whileCarriedAreBusy } from './turns.ts';

const AWAITED_AT_ONCE = 8;
const GATHERING_LOOK_MS = 250;
const LONGEST_LEASE_WAIT_MS = 2 * SECOND_MS;
/** Waits that no object of the request is working to end. */
const STUCK = ['NotDeclared', 'InUse', 'WaitingForAzure'];

/** Where a child's shared write goes. */
export interface Parent {
  id: string;
  apiVersion: string;
}

/** An object that has decided to write, with its row as it was before that. */
export interface Writer {
  row: ObjectRow;
  send: Send;
}

export interface CombinedWrite {
  type: 'combined';
  id: string;
  request: ArmRequest;
  /**
   * For each writer, the part (see split.ts) that it moves to if Azure refuses the write. With none, the refusal counts
   * as its own failure.
   */
  writers: Map<ObjectKey, string | undefined>;
}

/** Undefined for a resource that is only ever written by itself. */
export function parentAt(id: string, apiVersion: string): Parent | undefined {
  const [fact, parentId] = [factsOf(id).writtenInParent, parentIdOf(id)];
  return fact && parentId ? { id: parentId, apiVersion: newest([apiVersion, fact.leastApiVersion]) } : undefined;
}

function newest(apiVersions: readonly string[]): string {
  return apiVersions.reduce((a, b) => (a > b ? a : b));
}

/** A new parent and its child are sent at one API version, which must not change the defaults that either gets. */
export function suitsCreation(parent: ObjectRow, child: ObjectRow): boolean {
  const id = child.progress.armId ?? '';
  const [own, theirs] = [parent, child].map(({ manifest }) => parentAt(id, templateOf(manifest).apiVersion));
  return sameId(own?.id, parent.progress.armId) && own?.apiVersion === theirs?.apiVersion;
}

/** The parent, if the object may write it: it is not another namespace's, nor another identity's. */
export function* writableParent(row: ObjectRow, scopes: Scopes): Asking<Parent | undefined> {
  const { manifest, progress } = row;
  if (progress.armId === undefined || isReadOnly(manifest)) return undefined;
  const { apiVersion, owner } = templateOf(manifest);
  const parent = parentAt(progress.armId, apiVersion);
  if (!parent || !inScopes(parent.id, scopes)) return undefined;
  const declared = yield* owner && 'ref' in owner ? ask('row', keyOf(owner.ref)) : ask('claimant', parent.id);
  const isOthers = declared && !sameActor(declared.manifest, manifest);
  const isOnlyRead = declared ? isReadOnly(declared.manifest) : yield* hasReader(row, parent.id);
  return isOthers || isOnlyRead ? undefined : parent;
}

/** An object with the policy `skip` claims nothing, and is found among those that cite the id. */
function* hasReader(row: ObjectRow, id: string): Asking<boolean> {
  const kinds = [kindOfType(armIdOf(id).type)?.kind, 'ArmResource'];
  const rows = yield* rowsAt((yield* ask('citing', id)).filter((key) => kinds.includes(parseKey(key).kind)));
  const readers = rows.filter(({ manifest, progress }) => isReadOnly(manifest) && sameId(progress.armId, id));
  return (yield* blockersAmong(readers, row)).length > 0;
}

/** When the leader of a batch should look again, if waiting may let all of the batch go in one write. */
export function* gatheringUntil({ batch, revision, progress }: ObjectRow, now: number): Asking<number | undefined> {
  if (!batch?.members.length || progress.attempted === revision || now >= batch.until) return undefined;
  const after = (time: number): number => Math.min(batch.until, time + GATHERING_LOOK_MS);
  // A request's rows are stored in order, and its first steps can come before the last is.
  const last = yield* ask('heir', batch.members.at(-1) ?? '');
  if ((last?.revision ?? 0) < revision) return after(now);
  // Check from the end: the last dependencies are the most likely to be unfinished.
  for (let end = batch.after.length; end > 0; end -= AWAITED_AT_ONCE) {
    const rows = yield* all(batch.after.slice(Math.max(0, end - AWAITED_AT_ONCE), end), (key) => ask('heir', key));
    const awaited = rows.filter((row) => !row || row.revision < revision || isOnItsWay(row));
    const timed = awaited.flatMap((row) => (row && isTimed(row) ? row.due : []));
    if (awaited.length > 0) return after(Math.max(now, ...timed));
  }
  return undefined;
}

/** An object that waits for a poll, a pacing slot or a retry cannot become Ready before it is due. */
function isTimed({ progress }: ObjectRow): boolean {
  return (operationOf(progress) ?? progress.slot ?? progress.backoff) !== undefined;
}

function isOnItsWay(row: ObjectRow): boolean {
  const { phase, reason } = row.progress.state;
  // A finished object's step may still hold its locks.
  if (isReady(row) || isGone(row)) return row.lease !== undefined;
  const isStuck = ['Stalled', 'Paused'].includes(phase) || STUCK.includes(reason);
  return !isStuck || row.progress.revision !== row.revision;
}

/** Whether a sibling that waits in line can go in the same write as this object. */
export function canShareWrite(own: ObjectRow, parent: Parent, other: ObjectRow): boolean {
  const { armId } = other.progress;
  const theirs = armId === undefined ? undefined : parentAt(armId, templateOf(other.manifest).apiVersion);
  return (
    sameId(theirs?.id, parent.id) &&
    theirs?.apiVersion === parent.apiVersion &&
    sameActor(other.manifest, own.manifest) &&
    partOf(other) === partOf(own) &&
    !other.deleting &&
    !isPlannedApart(own, other)
  );
}

/** Whether the plan of the request that both are applying gives them separate writes. */
function isPlannedApart(a: ObjectRow, b: ObjectRow): boolean {
  const [own, theirs] = [leaderOf(a), leaderOf(b)];
  return a.requestId === b.requestId && own !== undefined && theirs !== undefined && own !== theirs;
}

/** The leader of the batch that the object is in, until it has applied that request. */
function leaderOf({ key, leader, batch, progress, revision }: ObjectRow): ObjectKey | undefined {
  return progress.readyRevision === revision ? undefined : (leader ?? (batch && key));
}

/**
 * Waits briefly for members of this batch that another step has just leased. That step will find the lock taken and end,
 * and they can then share this write, as the plan shows.
 */
function whileBatchIsLeased(draft: Draft, absent: readonly ObjectRow[]): Rest | undefined {
  const { row, now, timing } = draft;
  const leader = leaderOf(row);
  const isLeasedTooLong = ({ lease }: ObjectRow): boolean =>
    lease !== undefined && now >= lease.until - timing.leaseMs + LONGEST_LEASE_WAIT_MS;
  const members = absent.filter((other) => leader && other.requestId === row.requestId && leaderOf(other) === leader);
  const keys = members.filter((member) => !isLeasedTooLong(member)).map(({ key }) => key);
  if (keys.length === 0 || timeIn(draft, WAITING_FOR_NEIGHBOURS) >= LONGEST_LEASE_WAIT_MS) return undefined;
  const { state } = waiting([], WAITING_FOR_NEIGHBOURS, `Waiting for ${namesOf(keys)}, to share one write.`);
  return { ...again(GATHERING_LOOK_MS, state), keepLocks: true };
}

/** The objects whose resources hold a priority, range or prefix that the `added` writes take. They may be giving it up. */
export function* occupantsOf(
  parent: Parent,
  added: readonly Writer[],
  writers: readonly Writer[],
): Asking<ObjectKey[]> {
  const moving = added.filter(mayCollide).map(({ send }) => send.write);
  const read = moving.length > 0 ? yield* ask('read', parent.id, parent.apiVersion) : undefined;
  if (read?.state !== 'found') return [];
  const written = new Set(writers.map(({ send }) => armIdOf(send.write.id).name.toLowerCase()));
  const occupied = moving.flatMap(({ id, body = {} }) =>
    [...(siblingsIn(read.body, id) ?? [])]
      .filter(([name]) => !written.has(name))
      .map(([name, live]) => ({ id: id.replace(/[^/]+$/, () => name), body: live }))
      .filter((sibling) => conflict({ id, body }, sibling)),
  );
  const rows = yield* all(occupied, ({ id }) => ask('claimant', id));
  const own = writers[0]?.row.manifest;
  return rows.flatMap((row) => (row && !row.deleting && own && sameActor(row.manifest, own) ? [row.key] : []));
}

/**
 * Whether to look for a clash with a sibling. That costs a read of the parent, which first creations and most changes
 * do not need.
 */
function mayCollide({ row, send: { write, before } }: Writer): boolean {
  if (!write.body) return false;
  if (row.progress.backoff || row.progress.part) return true;
  return before !== undefined && !conflict({ id: write.id, body: write.body }, { id: write.id, body: before });
}

/**
 * One write for the first of the writers and as many others as can go with it. Undefined: the first goes alone.
 * `draft` is the first's.
 */
export function* combine(
  draft: Draft,
  writers: readonly Writer[],
  absent: readonly ObjectRow[],
): Asking<CombinedWrite | Rest | undefined> {
  const [first, ...others] = writers;
  const wait = whileBatchIsLeased(draft, absent);
  if (wait || !first || others.length === 0) return wait;
  const parent = yield* writableParent(first.row, draft.scopes);
  return parent ? yield* inParent(draft, parent, writers) : inNewParent(draft, first, others);
}

function* inParent(draft: Draft, parent: Parent, willing: readonly Writer[]): Asking<CombinedWrite | Rest | undefined> {
  const read = yield* ask('read', parent.id, parent.apiVersion);
  const live = read.state === 'found' ? read.body : undefined;
  // Without If-Match, the write would undo whatever someone else has done since the read.
  const etag = live && etagOf(live);
  if (!live || !etag) return undefined;
  const creator = willing.find(({ send }) => send.write.isNew);
  const replaced = creator && whileParentShowsReplaced((yield* ask('resolved', creator.row)).ownerIdentity, live);
  if (replaced) return replaced;
  const writers = willing.filter(
    ({ row, send: { write } }) =>
      // A deletion keeps its DELETE: Azure's locks and deny rules stop that verb, and not a PUT that leaves the child out.
      write.method === 'PUT' &&
      parentAt(write.id, templateOf(row.manifest).apiVersion)?.apiVersion === parent.apiVersion &&
      sameId(parentIdOf(write.id), parent.id) &&
      isDecidedOn(live, write),
  );
  if (writers.length < 2 || writers[0] !== willing[0]) return undefined;

  const { body: unchanged = {} } = compare({ id: parent.id, wanted: {}, applied: {}, live, ignore: [] }).write;
  const body = withChildWrites(unchanged, writesOf(writers));
  if (!isTerminal(provisioningStateOf(live)))
    return again(3 * SECOND_MS, waiting([], 'WaitingForTurn', 'Waiting for Azure to finish with its parent.').state);
  const needs = (yield* all(writers, ({ row }) => ask('resolved', row))).flatMap((resolved) => resolved.needs);
  const wait = yield* whileCarriedAreBusy(draft, { id: parent.id, needs }, body);
  if (wait) return wait;
  const request = requestFor({ method: 'PUT', id: parent.id, body, etag, paths: [] }, parent.apiVersion, draft);
  return { type: 'combined', id: parent.id, request, writers: halves(writers, draft.correlationId) };
}

/** Whether the child is, in this read of its parent, as it was when its write was decided. */
function isDecidedOn(parent: JsonObject, { id, isNew, etag }: Write): boolean {
  if (!siblingsIn(parent, id)) return false;
  const child = childIn(parent, id);
  return isNew ? !child : child !== undefined && etag !== undefined && etagOf(child) === etag;
}

function inNewParent(draft: Draft, parent: Writer, others: readonly Writer[]): CombinedWrite | undefined {
  const { write, request } = parent.send;
  const own = request.body as JsonObject;
  const children = others.filter(
    ({ row, send: { write: child } }) => child.isNew && suitsCreation(parent.row, row) && !childIn(own, child.id),
  );
  if (!write.isNew || !sameId(write.id, parent.row.progress.armId) || children.length === 0) return undefined;
  const apiVersion = newest([parent, ...children].map(({ row }) => templateOf(row.manifest).apiVersion));
  const body = withChildWrites(own, writesOf(children));
  // A refusal may be the parent's own fault, so it is tried by itself before anything is split.
  const parts = children.map(({ row }) => [row.key, draft.correlationId] as const);
  return {
    type: 'combined',
    id: write.id,
    request: requestFor({ ...write, body }, apiVersion, draft),
    writers: new Map([[parent.row.key, parent.row.key], ...parts]),
  };
}

/** The requests' bodies, since those have their secrets filled in. */
function writesOf(writers: readonly Writer[]): Write[] {
  return writers.map(({ send }) => ({ ...send.write, body: send.request.body as JsonObject | undefined }));
}

/** Takes Azure's answer to the combined write as if it had been given for one of the resources in it. */
export function takeShare(draft: Draft, send: Send, combined: CombinedWrite, response: ArmResponse): Asking<Rest> {
  const { id, isNew } = send.write;
  if (!isSuccess(response) || sameId(id, combined.id)) return send.onAnswer(draft, response);
  const parent = isBodyOf(combined.id, response.body) ? response.body : undefined;
  // A child is identified by its parent's identity, which a new parent gets only in this answer.
  if (isNew && parent) amendLife(draft, { ownerIdentity: identityOf(parent) });
  return send.onAnswer(draft, { ...response, body: parent && childIn(parent, id) });
}
