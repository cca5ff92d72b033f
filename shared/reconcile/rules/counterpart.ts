// The other half of a pair, such as the peering back. It may be another team's object, or nobody's.
import { healthOf } from '../../catalog/facts/health.ts';
import { inlineIds } from '../../diff/index.ts';
import { armIdOf, isObject, listAt, MINUTE_MS, sameId, textAt, unique } from '../../model/index.ts';
import type { Json, JsonObject } from '../../model/index.ts';
import { isId, type ObjectRow } from '../../state/object.ts';
import { all, ask, post, rowsAt, type Asking, type Draft, type Rest, type Rule } from './draft.ts';
import type { Condition } from '../../catalog/facts/conditions.ts';
import { stalled, timeIn, waiting, watching } from './status.ts';

const STALL_AFTER_MS = 15 * MINUTE_MS;
const MOST_FOLLOWED = 200;

/** Where to look for the resource's other half, and how to recognise it. */
function searchFor(id: string, body: JsonObject) {
  const pairing = healthOf(id)?.pairing;
  const remote = pairing?.remoteOf(body);
  if (!pairing || !remote) return undefined;
  const pointsBack = (other: Json): boolean => sameId(pairing.remoteOf(other), armIdOf(id).ancestors[0]);
  return { pairing, remote, pointsBack };
}

function* liveCounterpart(id: string, body: JsonObject): Asking<JsonObject | undefined> {
  const search = searchFor(id, body);
  const parent = search && (yield* ask('live', search.remote));
  if (!search || parent?.state !== 'found') return undefined;
  return listAt(parent.body, 'properties', search.pairing.list).filter(isObject).find(search.pointsBack);
}

/** The object that writes a child: its own, or its parent's if that lists it. */
function* managerOf(id: string | undefined): Asking<ObjectRow | undefined> {
  if (id === undefined) return undefined;
  const own = yield* ask('claimant', id);
  if (own) return own;
  const parentId = armIdOf(id).ancestors[0] ?? '';
  const parent = yield* ask('claimant', parentId);
  return inlineIds(parentId, parent?.progress.applied).includes(id.toLowerCase()) ? parent : undefined;
}

/** The object that manages the other half, even if that half is not in Azure now. */
export function* counterpartOf(id: string, body: JsonObject): Asking<ObjectRow | undefined> {
  const search = searchFor(id, body);
  if (!search) return undefined;
  const live = yield* liveCounterpart(id, body);
  if (live) return yield* managerOf(textAt(live, 'id'));
  const declared = yield* ask('declaredWithin', search.remote);
  return yield* managerOf(declared.find((other) => search.pointsBack(other.body))?.id);
}

/** A write to one half changes the state of the other, and Azure raises no event for that. */
export function* wakeCounterpart(draft: Draft): Asking<void> {
  const { armId, applied } = draft.progress;
  const other = armId && applied && (yield* managerOf(textAt(yield* liveCounterpart(armId, applied), 'id')));
  if (other) post(draft, { hint: [other.key] });
}

/** A wait, while Azure would refuse to create this half because of the other. */
export function* whileCounterpartObstructs(draft: Draft, id: string, wanted: JsonObject): Rule {
  const live = yield* liveCounterpart(id, wanted);
  const obstacle = live && healthOf(id)?.pairing?.obstacleIn(live);
  return obstacle && waitForCounterpart(draft, obstacle, yield* managerOf(textAt(live, 'id')));
}

/** Waits if one of our objects is working on the other half, and otherwise stalls. */
export function waitForCounterpart(draft: Draft, { reason, message, fix }: Condition, other?: ObjectRow): Rest {
  if (other) post(draft, { hint: [other.key] });
  const isMoving = other && !other.deleting && !isStuck(other) && timeIn(draft, reason) < STALL_AFTER_MS;
  const wasGivenUp = draft.progress.state.phase === 'Stalled' && draft.progress.revision === draft.row.revision;
  return isMoving && !wasGivenUp
    ? watching(draft, waiting([], reason, message, fix), MINUTE_MS, 4)
    : watching(draft, stalled(reason, message, fix), STALL_AFTER_MS, 4);
}

function isStuck({ progress, revision }: ObjectRow): boolean {
  return progress.state.phase === 'Stalled' && progress.revision === revision;
}

/** Whether `other` depends on `key`, however indirectly. If so, waiting for `other` would deadlock. */
export function* comesAfter(other: ObjectRow, key: string): Asking<boolean> {
  const seen = new Set([other.key]);
  for (let rows = [other]; rows.length > 0 && seen.size < MOST_FOLLOWED;) {
    const awaited = yield* all(rows, function* (row) {
      if (row.deleting) return row.successors ?? [];
      const { needs } = yield* ask('resolved', row);
      return [...needs.map(({ name }) => name), ...(row.replaces ?? [])];
    });
    const keys = unique(awaited.flat()).filter((each) => !isId(each) && !seen.has(each));
    if (keys.includes(key)) return true;
    for (const each of keys) seen.add(each);
    rows = yield* rowsAt(keys);
  }
  return false;
}
