import type { Siblings } from '../catalog/facts/types.ts';
import { canonical, isObject, listAt, textAt, type Json } from '../model/json.ts';
import { isSecretMark } from '../model/values.ts';
import { fieldOf, isIgnored, itemOf, type Place } from './place.ts';
import { propose, trialOf, type Merge, type Run, type Sides } from './run.ts';
import { foldScalar, isReference, isScalar, isSecret, writable } from './values.ts';

/**
 * Merges a list whose items have no key, as one value. Order is ignored unless the catalog marks the list as `ordered`.
 */
export function mergePlainList(run: Run, list: Place, lists: Sides<Json[]>, siblings: Siblings, merge: Merge): Json[] {
  const { applied, live } = lists;
  const { ordered } = list.facts;
  const item = itemOf(list, '*');
  const wanted = ordered ? lists.wanted : [...new Map(lists.wanted.map((value) => [canonical(value), value])).values()];
  if (isIgnored(item)) return listAt(writable(list, live));
  const wantedAt = pair(run, item, wanted, live, merge);
  const appliedAt = pair(run, item, applied, live, merge);

  const trial = trialOf(run);
  const ours = [...wanted];
  const theirs: Json[] = [];
  const asItIs = live.map((value, at) => {
    const [position, former] = [wantedAt.get(at), appliedAt.get(at)];
    if (position !== undefined) {
      const sides = { wanted: wanted[position], applied: applied[former ?? -1], live: value };
      return (ours[position] = merge(trial, item, sides) ?? null);
    }
    const kept = writable(item, value) ?? null;
    if (former === undefined && mayStay(list, value, wanted)) theirs.push(kept);
    return kept;
  });

  const isSame =
    trial.changes.length === 0 &&
    wantedAt.size === wanted.length &&
    wantedAt.size + theirs.length === live.length &&
    (!ordered || [...wantedAt].every(([at, position]) => at === position));
  if (isSame) return asItIs;
  return listAt(propose(run, list, { live: live.length > 0 ? live : undefined, to: [...ours, ...theirs] }, siblings));
}

/** Whether a live item that no manifest of ours has listed is kept beside the manifest's items. */
function mayStay({ facts }: Place, theirs: Json, ours: Json[]): boolean {
  if (ours.length === 0) return true;
  if (facts.shared) return facts.shared === true || facts.shared(theirs, ours);
  // A keyed list ends up here if the manifest repeats or omits a key. That must not delete other people's children and
  // associations.
  const hasIdentity = facts.key !== undefined || textAt(theirs, 'id') !== undefined;
  return hasIdentity && !facts.whole && !facts.ordered;
}

/**
 * Maps the index of each live item to the index of the entry in `items` that it matches, ignoring defaults that Azure
 * added. Items are first grouped by the fields that all of `items` set, which keeps this linear.
 */
function pair(run: Run, item: Place, items: Json[], live: Json[], merge: Merge): Map<number, number> {
  const pairs = new Map<number, number>();
  if (items.length === 0) return pairs;
  const described = items.map((value, position) => ({ value, position, leaves: leavesOf(item, value) }));
  const common = [...(described[0]?.leaves.keys() ?? [])].filter((path) =>
    described.every(({ leaves }) => leaves.has(path)),
  );
  const printOf = (leaves: Map<string, string>) => JSON.stringify(common.map((path) => leaves.get(path)));

  const candidates = new Map<string, Set<number>>();
  live.forEach((value, at) => {
    const print = printOf(leavesOf(item, value));
    candidates.set(print, (candidates.get(print) ?? new Set<number>()).add(at));
  });

  // Match the most specific items first, or a less specific one could take their only match.
  for (const { value, position, leaves } of described.sort((a, b) => b.leaves.size - a.leaves.size)) {
    const alike = candidates.get(printOf(leaves)) ?? new Set();
    for (const at of alike) {
      const trial = trialOf(run);
      merge(trial, item, { wanted: value, applied: value, live: live[at] });
      if (trial.changes.length > 0) continue;
      pairs.set(at, position);
      alike.delete(at);
      break;
    }
  }
  return pairs;
}

/** The values that any equal item must have too, by path. */
function leavesOf(place: Place, value: Json | undefined, leaves = new Map<string, string>()): Map<string, string> {
  const { readOnly, writeOnly, mayBeOmitted, createOnly, leftWhen, judge, absent, shared } = place.facts;
  const isLoose =
    readOnly || writeOnly || mayBeOmitted || createOnly || leftWhen || judge || shared || absent !== undefined;
  if (isLoose || isIgnored(place) || isSecret(place, value)) return leaves;

  if (isObject(value)) {
    const members = isReference(place, value) ? { id: value.id } : value;
    for (const [name, member] of Object.entries(members)) leavesOf(fieldOf(place, name), member, leaves);
    return leaves;
  }
  const scalars = [value].flat();
  if (value && scalars.length > 0 && scalars.every(isScalar) && !scalars.some(isSecretMark)) {
    const holder = Array.isArray(value) ? itemOf(place, '*') : place;
    const texts = new Set(scalars.map((scalar) => foldScalar(holder, scalar).toLowerCase()));
    leaves.set(place.path.toLowerCase(), [...texts].sort().join());
  }
  return leaves;
}
