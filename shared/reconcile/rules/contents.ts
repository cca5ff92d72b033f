// What deleting a resource would destroy along with it.
import { factsOf, holdsData, isAlwaysThere, isKnownType, isSetting } from '../../catalog/facts.ts';
import type { Collection } from '../../catalog/facts/types.ts';
import { inlineIds, memberIds } from '../../diff/index.ts';
import { templateOf } from '../../mapping/template.ts';
import {
  armIdOf,
  isObject,
  isWithin,
  listAt,
  listed,
  parseArmId,
  sameId,
  textAt,
  unique,
  type JsonObject,
} from '../../model/index.ts';
import { isGone, isGuarded, isReadOnly, willDelete, type ObjectRow } from '../../state/object.ts';
import { all, ask, type Asking } from './draft.ts';
import { deletableMembers, objectsWithin, parentIdOf, parentIdsOf } from './members.ts';
import { temporariesGoingWith } from './temporaries.ts';

interface Holder {
  id: string;
  apiVersion: string;
  live: JsonObject;
  /** Lower-case ids of the inline members that may go with it. */
  ours?: readonly string[];
}

const GROUP_API_VERSION = '2021-04-01';
/** After this many children are confirmed by a GET, the rest of a list is trusted without one. */
const ENOUGH_CONFIRMED = 20;

/**
 * The ids of everything that would be deleted with the resource, except our own members. Undefined if that could not be
 * read.
 */
export function* contentsOf(row: ObjectRow, id: string, live: JsonObject): Asking<string[] | undefined> {
  const found = yield* foreignContents({
    id,
    live,
    apiVersion: templateOf(row.manifest).apiVersion,
    ours: [...deletableMembers(row), ...(yield* temporariesGoingWith(row, id, live))],
  });
  return found && unique(found, yield* declaredToStay(row, id));
}

/** ARM's lists lag, and many types have none, so children that the table knows of are read by id. */
function* declaredToStay(parent: ObjectRow, id: string): Asking<string[]> {
  const inline = inlineIds(id, parent.progress.applied);
  const staying = yield* all(yield* objectsWithin(parent, id), function* (row) {
    const inner = row.progress.armId;
    if (!inner || sameId(inner, id) || !isWithin(inner, id)) return [];
    if (isGone(row) ? row.progress.state.reason !== 'Detached' : willDelete(row)) return [];
    const isGivenUp = row.deleting !== undefined && !isGuarded(row.manifest);
    if (isGivenUp && (isAlwaysThere(inner) || inline.includes(inner.toLowerCase()))) return [];
    // ASO requires `detach-on-delete` on any kind that has no DELETE, so there the policy does not protect the parent.
    if (row.deleting && isSetting(inner) && !isReadOnly(row.manifest)) return [];
    const child = yield* ask('read', inner, templateOf(row.manifest).apiVersion);
    if (child.state !== 'found') return child.state === 'missing' ? [] : [inner];
    // A child that Azure creates with its parent always counts as adopted, but belongs to no one else.
    const { madeByAzure } = factsOf(id).contents ?? {};
    return isGivenUp && !row.deleting?.detach && madeByAzure?.(child.body, parent.progress.applied ?? {})
      ? []
      : [inner];
  });
  return staying.flat();
}

/** Whether the tombstone is all that keeps a declared parent's deletion from taking its resource along. */
export function* isLeftInParent({ manifest, progress: { armId, state } }: ObjectRow): Asking<boolean> {
  if (!armId || state.reason !== 'Detached' || (yield* ask('claimant', armId))) return false;
  const parents = yield* all(parentIdsOf(armId), (parent) => ask('claimant', parent));
  return parents.some(Boolean) && (yield* ask('read', armId, templateOf(manifest).apiVersion)).state !== 'missing';
}

