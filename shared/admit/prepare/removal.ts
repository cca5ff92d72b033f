import { templateOf } from '../../mapping/template.ts';
import { isWithin } from '../../model/arm-id.ts';
import { groupBy, mapAll, unique } from '../../model/collections.ts';
import { annotation, ANNOTATIONS, documentOf, keyOf, labelOf, parseKey, type ObjectKey } from '../../model/manifest.ts';
import { isResource } from '../../reconcile/index.ts';
import { detaches, isReadOnly, lifeOf, stackTerm, targetOf, willDelete, type ObjectRow } from '../../state/index.ts';
import { annotationPath } from './annotations.ts';
import { UNNUMBERED, type Admission } from './declare.ts';
import { checkIgnoredGuards } from './ignored-guards.ts';
import { liftLocksFirst } from './locks.ts';
import { guardPartsOfWhatStays, ownedRows } from './owned.ts';
import { leaveStack, sharersOf } from './sharing.ts';

/** Marks a stored object for removal. A later delete never overrides an earlier detach. */
export function remove({ overlay, ports }: Admission, stored: ObjectRow, detach: boolean): ObjectRow {
  const deleting = {
    ...stored.deleting,
    at: stored.deleting?.at ?? ports.clock.now(),
    detach: detach || stored.deleting?.detach === true,
  };
  const generation = stored.generation + (stored.deleting ? 0 : 1);
  const row: ObjectRow = {
    ...stored,
    deleting,
    generation,
    revision: UNNUMBERED,
    successors: undefined,
    replacedMembers: undefined,
  };
  overlay.entries.set(row.key, { row, stored, action: detaches(row) ? 'detached' : 'deleted' });
  if (annotation(row.manifest, 'protect') === 'true' && !deleting.detach) {
    overlay.report({ row }, annotationPath(ANNOTATIONS.protect), {
      code: 'Protected',
      message: `${labelOf(parseKey(row.key))} is protected from deletion.`,
      fix: `Apply it without ${ANNOTATIONS.protect} first, or use delete --detach to leave it in Azure.`,
    });
  }
  // A row stored before misplaced guards were refused may still have one. Its author relies on it, so refuse the
  // deletion.
  for (const { path, message } of deleting.detach || !willDelete(row)
    ? []
    : checkIgnoredGuards(documentOf(row.manifest))) {
    overlay.report({ row }, ['metadata', 'name'], {
      code: 'Protected',
      message: `${labelOf(parseKey(row.key))} has what looks like a guard at ${path}. ${message}`,
      fix: 'Apply it with the guard in its place, or without it, first. Or use delete --detach to leave it in Azure.',
    });
  }
  return row;
}

/** Removes the stack's objects that the request lacks, with their parts. */
export async function prune(admission: Admission, namespaces: readonly string[]): Promise<void> {
  const { overlay, options } = admission;
  const term = stackTerm(options.stack ?? '');
  const members = (await mapAll(namespaces, (namespace) => overlay.index.rows(namespace, term))).flat();
  const untouched = ({ key }: ObjectRow): boolean => !overlay.entries.has(key) && !overlay.vacated.has(key);
  const dropped = members.filter(untouched);
  const parts = await mapAll(dropped, (row) => partsOf(admission, row));
  const kept = new Set(members.filter((row) => !untouched(row)).map(namespaceOf));
  const resources = overlay.declared.filter(({ row, flawed }) => isResource(row.manifest) && !flawed);
  const stillRead = new Set(resources.filter(({ row }) => isReadOnly(row.manifest)).map(({ row }) => targetOf(row)));
  const unplaced = groupBy(
    resources.filter(({ row }) => row.progress.armId === undefined),
    ({ row }) => nameInAzure(row),
  );
  for (const row of [...dropped, ...parts.flat().filter(untouched)]) {
    if (leaveStack(admission, row, options.stack)) continue;
    const leaving = remove(admission, row, stillRead.has(targetOf(row)));
    if (!row.partOf && !row.deleting && !kept.has(namespaceOf(row)))
      needConsent(
        admission,
        row,
        `the request keeps nothing of stack ${options.stack}, as if it came from the wrong folder`,
      );
    const [twin] = (unplaced.size > 0 && lifeOf(row) && !detaches(leaving) && unplaced.get(nameInAzure(row))) || [];
    if (!twin) continue;
    overlay.report(twin, ['spec', 'owner'], {
      code: 'PrunedButReferenced',
      message: `Its owner is not declared, so it cannot be told from ${labelOf(parseKey(row.key))}, which this request would delete.`,
      fix: 'Correct or declare the owner. If they are different resources, delete the old one by name.',
    });
  }
}

