// What goes with a Cluster or a MachinePool when it is deleted.
import { isMemberOf, memberKindsOf, objectsNamedBy } from '../../blueprints/index.ts';
import { goesWithParent } from '../../catalog/facts.ts';
import { templateOf } from '../../mapping/template.ts';
import { mapAll } from '../../model/collections.ts';
import { keyOf, labelOf, type ObjectKey } from '../../model/manifest.ts';
import { detaches, listLiveRows, willDelete, type ObjectRow } from '../../state/index.ts';
import type { Overlay } from './overlay.ts';

/** The objects that a Cluster or a MachinePool owns. As with an Azure owner, objects of another stack are left out. */
export async function ownedRows(overlay: Overlay, { manifest, stack }: ObjectRow): Promise<ObjectRow[]> {
  const named = await mapAll(objectsNamedBy(manifest), (ref) => overlay.stored.row(keyOf(ref)));
  const candidates = await mapAll(memberKindsOf(manifest), ({ group, kind }) =>
    listLiveRows(overlay.store, manifest.metadata.namespace, `${group}/${kind}/`),
  );
  const members = candidates.flat().filter((row) => isMemberOf(manifest, row.manifest));
  return [...named, ...members].flatMap((row) => (row && (row.stack ?? stack) === stack ? [row] : []));
}

/** The rows, with their parts and all that they own, recursively. Each row comes after its parts and what it owns. */
export async function withAllBelow(overlay: Overlay, rows: readonly ObjectRow[]): Promise<ObjectRow[]> {
  const below = await mapAll(rows, async (row) => {
    const parts = await mapAll(row.parts ?? [], (key) => overlay.stored.row(key));
    return [
      ...parts.filter((part) => part !== undefined),
      ...(await withAllBelow(overlay, await ownedRows(overlay, row))),
    ];
  });
  return [...below.flat(), ...rows];
}

/**
 * If a Cluster is deleted but its ManagedCluster stays in Azure, deleting the node pools needs consent: they still run
 * its workloads.
 */
export function guardPartsOfWhatStays(overlay: Overlay, named: ReadonlySet<ObjectKey>): void {
  for (const entry of overlay.entries.values()) {
    const { row, stored } = entry;
    if (!row.partOf || named.has(row.partOf) || stored?.deleting) continue;
    if (!willDelete(row) || !goesWithParent(row.progress.armId ?? '')) continue;
    const { owner } = templateOf(row.manifest);
    const ref = owner && 'ref' in owner ? owner.ref : undefined;
    const parent = ref && overlay.entries.get(keyOf(ref));
    if (ref && parent && detaches(parent.row)) entry.needsConsent = `its owner ${labelOf(ref)} stays in Azure`;
  }
}
