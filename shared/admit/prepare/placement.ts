import { idOf, templateOf, type Template } from '../../mapping/template.ts';
import { hasType, parseArmId, RESOURCE_GROUP_TYPE, sameId } from '../../model/arm-id.ts';
import { canonical } from '../../model/json.ts';
import { ANNOTATIONS, keyOf, labelOf, parseKey, type ObjectKey } from '../../model/manifest.ts';
import { inScopes } from '../../model/scopes.ts';
import { isResource } from '../../reconcile/index.ts';
import { isReadOnly, originOf, type ObjectRow } from '../../state/index.ts';
import type { Admission } from './declare.ts';
import type { Entry } from './overlay.ts';
import { mayShare } from './sharing.ts';

export const ANY_SUBSCRIPTION = '00000000-0000-0000-0000-000000000000';

/**
 * Whether a stored object that the request lacks counts as dropped, so that a new object with the same ARM id is a
 * rename of it.
 */
export type IsDropped = (row: ObjectRow) => boolean;

/** Works out the ARM id of each entry, and who manages it. */
export async function place(admission: Admission, entries: readonly Entry[], isDropped: IsDropped): Promise<void> {
  const resources = entries.filter(({ row }) => isResource(row.manifest));
  const unplaced = new Set(resources);
  const idAt = async (key: ObjectKey): Promise<string | undefined> => {
    const entry = admission.overlay.entries.get(key);
    if (entry && unplaced.delete(entry)) await locate(admission, entry, idAt);
    return (await admission.overlay.row(key))?.progress.armId;
  };
  for (const { row } of resources) await idAt(row.key);
  // Where objects share a group, the current claim holder claims first, so that it keeps the claim.
  const isManaging = ({ row }: Entry): number => Number(row.progress.claimed ?? false);
  for (const entry of resources.toSorted((a, b) => isManaging(b) - isManaging(a)))
    await claim(admission, entry, isDropped);
}

/** A flawed manifest may not even say what type it is. */
export function templateIfAny({ row, flawed }: Entry): Template | undefined {
  try {
    return templateOf(row.manifest);
  } catch (error) {
    if (!flawed) throw error;
    return undefined;
  }
}

/**
 * A best guess at the id of an object whose owner has no id yet, so that it can still be checked and shown. It assumes
 * that a group's Azure name is its object's name.
 */
export function likelyIdOf(template: Template, subscription = ANY_SUBSCRIPTION): string {
  const { owner, armType } = template;
  const root = `/subscriptions/${subscription}`;
  if (armType === RESOURCE_GROUP_TYPE) return idOf(template, root);
  const group = owner && 'ref' in owner && owner.ref.kind === 'ResourceGroup' ? owner.ref.name : 'unknown';
  const [provider, ...types] = armType.split('/');
  const parents = types.slice(0, -1).map((type) => `/${type}/unknown`);
  return idOf(
    template,
    `${root}/resourceGroups/${group}${parents.length > 0 ? `/providers/${provider}${parents.join('')}` : ''}`,
  );
}

async function locate(
  { overlay }: Admission,
  entry: Entry,
  idAt: (key: ObjectKey) => Promise<string | undefined>,
): Promise<void> {
  const { row, stored, flawed } = entry;
  const template = templateIfAny(entry);
  if (!template) return;
  const { owner, ownerType } = template;
  if (!owner && !row.subscription && !flawed) {
    overlay.report(entry, ['metadata', 'name'], {
      code: 'NoSubscription',
      message: 'Nothing says which subscription this belongs in.',
      fix: `Add the annotation ${ANNOTATIONS.subscription}, or give the namespace or the app a subscription.`,
    });
  }
  const ownerId = !owner
    ? row.subscription && `/subscriptions/${row.subscription}`
    : 'ref' in owner
      ? await idAt(keyOf(owner.ref))
      : owner.armId;
  const likely = ownerId ? parseArmId(idOf(template, ownerId))?.id : undefined;
  // A name that comes from a ConfigMap is read by the step.
  const id = template.nameInput ? undefined : likely;
  if (ownerId && !flawed && (!likely || (owner && ownerType && !hasType(ownerId, ownerType)))) {
    overlay.report(entry, ['spec', 'owner'], {
      code: 'WrongOwnerType',
      message: `A ${template.armType} named ${template.azureName} cannot be inside ${ownerId}.`,
      fix: ownerType ? `Give an owner of type ${ownerType}.` : 'Correct the owner or the name.',
    });
  }

  if (!stored || !originOf(stored)) row.progress.armId = sameId(id, row.progress.armId) ? row.progress.armId : id;
  else if (!flawed) refuseRelocation(overlay, entry, templateOf(stored.manifest), template, id);
}

