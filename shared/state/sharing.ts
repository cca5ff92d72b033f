// Several objects may declare one resource group. The claim says which of them manages it, and each of the others has
// an edge to `declarationsOf(id)`, so that one range finds them all.
import { hasType, RESOURCE_GROUP_TYPE, sameId } from '../model/arm-id.ts';
import { isGuarded, isReadOnly, type ObjectRow, type Target } from './object.ts';

export function isShareable(id: string | undefined): id is string {
  return id !== undefined && hasType(id, RESOURCE_GROUP_TYPE);
}

/** A made-up id inside the group, used only as the target of those edges. */
export function declarationsOf(id: string): Target {
  return `${id.toLowerCase()}/providers/plumbline.dev/declarations/all`;
}

/** Whether the object still wants the resource to exist. */
export function keepsResource({ manifest, deleting, progress }: ObjectRow, id: string): boolean {
  return !deleting && !isReadOnly(manifest) && sameId(progress.armId, id);
}

/**
 * The object whose manifest decides for a shared group: the one with the highest precedence that is not being deleted,
 * or else the last to be deleted. Of two that are deleted at the same moment, one that leaves the group in Azure wins.
 */
export function leaderOf(declarers: readonly ObjectRow[], manager: string | undefined): ObjectRow | undefined {
  const rank = ({ key, manifest, deleting, precedence = 0 }: ObjectRow): number[] => [
    Number(!deleting),
    deleting?.at ?? precedence,
    Number(deleting !== undefined && (deleting.detach || isGuarded(manifest))),
    Number(key === manager),
  ];
  const byRank = (a: ObjectRow, b: ObjectRow): number => {
    const own = rank(a);
    const apart = rank(b).map((value, at) => value - (own[at] ?? 0));
    return apart.find((each) => each !== 0) ?? (a.key < b.key ? -1 : 1);
  };
  return declarers.filter(({ manifest }) => !isReadOnly(manifest)).sort(byRank)[0];
}

/** Every stack that declares the object. Only a resource group can be in more than one. */
export function stacksOf({ stack, otherStacks = [] }: Pick<ObjectRow, 'stack' | 'otherStacks'>): string[] {
  return stack === undefined ? [] : [stack, ...otherStacks];
}
