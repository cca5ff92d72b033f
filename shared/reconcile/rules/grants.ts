// Grants: resources with no state beyond their fields, such as role assignments. Azure cannot change a grant, so it is
// replaced. Azure also refuses a duplicate, so an equal grant under another name satisfies the manifest.
import { conflict } from '../../catalog/conflicts.ts';
import { etagOf, factsOf } from '../../catalog/facts.ts';
import { compare, type Write } from '../../diff/index.ts';
import {
  annotation,
  HOUR_MS,
  isObject,
  listAt,
  mapStrings,
  parseArmId,
  sameId,
  textAt,
  unique,
} from '../../model/index.ts';
import { UNKNOWN, type Change, type JsonObject } from '../../model/index.ts';
import { lifeOf, willDelete, type ObjectRow } from '../../state/object.ts';
import type { Located } from '../resolve.ts';
import { whileWriteIsUnsafe, whileWriteMustWait } from './change.ts';
import { linkTo, whileUnmet } from './dependencies.ts';
import { WHOLE } from './differences.ts';
import { ask, gates, when, type Action, type Asking, type Draft, type Rule } from './draft.ts';
import { confirming, lagMs, lateWriteMs } from './ownership.ts';
import { send } from './send.ts';
import * as settle from './settle.ts';
import { namesFor, pathsOf, ready, stalled, waiting, watching } from './status.ts';
import { polled } from './turns.ts';

export const HELD_ELSEWHERE = 'HeldUnderAnotherName';

/** Replacing deletes, so it is only for what is ours to delete. */
export function isReplaceable(row: ObjectRow): boolean {
  const { manifest, progress } = row;
  const isOurs = lifeOf(row)?.origin === 'created' || annotation(manifest, 'policy') === 'manage';
  return factsOf(progress.armId ?? '').grant !== undefined && isOurs && annotation(manifest, 'protect') !== 'true';
}

function fixedIn({ id, wanted, template }: Pick<Located, 'id' | 'wanted' | 'template'>, live: JsonObject): Change[] {
  // A value that a plan does not know yet comes from a resource that is to be made, and so will be a new one.
  const known = mapStrings(wanted, (text) => (text === UNKNOWN ? 'new' : text));
  return compare({ id, wanted: known, live, ignore: template.ignore }).fixed;
}

/** For a grant that differs in a fixed field. */
export function* whenGrantDiffers(draft: Draft, located: Located, live: JsonObject, changes: Change[]): Rule {
  if (!factsOf(located.id).grant) return undefined;
  const fixed = fixedIn(located, live);
  if (fixed.length === 0) return undefined;
  if (isReplaceable(draft.row)) return yield* replace(draft, located, live, changes);
  if (!located.complete) return undefined;
  const differing = changes.filter(({ path }) => fixed.some((change) => change.path === path));
  const rest = settle.unchangeable(draft, differing);
  const fix = 'To have it deleted and made anew, give it the reconcile policy manage, and no plumbline.dev/protect.';
  return { ...rest, state: rest.state && { ...rest.state, fix } };
}

/** Deletes the grant. The next reconcile finds it missing, and creates it from the current manifest. */
function* replace(draft: Draft, located: Located, live: JsonObject, changes: Change[]): Asking<Action> {
  const { id, wanted, needs } = located;
  const write: Write = { method: 'DELETE', id, etag: etagOf(live), paths: [WHOLE] };
  const wait = yield* gates(
    whileWriteIsUnsafe(draft, write, `be replaced, to change ${pathsOf(changes)}.`),
    whileUnmet(draft, needs),
    // A stale read could show the old grant, and a DELETE based on it would remove the new one.
    when(() =>
      confirming(
        'It was written a moment ago. Looking again before replacing it.',
        Math.max(lagMs(draft), lateWriteMs(draft)),
      ),
    ),
    whileWriteMustWait(draft, located),
  );
  if (wait) return wait;
  const creation: Write = { method: 'PUT', id, body: wanted, paths: [WHOLE], isNew: true };
  return send(draft, {
    write,
    changes,
    purpose: 'delete',
    forecast: { writes: [write, creation], changes, resent: [] },
    // Clear the digest, so that the creation does not count as a drift repair, which `drift: report` would forbid.
    intent: { appliedDigest: '' },
  });
}

