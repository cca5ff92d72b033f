// A member is a child that is written inline in its parent. Like a resource, it is ours only if we made it. It can
// also be an object of its own, or both, and can pass from one to the other.
import { enforcedListsOf } from '../../catalog/open-lists.ts';
import { asInline, inlineBodies, inlineIds, listNameOf, memberIds, unionOf } from '../../diff/index.ts';
import { templateOf } from '../../mapping/template.ts';
import { annotation, armIdOf, isWithin, sameId, without, type JsonObject } from '../../model/index.ts';
import { isGuarded, isReadOnly, lifeOf, type Life, type ObjectRow } from '../../state/object.ts';
import type { Located } from '../resolve.ts';
import { ask, rowsAt, type Asking, type Draft } from './draft.ts';
import { blockersAmong } from './other-namespaces.ts';

/** The resources that hold this one, nearest first. Its group is not among them. */
export function parentIdsOf(id: string): string[] {
  return armIdOf(id).ancestors.slice(0, -2);
}

export function parentIdOf(id: string): string | undefined {
  return parentIdsOf(id)[0];
}

/** The objects, tombstones too, that declare `id` or something inside it, and that may block its deletion. */
export function* objectsWithin(row: ObjectRow, id: string): Asking<ObjectRow[]> {
  // An object that is only read has an edge until its tombstone has a claim, so edges are read first.
  const readers = (yield* rowsAt(yield* ask('citing', id))).filter(({ manifest }) => isReadOnly(manifest));
  return yield* blockersAmong([...readers, ...(yield* ask('everWithin', id))], row);
}

export function* parentOf(id: string | undefined): Asking<ObjectRow | undefined> {
  const parentId = id && parentIdOf(id);
  return parentId ? yield* ask('claimant', parentId) : undefined;
}

/** The parent, if its manifest goes on declaring the child, so that removing the child's object must leave it be. */
export function* parentDeclaring({ progress: { armId } }: ObjectRow): Asking<ObjectRow | undefined> {
  const parent = yield* parentOf(armId);
  const members =
    parent?.progress.armId && !parent.deleting
      ? inlineIds(parent.progress.armId, templateOf(parent.manifest).draft)
      : [];
  return members.some((member) => sameId(member, armId)) ? parent : undefined;
}

/** The time of the last deletion that Azure has reported of the id, or of what contains it. */
export function lastDeletionOf({ event, progress }: ObjectRow, id: string): number {
  // A creation that landed late is not touched by the earlier deletion of its group or parent.
  const deletions = Object.entries(event?.deleted ?? {}).filter(
    ([scope, at]) => at >= (event?.createdAt ?? 0) || isWithin(scope, progress.armId ?? ''),
  );
  return Math.max(-Infinity, ...deletions.flatMap(([scope, at]) => (isWithin(id, scope) ? at : [])));
}

export function wasDeletedSince(row: ObjectRow, id: string, since: number): boolean {
  return lastDeletionOf(row, id) > since;
}

/** Whether something suggests that the resource under the object's id is no longer the one that it knew. */
export function mayBeReplaced(row: ObjectRow): boolean {
  const life = lifeOf(row);
  if (!life) return false;
  return (
    life.is === 'lost' || life.recheckAt !== undefined || wasDeletedSince(row, row.progress.armId ?? '', life.since)
  );
}

/** The members that we made, and whose own deletion Azure has reported since. */
export function deletedMembers(row: ObjectRow): string[] {
  const made = Object.entries(lifeOf(row)?.members ?? {});
  return made.flatMap(([member, at]) => ((row.event?.deleted?.[member] ?? 0) > at ? member : []));
}

/** The members that are still the ones we created. A missing member is dropped only if the read cannot be stale. */
export function survivingMembers(row: ObjectRow, id: string, live: JsonObject, isCurrent: boolean): Life['members'] {
  const made = Object.entries(lifeOf(row)?.members ?? {});
  const present = new Set(made.length > 0 ? inlineIds(id, live) : []);
  // The caller has found the parent to be the same, so only a member's own deletion counts.
  const deleted = new Set(deletedMembers(row));
  return Object.fromEntries(made.filter(([member]) => (present.has(member) || !isCurrent) && !deleted.has(member)));
}

/** The members that we may delete: those we made, and under the policy `manage` all that we have declared. */
export function deletableMembers(row: ObjectRow): string[] {
  const { armId = '', applied } = row.progress;
  const made = Object.keys(lifeOf(row)?.members ?? {});
  return annotation(row.manifest, 'policy') === 'manage' ? [...made, ...inlineIds(armId, applied)] : made;
}

/** Members that the manifest has dropped, and that stay in Azure since we did not make them and their list is open. */
export function releasedMembers(row: ObjectRow, { id, wanted, template }: Located, live: JsonObject): string[] {
  const dropped = without(inlineIds(id, row.progress.applied), [...inlineIds(id, wanted), ...deletableMembers(row)]);
  const present = dropped.length > 0 ? memberIds(id, live) : [];
  const enforced = enforcedListsOf(template.armType, row.manifest);
  return dropped.filter(
    (member) => present.some((each) => sameId(each, member)) && !enforced.includes(listNameOf(member)),
  );
}

/**
 * Lower-case ids inside the resource that other objects manage or read, which the parent's writes must not touch. When
 * a child moves between an inline member and its own object, its applied fields move with it, so that those which the
 * new manifest lacks are cleared.
 */
export function* declaredChildren(draft: Draft, { id, wanted }: Located): Asking<string[]> {
  const { progress, row } = draft;
  const [before, now] = [inlineBodies(id, progress.applied), inlineBodies(id, wanted)];
  if (before.size + now.size + deletableMembers(row).length === 0 && !progress.handed) return [];
  const declared: string[] = [];
  for (const child of yield* rowsAt(without(yield* ask('claimingWithin', id), [row.key]))) {
    const childId = child.progress.armId?.toLowerCase();
    if (!childId || isReadOnly(child.manifest)) continue;
    if (child.deleting && now.has(childId)) takeOver(draft, child, childId);
    else declared.push(childId);
  }
  const dropped = without([...before.keys()], [...now.keys(), ...declared]);
  const objects = dropped.length > 0 ? yield* objectsWithin(row, id) : [];
  declared.push(...dropped.filter((member) => objects.some((other) => keeps(other, member, row))));
  const handed = declared.flatMap((child) => {
    const body = before.get(child) ?? progress.handed?.[child];
    return body && !now.has(child) ? [[child, body] as const] : [];
  });
  progress.handed = handed.length > 0 ? Object.fromEntries(handed) : undefined;
  return declared;
}

/**
 * Whether this object, even after its removal, requires the member to stay. Not if the parent has created the member
 * since.
 */
function keeps({ manifest, deleting, progress }: ObjectRow, member: string, parent: ObjectRow): boolean {
  const isCurrent = !deleting || deleting.at >= (lifeOf(parent)?.members[member] ?? 0);
  return sameId(progress.armId, member) && isCurrent && (isGuarded(manifest) || deleting?.detach === true);
}

function takeOver({ progress }: Draft, child: ObjectRow, id: string): void {
  const [{ ownership }, life] = [progress, lifeOf(child)];
  if (child.progress.applied) progress.applied = unionOf(progress.applied, asInline(id, child.progress.applied));
  if (!life || ownership.is === 'unknown') return;
  const { [id]: former, ...others } = ownership.members;
  const isOurs = life.origin === 'created' && !mayBeReplaced(child) && !isGuarded(child.manifest);
  progress.ownership = { ...ownership, members: isOurs ? { ...others, [id]: life.since } : others };
}
