// Which children are the temporary siblings of replacements, and so ours though no manifest declares them.
import { endpointOf, inlineBodies } from '../../diff/index.ts';
import { armIdOf, sameId, type JsonObject } from '../../model/index.ts';
import { willDelete, type ObjectRow } from '../../state/object.ts';
import type { Replacement } from '../../state/replacement.ts';
import { ask, type Asking } from './draft.ts';
import { objectsWithin } from './members.ts';

/** Whether the sibling has our tag, and no object has declared it since. */
export function* isOurTemporary({ id, temporaryId }: Replacement, live: JsonObject | undefined): Asking<boolean> {
  const mark = live && endpointOf(id)?.replacement?.markOf(live);
  return sameId(mark, armIdOf(id).name) && !(yield* ask('claimant', temporaryId));
}

/** Lower-case ids of the temporary siblings that may be deleted with this parent. */
export function* temporariesGoingWith(parent: ObjectRow, id: string, live: JsonObject): Asking<string[]> {
  const members = inlineBodies(id, live);
  if (![...members.keys()].some((member) => endpointOf(member)?.replacement)) return [];
  const going: string[] = [];
  for (const { progress } of [parent, ...(yield* objectsWithin(parent, id)).filter(willDelete)]) {
    const member = progress.replacement?.temporaryId.toLowerCase() ?? '';
    if (progress.replacement && (yield* isOurTemporary(progress.replacement, members.get(member)))) going.push(member);
  }
  return going;
}
