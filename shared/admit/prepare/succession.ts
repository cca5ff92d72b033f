import { conflict, type Occupant } from '../../catalog/conflicts.ts';
import { holdsData } from '../../catalog/facts.ts';
import { isWithin, parseArmId, sameId } from '../../model/arm-id.ts';
import { mapAll, unique, without } from '../../model/collections.ts';
import { canonical, objectAt, type JsonObject } from '../../model/json.ts';
import type { ObjectKey } from '../../model/manifest.ts';
import { hasOwnEndpoint, inlineBodies, inlineIds, listNameOf } from '../../diff/index.ts';
import { deletableMembers, isResource } from '../../reconcile/index.ts';
import { isReadOnly, targetOf, type ObjectRow } from '../../state/index.ts';
import type { Admission } from './declare.ts';
import { isLock } from './locks.ts';
import type { Entry, Overlay } from './overlay.ts';
import { isLeavingAzure } from './tolerated.ts';
import { needsOf, objectsAmong } from './order.ts';

/** The row of each deleted object lists every new object, so the product of the two counts is limited. */
const MOST_PAIRS = 250_000;

interface Arrival {
  row: ObjectRow;
  /** The resource or the inline members that the object adds. */
  added: Occupant[];
}

/**
 * Orders a request's deletions after its new resources. If a new resource needs an old one's name, range or address,
 * the old one is deleted first, and waits only for the new resources that do not need it gone.
 */
export async function orderSuccession(admission: Admission, ordered: readonly Entry[]): Promise<void> {
  const { overlay } = admission;
  const removed = [...overlay.entries.values()].filter(({ document }) => !document).map(({ row }) => row);
  const leaving = await filterAll(removed, async (row) => isResource(row.manifest) && isLeavingAzure(admission, row));
  const resources = ordered.filter(
    ({ row, flawed }) => isResource(row.manifest) && !flawed && !isReadOnly(row.manifest),
  );
  const hasMembers = resources.some(({ row }) => deletableMembers(row).length > 0);
  if (leaving.length === 0 && !hasMembers) return;

  const arrivals = (await mapAll(resources, ({ row }) => arrivalOf(overlay, row))).flat();
  const adding = new Set(arrivals.map(({ row }) => row));
  const changing = resources
    .map(({ row }) => row)
    .filter((row) => adding.has(row) || !row.progress.readyGenerations.includes(row.generation));
  if (changing.length * leaving.length > MOST_PAIRS) {
    const message = `The request adds or changes ${changing.length} resources and deletes ${leaving.length}, which is too many to put in order.`;
    const fix = 'Apply it without prune first, and then with it.';
    return void overlay.findings.push({ severity: 'error', code: 'TooManyObjects', message, fix });
  }
  const occupied = new Map(leaving.map((row) => [row, occupantsOf(row)]));
  for (const row of changing) {
    const rivals = await rivalsOf(overlay, row, occupied);
    if (rivals.length > 0) row.replaces = unique(row.replaces ?? [], keysOf(rivals));
  }

  const late = new Set<ObjectKey>();
  const undeclared: ObjectKey[] = [];
  for (const { row } of ordered) {
    const needs = await needsOf(overlay, row);
    if (!row.replaces && !objectsAmong(needs, row.key).some((key) => late.has(key))) continue;
    late.add(row.key);
    undeclared.push(...needs.filter(({ state }) => state === 'undeclared').map(({ name }) => name));
  }
  const early = goingFirst(leaving, new Set(ordered.flatMap(({ row }) => row.replaces ?? [])));
  const all = arrivals.map(({ row }) => row.key);
  const free = all.filter((key) => !late.has(key));
  const locks = new Set(keysOf([...adding].filter(isLock)));
  for (const row of leaving) {
    const successors = early.has(row) ? unique(free, undeclared) : all;
    // A lock's deletion waits only for new locks. Any other new object may be waiting for a deletion that the old lock
    // forbids.
    row.successors = orNothing(isLock(row) ? successors.filter((key) => locks.has(key)) : successors);
  }
  for (const { row } of resources) await holdMembers(overlay, row, arrivals, free);
}

async function filterAll<T>(items: T[], test: (item: T) => Promise<boolean>): Promise<T[]> {
  const verdicts = await mapAll(items, test);
  return items.filter((_, at) => verdicts[at]);
}

function keysOf(rows: readonly ObjectRow[]): ObjectKey[] {
  return rows.map(({ key }) => key);
}