/** For a missing grant, looks for an equal one under another name. That one is only read, never changed or deleted. */
export function* whenHeldElsewhere(draft: Draft, located: Located): Rule {
  const { id, wanted, template, complete } = located;
  const found = factsOf(id).grant && complete ? yield* sameGrant(located) : undefined;
  if (!found) return undefined;
  const other = textAt(found, 'id') ?? '';
  const claimant = yield* ask('claimant', other);
  if (claimant && (yield* givesUp(claimant, found, draft.row))) {
    const message = `Waiting for ${namesFor(draft.row, [claimant.key])} to give up the same grant.`;
    return yield* gates(when(() => polled(draft, waiting([claimant.key], 'WaitingForRoom', message))));
  }
  // The edge wakes this object when the other grant is deleted.
  draft.progress.heldBy = other;
  draft.cited = unique(draft.cited ?? [], [other.toLowerCase()]);
  const linking = yield* gates(when(() => linkTo(draft, [other.toLowerCase()])));
  if (linking) return linking;

  const terms = factsOf(id).grant?.terms ?? [];
  const isTerm = ({ path }: Change): boolean => terms.some((term) => sameId(path, `properties.${term}`));
  // With the other grant as `applied`, a term that only that grant has also counts as a difference.
  const differing = compare({ id, wanted, applied: found, live: found, ignore: template.ignore }).changes.filter(
    isTerm,
  );
  if (differing.length === 0) {
    const message = `${other} grants the same, and is left as it is. If it goes, this one is made.`;
    return yield* settle.publishing(draft, located, found, () => ready(message, HELD_ELSEWHERE));
  }
  const message = `${other} grants the same but differs in ${pathsOf(differing)}, and Azure allows only one of the two.`;
  const fix = 'Delete that one, or adopt it by giving its name as azureName.';
  return settle.rest(draft, watching(draft, stalled('HeldOnOtherTerms', message, fix), HOUR_MS, 4));
}

/**
 * Whether the claimant is about to replace its grant. A claimant that depends on `waiter` does not count, or the two
 * would deadlock.
 */
function* givesUp(claimant: ObjectRow, live: JsonObject, waiter: ObjectRow): Asking<boolean> {
  if (claimant.deleting || !isReplaceable(claimant)) return false;
  const { wanted, template, needs } = yield* ask('resolved', claimant);
  const id = claimant.progress.armId ?? '';
  return !needs.some(({ name }) => name === waiter.key) && fixedIn({ id, wanted, template }, live).length > 0;
}

/**
 * Finds an equal grant under another name. If the list cannot be read, we create ours and let Azure refuse a duplicate.
 */
function* sameGrant({ id, wanted, template: { apiVersion } }: Located): Asking<JsonObject | undefined> {
  const isSame = (body: JsonObject): boolean => {
    const other = textAt(body, 'id') ?? '';
    return parseArmId(other) !== undefined && !sameId(other, id) && conflict({ id, body: wanted }, { id: other, body });
  };
  const list = yield* ask('read', id.slice(0, id.lastIndexOf('/')), apiVersion);
  for (const listed of list.state === 'found' ? listAt(list.body, 'value').filter(isObject).filter(isSame) : []) {
    const other = textAt(listed, 'id') ?? '';
    if (willDelete(yield* ask('claimant', other))) continue;
    // Lists keep what was deleted for a while.
    const read = yield* ask('read', other, apiVersion);
    if (read.state === 'found' && isSame(read.body)) return read.body;
  }
  return undefined;
}
