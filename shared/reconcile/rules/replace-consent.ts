// Which changes to fixed fields are made by replacing a child, and what to tell the user about the others.
import type { ReplacementFacts } from '../../catalog/facts/replacement.ts';
import { endpointOf, inlineIds, listNameOf } from '../../diff/index.ts';
import { annotation, ANNOTATIONS, armIdOf, sameId, type Change, type JsonObject } from '../../model/index.ts';
import { detaches, lifeOf, type ObjectRow } from '../../state/object.ts';
import { deletableMembers, wasDeletedSince } from './members.ts';

/** The resource that an object declares. */
export interface Declaring {
  id: string;
  wanted: JsonObject;
}

/** A field of the resource itself, or of one of its inline members. */
export interface ChildField {
  childId: string;
  field: string;
  facts: ReplacementFacts;
}

/** Undefined unless the change is in a child of a kind that can be replaced. */
export function childFieldOf({ id, wanted }: Declaring, { path }: Change): ChildField | undefined {
  for (const childId of [id, ...inlineIds(id, wanted)]) {
    const facts = endpointOf(childId)?.replacement;
    if (!facts) continue;
    const { name } = armIdOf(childId);
    const start = childId === id ? 'properties.' : `properties.${listNameOf(childId)}[${name}].`;
    if (!path.toLowerCase().startsWith(start.toLowerCase())) continue;
    const [field = ''] = path.slice(start.length).split(/[.[]/);
    return { childId: childId === id ? id : `${id}/${endpointOf(childId)?.segment}/${name}`, field, facts };
  }
  return undefined;
}

export function isMadeByReplacing(row: ObjectRow, subject: Declaring, change: Change): boolean {
  return stepsToReplace(row, subject, change)?.length === 0;
}

/** The way to make this change, if a replacement could make it and the manifest does not allow one yet. */
export function replacementAdvice(row: ObjectRow, subject: Declaring, change: Change): string | undefined {
  const steps = stepsToReplace(row, subject, change);
  const noun = childFieldOf(subject, change)?.facts.noun;
  return steps?.length
    ? `Restore the old value. Or, to have the ${noun} replaced without losing capacity, ${steps.join(', and ')}.`
    : undefined;
}

/**
 * What the user must still do to allow a replacement. It deletes the child, so whatever forbids a deletion forbids it
 * too.
 */
function stepsToReplace(row: ObjectRow, subject: Declaring, change: Change): string[] | undefined {
  const child = childFieldOf(subject, change);
  if (!child?.facts.allowsChangeOf(child.field)) return undefined;
  const { manifest } = row;
  const isProtected = sameId(child.childId, subject.id) && annotation(manifest, 'protect') === 'true';
  return [
    annotation(manifest, 'onFixedChange') !== 'replace' && `set the annotation ${ANNOTATIONS.onFixedChange}: replace`,
    !isOursToDelete(row, subject.id, child.childId) &&
      `set ${ANNOTATIONS.policy}: manage, since it is adopted or is to stay in Azure`,
    isProtected && `remove ${ANNOTATIONS.protect}`,
  ].filter((step) => typeof step === 'string');
}

export function isOursToDelete(row: ObjectRow, id: string, childId: string): boolean {
  if (annotation(row.manifest, 'policy') === 'manage') return true;
  const [life, member] = [lifeOf(row), childId.toLowerCase()];
  if (!life) return false;
  return sameId(id, childId)
    ? !detaches(row) && !wasDeletedSince(row, id, life.since)
    : deletableMembers(row).includes(member) && !wasDeletedSince(row, member, life.members[member] ?? 0);
}