function orNothing<T>(items: T[]): T[] | undefined {
  return items.length > 0 ? items : undefined;
}

function withMembers(id: string, body: JsonObject): Occupant[] {
  const members = [...inlineBodies(id, body)].map(([member, own]) => ({ id: member, body: own }));
  return [{ id, body }, ...members.filter((member) => parseArmId(member.id))];
}

function occupantsOf({ progress: { armId, applied = {} } }: ObjectRow): Occupant[] {
  return armId ? withMembers(armId, applied) : [];
}

/**
 * What the object adds to Azure. Anything that has not been Ready yet counts as new, so that a resubmitted request gets
 * the same order.
 */
async function arrivalOf(overlay: Overlay, row: ObjectRow): Promise<Arrival[]> {
  const { id, wanted } = await overlay.resolve(row);
  const { appliedDigest, applied, exists, readyGenerations } = row.progress;
  if (id === undefined) return [{ row, added: [] }];
  if (appliedDigest === undefined || !(exists || holdsData(id))) return [{ row, added: withMembers(id, wanted) }];
  if (readyGenerations.includes(row.generation)) return [];
  // While a write is under way or failing, `applied` already holds what it adds.
  const known = row.progress.sent || row.progress.backoff ? [] : inlineIds(id, applied);
  const added = withMembers(id, wanted).filter((each, at) => at > 0 && !known.includes(each.id));
  return added.length > 0 ? [{ row, added }] : [];
}

/**
 * The objects being deleted whose resources conflict with the row's wanted body. A resource that already coexists with
 * the row's does not count.
 */
async function rivalsOf(
  overlay: Overlay,
  row: ObjectRow,
  occupied: ReadonlyMap<ObjectRow, Occupant[]>,
): Promise<ObjectRow[]> {
  const { id, wanted } = await overlay.resolve(row);
  const { exists, sent } = row.progress;
  const [after, before] = [id ? withMembers(id, wanted) : [], exists && !sent ? occupantsOf(row) : []];
  const clashes = (own: Occupant[], held: Occupant): boolean => own.some((each) => conflict(each, held));
  const isRival = (held: Occupant): boolean => clashes(after, held) && !clashes(before, held);
  return [...occupied].filter(([, occupants]) => occupants.some(isRival)).map(([old]) => old);
}

/**
 * The deletions that cannot wait for every new object: those in `replaced`, and all that must be deleted before them.
 */
function goingFirst(leaving: readonly ObjectRow[], replaced: ReadonlySet<ObjectKey>): Set<ObjectRow> {
  const first = new Set(leaving.filter(({ key }) => replaced.has(key)));
  for (const row of first) {
    const target = targetOf(row);
    for (const other of leaving)
      if (
        row.deleting?.after?.includes(other.key) ||
        [targetOf(other), ...other.progress.holds].some((held) => isWithin(held, target))
      )
        first.add(other);
  }
  return first;
}

/** A dropped member stays until the new objects are Ready, unless one of them or the parent's write needs it gone. */
async function holdMembers(
  overlay: Overlay,
  row: ObjectRow,
  arrivals: readonly Arrival[],
  free: readonly ObjectKey[],
): Promise<void> {
  const { armId: id, applied } = row.progress;
  if (!id || !applied) return;
  const { wanted } = await overlay.resolve(row);
  const before = inlineBodies(id, applied);
  const dropped = without(unique(deletableMembers(row)), inlineIds(id, wanted)).filter(parseArmId);
  const successors = dropped.length > 0 ? without(free, [row.key]) : [];
  for (const member of dropped) {
    // A member's addresses count as its parent's.
    const occupants = [member, id].map((holder) => ({ id: holder, body: before.get(member) ?? {} }));
    const needsItsPlace = (each: Occupant): boolean =>
      sameId(each.id, member) || occupants.some((occupant) => conflict(each, occupant));
    const isInTheWay =
      conflict({ id, body: wanted }, { id: member, body: before.get(member) ?? {} }) ||
      arrivals.some(({ added }) => added.some(needsItsPlace));
    const rest = (body: JsonObject): string =>
      canonical({ ...objectAt(body, 'properties'), [listNameOf(member)]: null });
    if (successors.length === 0 || isInTheWay || !(hasOwnEndpoint(member) || rest(wanted) === rest(applied))) continue;
    row.replacedMembers = [...(row.replacedMembers ?? []), member];
    row.successors = unique(row.successors ?? [], successors);
  }
}