function refuseRelocation(
  overlay: Admission['overlay'],
  entry: Entry,
  before: Template,
  now: Template,
  id: string | undefined,
): void {
  const { armId } = entry.row.progress;
  const renamed = !now.nameInput && !sameId(before.azureName, now.azureName);
  if (id === undefined ? !renamed && canonical(before.owner) === canonical(now.owner) : sameId(id, armId)) return;
  const [path, what] = whatMoved(before, now);
  overlay.report(entry, path, {
    code: 'FixedFieldChanged',
    message: `Changing its ${what} would turn ${armId} into ${id ?? 'another resource'}, and Azure cannot move or rename it.`,
    fix: 'Restore the old value. For a new resource, declare an object under another name, and delete this one.',
  });
}

function whatMoved(before: Template, now: Template): [path: string[], words: string] {
  if (!sameId(before.armType, now.armType)) return [['spec', 'type'], `type from ${before.armType} to ${now.armType}`];
  if (!sameId(before.azureName, now.azureName))
    return [['spec', 'azureName'], `azureName from ${before.azureName} to ${now.azureName}`];
  return now.owner
    ? [['spec', 'owner'], 'owner']
    : [['metadata', 'annotations', ANNOTATIONS.subscription], 'subscription'];
}

async function claim({ overlay, options, ports }: Admission, entry: Entry, isDropped: IsDropped): Promise<void> {
  const { row } = entry;
  const id = row.progress.armId;
  if (id === undefined || isReadOnly(row.manifest)) return;
  // `checkScopes` refuses this object. Report no conflict, since the caller must not learn who manages the id.
  if (!inScopes(id, ports.namespaces.scopesOf(row.manifest.metadata.namespace))) return;
  const rival = await overlay.claimant(id);
  if (rival && rival.key !== row.key) {
    const inRequest = overlay.entries.get(rival.key)?.document !== undefined;
    const isSameNamespace = parseKey(rival.key).namespace === row.manifest.metadata.namespace;
    const movable =
      isSameNamespace &&
      !inRequest &&
      !entry.stored &&
      !rival.deleting &&
      !rival.otherStacks &&
      (isDropped(rival) || (options.takeOver && !rival.partOf));
    const sharesAlready = entry.stored?.progress.sharedOrigin !== undefined;
    if (!movable && (mayShare(row, rival) || sharesAlready)) return;
    if (!movable) return refuseRival(overlay, entry, rival, inRequest);
    overlay.vacated.add(rival.key);
    Object.assign(entry, { stored: rival, action: 'moved' });
    Object.assign(row, {
      generation: Math.max(row.generation, rival.generation),
      progress: { ...rival.progress },
      stack: row.partOf ? undefined : (row.stack ?? rival.stack),
    });
  }
  overlay.claim(id, row.key);
}

function refuseRival(overlay: Admission['overlay'], entry: Entry, rival: ObjectRow, inRequest: boolean): void {
  const ref = parseKey(rival.key);
  const where = ref.namespace === entry.row.manifest.metadata.namespace ? '' : ` in namespace ${ref.namespace}`;
  const renaming =
    inRequest || where
      ? ''
      : ' To rename the object, apply it in the same stack without the old name, or pass takeOver.';
  overlay.report(entry, entry.row.manifest.spec?.azureName ? ['spec', 'azureName'] : ['metadata', 'name'], {
    code: inRequest ? 'DuplicateArmId' : 'AlreadyManaged',
    message: `${labelOf(ref)}${where} ${rival.deleting ? 'is still deleting' : 'also manages'} ${entry.row.progress.armId}.`,
    fix: rival.deleting
      ? 'Wait until it has gone.'
      : `Keep one of the two, or give one the reconcile policy skip.${renaming}`,
  });
}
