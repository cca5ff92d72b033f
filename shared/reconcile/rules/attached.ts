// Resources outside a resource that Azure deletes with it, such as a machine's disks.
import { factsOf } from '../../catalog/facts.ts';
import { templateOf } from '../../mapping/template.ts';
import { parseArmId, sameId, type JsonObject } from '../../model/index.ts';
import { isGone, willDelete, type ObjectRow } from '../../state/object.ts';
import { all, ask, type Asking } from './draft.ts';
import { objectsWithin } from './members.ts';

/**
 * The attached resources that an object declares and that Plumbline would not delete. An undeclared one follows its own
 * delete setting in Azure.
 */
export function* attachedToStay(row: ObjectRow, id: string, live: JsonObject): Asking<string[]> {
  const attached = (factsOf(id).takesAlong?.ids(live) ?? []).filter((each) => parseArmId(each));
  const staying = yield* all(attached, function* (each) {
    const keeper = (yield* objectsWithin(row, each.toLowerCase())).find(
      (other) =>
        sameId(other.progress.armId, each) &&
        (isGone(other) ? other.progress.state.reason === 'Detached' : !willDelete(other)),
    );
    const found = keeper && (yield* ask('read', each, templateOf(keeper.manifest).apiVersion));
    return found && found.state !== 'missing' ? [each] : [];
  });
  return staying.flat();
}