function namespaceOf({ manifest }: ObjectRow): string {
  return manifest.metadata.namespace;
}

function needConsent({ overlay }: Admission, { key }: ObjectRow, why: string): void {
  const entry = overlay.entries.get(key);
  if (entry) entry.needsConsent = why;
}

function nameInAzure({ manifest }: ObjectRow): string {
  const { armType, azureName } = templateOf(manifest);
  return `${armType}/${azureName}`.toLowerCase();
}

/** Removes objects with what they own, as deleting an owner does in Kubernetes. */
export async function removeWithChildren(
  admission: Admission,
  roots: readonly ObjectRow[],
  detach: boolean,
): Promise<void> {
  const { overlay } = admission;
  const named = new Set(roots.map(({ key }) => key));
  for (const root of roots) {
    if (root.partOf && !named.has(root.partOf) && !detach && !root.deleting) {
      const whole = labelOf(parseKey(root.partOf));
      const message = `${labelOf(parseKey(root.key))} is made by ${whole}, and goes when that no longer needs it.`;
      overlay.report({ row: root }, ['metadata', 'name'], {
        code: 'PartOfBlueprint',
        message,
        fix: `Change or delete ${whole} instead.`,
      });
    }
  }
  for (let wave = roots.map((row) => remove(admission, row, detach)); wave.length > 0;) {
    const families = await mapAll(wave, async (owner) => ({ owner, children: await childrenOf(admission, owner) }));
    wave = [];
    for (const { owner, children } of families) {
      for (const child of children.filter(({ key }) => !overlay.entries.has(key))) {
        const row = remove(admission, child, detach);
        wave.push(row);
        // Removing an owner that stays in Azure does not imply deleting its children, so that needs consent.
        if (isResource(owner.manifest) && detaches(owner) && willDelete(row) && !child.deleting)
          needConsent(
            admission,
            row,
            `the request names only its owner ${labelOf(parseKey(owner.key))}, which stays in Azure`,
          );
      }
    }
  }
  guardPartsOfWhatStays(overlay, named);
  liftLocksFirst(overlay);
}

async function rowsAt({ overlay }: Admission, keys: readonly ObjectKey[]): Promise<ObjectRow[]> {
  return (await mapAll(unique(keys), (key) => overlay.stored.row(key))).filter((row) => row !== undefined);
}

async function partsOf(admission: Admission, { key, parts = [], formerParts = [] }: ObjectRow): Promise<ObjectRow[]> {
  return (await rowsAt(admission, [...parts, ...formerParts])).filter(({ partOf }) => partOf === key);
}

async function childrenOf(admission: Admission, parent: ObjectRow): Promise<ObjectRow[]> {
  const { overlay } = admission;
  if (parent.parts) return partsOf(admission, parent);
  // Objects that users declared inside a blueprint's part are not deleted with it. They block its deletion until they
  // are removed.
  if (parent.partOf) return [];
  if (!isResource(parent.manifest)) return ownedRows(overlay, parent);

  const { armId } = parent.progress;
  // An object that lies inside the parent's id, without naming the parent as its owner, is removed only if this parent
  // will really delete that id.
  const manages = armId !== undefined && (await overlay.stored.claimant(armId))?.key === parent.key;
  const takesAlong =
    manages && !detaches(parent) && (await sharersOf(overlay, parent)).length === 0 ? armId : undefined;
  const isOwned = (row: ObjectRow): boolean => {
    const { owner } = templateOf(row.manifest);
    if (owner && 'ref' in owner) return keyOf(owner.ref) === parent.key;
    return takesAlong !== undefined && isWithin(row.progress.armId ?? '', takesAlong) && !isReadOnly(row.manifest);
  };
  const candidates = await rowsAt(admission, [
    ...(await overlay.stored.citing(targetOf(parent))),
    ...(armId === undefined ? [] : await overlay.stored.claimingWithin(armId)),
  ]);
  return candidates.filter((row) => {
    const near = row.manifest.metadata.namespace === parent.manifest.metadata.namespace;
    const inOtherStack = row.stack !== undefined && row.stack !== parent.stack;
    return near && !inOtherStack && !row.partOf && isResource(row.manifest) && isOwned(row);
  });
}
