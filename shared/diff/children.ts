import { etagOf, withDefaults } from '../catalog/facts.ts';
import type { ChildEndpoint } from '../catalog/facts/types.ts';
import { isObject, objectAt, textAt, type Json, type JsonObject } from '../model/json.ts';
import type { Item } from './items.ts';
import { mergeObject } from './object.ts';
import { fieldOf } from './place.ts';
import { changeAt, record, type ChildWrite, type Merge, type Run } from './run.ts';
import { writable } from './values.ts';

/**
 * Merges inline children that can change only through their own endpoint, such as node pools. Queues their writes in a
 * safe order, and returns the live children, which the parent's own PUT must carry unchanged.
 */
export function mergeChildren(run: Run, items: Item[], endpoint: ChildEndpoint, merge: Merge): Json[] {
  const first: ChildWrite[] = [];
  const later: ChildWrite[] = [];
  let essentialCount = 0;

  for (const item of items) {
    const before = run.changes.length;
    const outcome = item.isOurs && item.wanted ? settle(run, item, item.wanted, merge) : objectAt(item.live);
    if (!outcome) continue;
    const isEssential = endpoint.isEssential(outcome);
    if (isEssential) essentialCount += 1;
    if (run.changes.length === before) continue;

    const body = item.live ? endpoint.bodyOf(outcome) : newBody(run, item, endpoint.bodyOf(outcome));
    const paths = run.changes.slice(before).map(({ path }) => path);
    (isEssential ? first : later).push({
      write: {
        method: 'PUT',
        id: item.id,
        body,
        etag: etagOf(objectAt(item.live) ?? {}),
        paths,
        isNew: item.live ? undefined : true,
      },
      followsParent: endpoint.followsParent(outcome, run.live),
    });
  }
  run.childWrites.push(...first, ...later);
  // If a child's write must wait for the parent's, so must the deletions: that child may be replacing a deleted one.
  const followsParent = run.childWrites.some((child) => child.followsParent);

  for (const { place, id, wanted, live, isOurs } of items) {
    if (!isOurs || wanted || !isObject(live)) continue;
    const change = changeAt(run, place, writable(place, live), undefined);
    const isEssential = endpoint.isEssential(live);
    const isLast = isEssential ? essentialCount === 1 : essentialCount === 0 && mayBeEssential(endpoint, live);
    if (isLast) {
      if (!run.accept?.(change)) run.deferred.push(change);
    } else if (record(run, change)) {
      if (isEssential) essentialCount -= 1;
      run.childWrites.push({
        write: { method: 'DELETE', id, etag: etagOf(live), paths: [change.path] },
        followsParent,
      });
    }
  }
  return items.flatMap(({ place, live }) => (live === undefined ? [] : [writable(place, live) ?? null]));
}

/**
 * Whether the child would be essential if it were healthy. An unhealthy child cannot justify deleting another, but is
 * itself kept if it is the last.
 */
function mayBeEssential(endpoint: ChildEndpoint, { provisioningState, ...settings }: JsonObject): boolean {
  return endpoint.isEssential(settings);
}

/** The child's body after the merge. Undefined if the child is missing and `accept` chose not to create it. */
function settle(run: Run, { place, applied, live }: Item, wanted: JsonObject, merge: Merge): JsonObject | undefined {
  if (!isObject(live)) return record(run, changeAt(run, place, undefined, wanted)) ? wanted : undefined;
  const before = run.changes.length;
  const merged = mergeObject(run, place, { wanted, applied: applied ?? {}, live }, merge);
  // The parent can be Succeeded while a child is not, and only a write to the child mends that.
  if (run.changes.length === before && textAt(live, 'provisioningState') === 'Failed') {
    record(run, changeAt(run, fieldOf(place, 'provisioningState'), 'Failed', 'Succeeded'));
  }
  return merged;
}

function newBody(run: Run, { id, place }: Item, wanted: JsonObject): JsonObject {
  const { body, defaults } = withDefaults(id, wanted);
  for (const change of defaults) {
    run.changes.push({ ...change, path: `${place.path}.${change.path.replace(/^properties\./, '')}` });
  }
  return body;
}
