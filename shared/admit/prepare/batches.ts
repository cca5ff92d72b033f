// Sorts a request's subnets, rules and routes into batches, each of which can go in one write of their parent.
import { factsOf } from '../../catalog/facts.ts';
import { templateOf } from '../../mapping/template.ts';
import {
  actorKeyOf,
  armIdOf,
  canonical,
  groupBy,
  mapAll,
  memoized,
  parseKey,
  unique,
  without,
} from '../../model/index.ts';
import type { ObjectKey } from '../../model/index.ts';
import {
  consult,
  isResource,
  parentIdOf,
  suitsCreation,
  targetsOf,
  writableParent,
  type Parent,
} from '../../reconcile/index.ts';
import { isReadOnly, lifeOf, willDelete, type ObjectRow } from '../../state/index.ts';
import type { Admission } from './declare.ts';
import { needsOf, objectsAmong } from './order.ts';
import type { Entry } from './overlay.ts';

/** All that an NSG can hold, so that rules which only move together are never parted. */
const LARGEST_BATCH = 1000;
/** Before it no sibling, and no deletion that makes room. */
const FIRST_TURN = '0 false';

export interface Batch {
  parentId: string;
  /** The leader first: the parent if it is new, else one of the siblings. */
  rows: ObjectRow[];
  /** Other objects of the request that some of them come after. */
  after: ObjectKey[];
}

interface Member {
  row: ObjectRow;
  parent: Parent;
  after: ObjectKey[];
  /** Siblings go together only if this is the same. */
  turn: string;
}

/** `entries` are in the order in which they are stored. */
export async function formBatches(admission: Admission, entries: readonly Entry[]): Promise<Batch[]> {
  const sound = entries.filter(({ row, flawed, document }) => document && !flawed && isResource(row.manifest));
  const parents = await parentsOf(admission, sound);
  if (parents.size === 0) return [];

  const byId = new Map(sound.map(({ row }) => [row.progress.armId?.toLowerCase(), row]));
  const batches: Batch[] = [];
  const groups = sorted(await applying(admission, entries, parents));
  const byParent = groupBy(groups, ([first]) => first?.parent.id.toLowerCase() ?? '');
  for (const members of groups) {
    const [first] = members;
    if (!first) continue;
    const parentId = first.parent.id.toLowerCase();
    const parent = byId.get(parentId);
    const isNew = parent && !lifeOf(parent) && !isReadOnly(parent.manifest);
    const mayLead = isNew && first.turn === FIRST_TURN && suitsCreation(parent, first.row);
    const leads = mayLead && !batches.some((batch) => batch.rows[0] === parent);
    const leader = leads ? [{ row: parent, after: await awaitedBy(admission, parent) }] : [];
    // A batch of one keeps its member out of the writes of the parent's other batches, as the plan shows it.
    const hasOthers = byParent.get(parentId)?.some((other) => other !== members);
    if (leads || members.length > 1 || hasOthers) batches.push(batchOf(first.parent.id, [...leader, ...members]));
  }
  return batches;
}

/** Siblings with one owner and one identity get one answer, so only the first of them asks. */
async function parentsOf({ ports, overlay }: Admission, entries: readonly Entry[]): Promise<Map<ObjectRow, Parent>> {
  const members = entries.filter(
    ({ row }) => factsOf(row.progress.armId ?? '').writtenInParent && !isReadOnly(row.manifest),
  );
  const families = groupBy(members, ({ row: { manifest, progress } }) =>
    canonical([
      actorKeyOf(manifest),
      manifest.spec?.owner ?? null,
      templateOf(manifest).apiVersion,
      armIdOf(progress.armId ?? '').type,
    ]),
  );
  const found = await mapAll(families.values(), async ([first, ...others]) => {
    if (!first) return [];
    const scopes = ports.namespaces.scopesOf(parseKey(first.row.key).namespace);
    const parent = await consult(ports, overlay, first.row, writableParent(first.row, scopes));
    return parent ? [first, ...others].map(({ row }) => [row, parent] as const) : [];
  });
  return new Map(found.flat());
}

