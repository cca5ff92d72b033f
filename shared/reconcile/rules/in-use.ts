// Undeclared members of an exclusive list that Azure would refuse to remove. A write that tried would stall their parent.
import { factsOf } from '../../catalog/facts.ts';
import { listNameOf } from '../../diff/index.ts';
import { armIdOf, HOUR_MS, listAt, listed, sameId, textAt, type JsonObject } from '../../model/index.ts';
import { briefChanges } from '../../state/history.ts';
import type { Draft, Rest } from './draft.ts';
import { watching } from './status.ts';

/** Those of `members` that `parent`, as Azure shows it, has in use. */
export function inUseAmong(members: readonly string[], parent: JsonObject): string[] {
  return members.filter((id) => {
    const items = listAt(parent, 'properties', listNameOf(id));
    const member = items.find((item) => sameId(textAt(item, 'name'), armIdOf(id).name));
    return factsOf(id).usersIn?.some((list) => listAt(member, 'properties', list).length > 0);
  });
}

/** Reports the members as drift. The parent gets no event when a member stops being used, so it polls. */
export function withMembersInUse(draft: Draft, rest: Rest, members: readonly string[]): Rest {
  if (members.length === 0 || rest.state?.reason !== 'Succeeded') return rest;
  const changes = members.map((id) => {
    const { name } = armIdOf(id);
    return { path: `properties.${listNameOf(id)}[${name}]`, from: { name } };
  });
  draft.progress.drift = briefChanges(changes);
  const message = `No manifest declares ${listed(members)}, which is in use. It is removed once it is free.`;
  const fix = 'Declare it to keep it, or move or delete what uses it.';
  const watched = watching(draft, { ...rest, state: { phase: 'Ready', reason: 'Drifted', message, fix } }, HOUR_MS, 4);
  return { ...watched, againInMs: rest.againInMs ?? watched.againInMs };
}