/** The children that Azure shows, except our members and those that Azure creates by itself. */
export function* foreignContents(holder: Holder): Asking<string[] | undefined> {
  const { id, live, apiVersion, ours = [] } = holder;
  const { listed: collections = [], madeByAzure = () => false } = factsOf(id).contents ?? {};
  const isForeign = (child: JsonObject): boolean => !madeByAzure(child, live);
  // Of a type that we do not know, parts with ids may be no more than its settings.
  const members = isKnownType(id) ? memberIds(id, live, isForeign) : [];
  const found = members.filter((member) => !ours.includes(member.toLowerCase()));

  for (const collection of Array.isArray(collections) ? collections : collections(live)) {
    const list = { apiVersion, ...described(collection) };
    const children = yield* listOf(`${id}/${list.path}`, list.apiVersion, id, list.isElsewhere ? parentIdOf(id) : id);
    if (!children) return undefined;
    found.push(...(yield* confirmed(id, children, list.apiVersion, isForeign)));
  }

  // ARM's own list shows the children that are billed by themselves, such as a server's databases or a site's slots.
  const { ancestors } = armIdOf(id);
  const group = ancestors.at(-2);
  const mayHaveOthers = !isKnownType(id) || (holdsData(id) && ancestors[0] === group);
  if (!mayHaveOthers || !group) return found;
  const neighbours = yield* listOf(`${group}/resources`, GROUP_API_VERSION, group);
  const inside = neighbours?.filter((child) => isWithin(idOf(child), id) && !sameId(idOf(child), id));
  const unseen = inside?.filter((child) => !found.some((each) => sameId(each, idOf(child))));
  return unseen && [...found, ...(yield* confirmed(id, unseen, apiVersion, isForeign))];
}

function described(collection: Collection): Exclude<Collection, string> {
  return typeof collection === 'string' ? { path: collection } : collection;
}

/** Why deleting the resource needs consent, if it does: the end of a sentence that starts with its name. */
export function* dataAtRisk(id: string, live: JsonObject): Asking<string | undefined> {
  if (holdsData(id)) return 'holds data, or is of a type that may';
  const { managedGroup } = factsOf(id);
  const name = managedGroup && textAt(live, ...managedGroup.name);
  if (!managedGroup || !name) return undefined;
  const list = yield* ask(
    'read',
    `/subscriptions/${armIdOf(id).subscription}/resourceGroups/${name}/resources`,
    GROUP_API_VERSION,
  );
  if (list.state === 'unreadable') return 'takes a group along that could not be read, and may hold data';
  const ids = list.state === 'found' ? listAt(list.body, 'value').filter(isObject).map(idOf) : [];
  const data = ids.filter((inner) => !managedGroup.ownTypes.test(parseArmId(inner)?.type ?? ''));
  return data.length > 0 ? `takes ${listed(data)} along, which holds data` : undefined;
}

function idOf(child: JsonObject): string {
  return textAt(child, 'id') ?? '';
}

/** The resource has just been read, so a 404 means "empty" only for a list under one of its children. */
function* listOf(
  path: string,
  apiVersion: string,
  holderId: string,
  home = holderId,
): Asking<JsonObject[] | undefined> {
  const answer = yield* ask('read', path, apiVersion);
  if (answer.state === 'missing' && path.slice(holderId.length + 1).includes('/')) return [];
  const items = answer.state === 'found' ? listAt(answer.body, 'value').filter(isObject) : undefined;
  return items?.every((item) => isWithin(idOf(item), home)) ? items : undefined;
}

/** Lists keep what was deleted for a while, so each child is read. */
function* confirmed(
  holderId: string,
  children: readonly JsonObject[],
  apiVersion: string,
  isForeign: (child: JsonObject) => boolean,
): Asking<string[]> {
  const found: string[] = [];
  for (const id of children.filter(isForeign).map(idOf)) {
    if (found.length < ENOUGH_CONFIRMED) {
      // Only the holder's own children share its API version.
      const isOwnChild = !id.slice(holderId.length).toLowerCase().startsWith('/providers/');
      const fresh = yield* isOwnChild ? ask('read', id, apiVersion) : ask('read', id);
      if (fresh.state === 'missing' || (fresh.state === 'found' && !isForeign(fresh.body))) continue;
    }
    found.push(id);
  }
  return found;
}
