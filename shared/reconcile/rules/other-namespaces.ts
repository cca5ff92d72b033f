// When another namespace's object may block or delay a change to a resource. Using a resource needs its owner's
// consent, but reading does not, so a mere reader must never block.
import { useOf } from '../../catalog/reach.ts';
import { inScopes, isGrant, isWithin, mayUse, parseArmId, READ, textsIn, type Scopes } from '../../model/index.ts';
import { isReadOnly, type ObjectRow } from '../../state/object.ts';
import { isResource } from '../resolve.ts';
import { all, ask, type Asking } from './draft.ts';

/**
 * Whether the first object, which cites `id`, may block or delay what `row` does there: it is of the same namespace, or
 * its namespace (which has `scopes`) may manage the id, or it uses the id in a way that the owner has allowed.
 */
export function mayBlock({ manifest, progress }: ObjectRow, row: ObjectRow, id: string, scopes: Scopes): boolean {
  if (manifest.metadata.namespace === row.manifest.metadata.namespace || inScopes(id, scopes)) return true;
  const type = parseArmId(progress.armId ?? '')?.type ?? '';
  const use = useOf(type, id);
  if (isReadOnly(manifest) || use === READ) return false;
  // A use that is already in Azure still counts after the owner withdraws the permission.
  const isMade = textsIn([progress.applied ?? {}, progress.sent ?? {}]).some((text) => isWithin(text, id));
  return isMade || (!isGrant(type) && mayUse(id, use, scopes));
}

/**
 * Those of `others` that may block a change to `id`. Without `id`, each is judged on its own resource, and an object
 * that manages its resource always counts.
 */
export function* blockersAmong(others: readonly ObjectRow[], row: ObjectRow, id?: string): Asking<ObjectRow[]> {
  const says = yield* all(others, function* (other) {
    if (id === undefined && !isReadOnly(other.manifest)) return true;
    const scopes = yield* ask('scopesOf', other.manifest.metadata.namespace);
    return mayBlock(other, row, id ?? other.progress.armId ?? '', scopes);
  });
  return others.filter((_, at) => says[at]);
}

/** Whether `other` is of another namespace, and only watches the row's resource or comes after it by `depends-on`. */
export function* isBystander(other: ObjectRow, row: ObjectRow): Asking<boolean> {
  const id = row.progress.armId;
  if (id === undefined || other.manifest.metadata.namespace === row.manifest.metadata.namespace) return false;
  if (!isResource(other.manifest)) return true;
  const { armId = '', applied = {}, sent = {} } = other.progress;
  if (isWithin(armId, id)) return false;
  const type = parseArmId(armId)?.type ?? '';
  const isUse = (text: string): boolean => isWithin(text, id) && useOf(type, text) !== READ;
  if (textsIn([applied, sent]).some(isUse)) return false;
  // The other object may be about to write a reference that it has not sent yet.
  const { needs } = yield* ask('resolved', other);
  return !needs.some(({ path, target }) => path !== undefined && isUse(target));
}