/** A member that comes after a sibling or the parent, by way of any other object, has a later turn than that one. */
async function applying(
  { overlay }: Admission,
  entries: readonly Entry[],
  parents: ReadonlyMap<ObjectRow, Parent>,
): Promise<Member[]> {
  const parentIds = new Set([...parents.values()].map(({ id }) => id.toLowerCase()));
  /** For each object, the last turn in each parent that it has or comes after. */
  const turns = new Map<ObjectKey, Map<string, number>>();
  const members: Member[] = [];
  for (const { row, document } of entries) {
    if (!document) continue;
    const [parent, id = ''] = [parents.get(row), row.progress.armId?.toLowerCase()];
    const parentId = parent?.id.toLowerCase();
    const after = objectsAmong(await needsOf(overlay, row), row.key).filter((key) => turns.has(key));
    const own = new Map<string, number>();
    for (const key of after) {
      const isParent = overlay.entries.get(key)?.row.progress.armId?.toLowerCase() === parentId;
      for (const [other, turn] of turns.get(key) ?? [])
        if (!isParent || other !== parentId) own.set(other, Math.max(turn, own.get(other) ?? 0));
    }
    if (parentIds.has(id)) own.set(id, 0);
    turns.set(row.key, own);
    if (!parent || !parentId) continue;
    own.set(parentId, (own.get(parentId) ?? -1) + 1);
    const turn = `${own.get(parentId)} ${row.replaces !== undefined}`;
    members.push({ row, parent, turn, after: [...after, ...(row.replaces ?? [])] });
  }

  // An NSG cannot be cited while its rules are written or deleted, so those go first unless they come after the subnet.
  const byParent = groupBy(members, ({ parent }) => parent.id.toLowerCase());
  const leaving = groupBy(
    deletedMembers(entries),
    ({ progress }) => parentIdOf(progress.armId ?? '')?.toLowerCase() ?? '',
  );
  const goingFirst = memoized((pair) => {
    const [cited = '', own = ''] = pair.split('\n');
    const first = (byParent.get(cited) ?? []).filter(({ row }) => !turns.get(row.key)?.has(own));
    const comesAfterMember = (key: ObjectKey): boolean => (turns.get(key)?.get(own) ?? 0) > 0;
    const deleted = (leaving.get(cited) ?? []).filter(
      ({ successors = [] }) => cited !== own && !successors.some(comesAfterMember),
    );
    return [...first.map(({ row }) => row), ...deleted].map(({ key }) => key);
  });
  for (const member of members) {
    const cited = targetsOf(await needsOf(overlay, member.row));
    member.after.push(...cited.flatMap((id) => goingFirst(`${id}\n${member.parent.id.toLowerCase()}`)));
  }
  return members;
}

function deletedMembers(entries: readonly Entry[]): ObjectRow[] {
  return entries
    .map(({ row }) => row)
    .filter((row) => willDelete(row) && factsOf(row.progress.armId ?? '').writtenInParent);
}

function sorted(members: readonly Member[]): Member[][] {
  const sorts = groupBy(members, ({ row, parent, turn }) =>
    [actorKeyOf(row.manifest), parent.id.toLowerCase(), parent.apiVersion, turn].join(' '),
  );
  return [...sorts.values()].flatMap((all) => {
    // Parted by name, so that the order of documents does not decide what is written together.
    const names = all.map(({ row }) => row.key).sort();
    const parts = new Map(names.map((key, at) => [key, Math.floor(at / LARGEST_BATCH)]));
    return Array.from({ length: Math.ceil(all.length / LARGEST_BATCH) }, (_, at) =>
      all.filter(({ row }) => parts.get(row.key) === at),
    );
  });
}

async function awaitedBy({ overlay }: Admission, row: ObjectRow): Promise<ObjectKey[]> {
  return objectsAmong(await needsOf(overlay, row), row.key).filter((key) => overlay.entries.get(key)?.document);
}

function batchOf(parentId: string, members: readonly Pick<Member, 'row' | 'after'>[]): Batch {
  const rows = members.map(({ row }) => row);
  const awaited = unique(...members.map(({ after }) => after));
  const keys = rows.map(({ key }) => key);
  return { parentId, rows, after: without(awaited, keys) };
}
