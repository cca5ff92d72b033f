// Some resources cannot be created without a child: AKS demands a System pool. Where that child is an object of its
// own, the creation carries it inline, and its object takes it over as it would any member that its parent has dropped.
import { outOfReach } from '../../catalog/reach.ts';
import { asInline, inlineIds, isEssentialChild, lacksEssentialChild, unionOf } from '../../diff/index.ts';
import { isWithin, MINUTE_MS, inScopes, sameActor, sameId, without, type ObjectKey } from '../../model/index.ts';
import { isId, isReadOnly, type ObjectRow } from '../../state/object.ts';
import { isResource, unmet, type Located, type Need } from '../resolve.ts';
import { link } from './dependencies.ts';
import { all, ask, gates, rowsAt, when, type Action, type Asking, type Draft, type Rule } from './draft.ts';
import { parentIdOf } from './members.ts';
import { namesOf, stalled, waiting, watching } from './status.ts';
import { whilePaused } from './turns.ts';

interface Child {
  row: ObjectRow;
  located: Located;
}

/** Adds the children that the resource cannot be created without to its body, and their dependencies to its own. */
export function* withEssentialChildren(draft: Draft, parent: Located): Asking<Located | Action> {
  if (!lacksEssentialChild(parent.id, parent.wanted)) return parent;
  const keys = without(yield* ask('claimingWithin', parent.id), [draft.row.key]);
  const children = yield* essentialAmong(draft, parent, yield* rowsAt(keys));
  if (children.length === 0) return (yield* gates(whileChildrenAreStored(draft, parent.id, keys))) ?? parent;

  let { wanted, needs } = parent;
  for (const child of children) {
    const { id, wanted: body, needs: own } = child.located;
    const outer = own.filter(({ target }) => !isWithin(target, parent.id));
    const circular = yield* waitingOn(draft.row.key, unmet(outer));
    // A cycle through mere ordering, such as `depends-on`, is ignored here. That order still applies to the child's own
    // writes.
    const cited = circular.filter(({ path }) => path !== undefined);
    const held =
      (cited.length > 0 ? inCycle(draft, child, cited) : undefined) ??
      outOfScope(draft, child) ??
      asAnotherIdentity(draft, child) ??
      (yield* gates(whileChildIsPaused(draft, child)));
    if (held) return held;
    wanted = unionOf(wanted, asInline(id, body));
    needs = [...needs, ...outer.filter((need) => !circular.includes(need))];
  }
  return (yield* gates(when(() => link(draft, needs)))) ?? { ...parent, wanted, needs };
}

export function addedChildren({ id, wanted }: Located, whole: Located): string[] {
  return whole.wanted === wanted ? [] : without(inlineIds(id, whole.wanted), inlineIds(id, wanted));
}

function* essentialAmong({ row: own }: Draft, parent: Located, rows: readonly ObjectRow[]): Asking<Child[]> {
  const inline = inlineIds(parent.id, parent.wanted);
  const candidates = rows.filter(
    ({ manifest, deleting }) =>
      manifest.metadata.namespace === own.manifest.metadata.namespace &&
      isResource(manifest) &&
      !isReadOnly(manifest) &&
      !deleting,
  );
  const found = yield* all(candidates, function* (row): Asking<Child[]> {
    const { id, ...resolved } = yield* ask('resolved', row);
    if (id === undefined || !sameId(parentIdOf(id), parent.id) || inline.includes(id.toLowerCase())) return [];
    return isEssentialChild(id, resolved.wanted) ? [{ row, located: { ...resolved, id } }] : [];
  });
  return found.flat();
}

/** A request writes its claims first and its objects in order, so the parent's step can come before the child's row. */
function* whileChildrenAreStored(draft: Draft, id: string, claiming: readonly ObjectKey[]): Rule {
  const stored = (yield* ask('everWithin', id)).map(({ key }) => key);
  const pending = without(claiming, stored);
  const wait = waiting(pending, 'WaitingForDependency', `Waiting for ${namesOf(pending)} to be stored.`);
  return pending.length > 0 ? watching(draft, wait, MINUTE_MS) : undefined;
}

/** The needs that cannot be met before `parent` is Ready. */
function* waitingOn(parent: ObjectKey, needs: readonly Need[]): Asking<Need[]> {
  const verdicts = yield* all(needs, function* ({ name }) {
    const reached = new Set([name]);
    for (const key of reached) {
      const row = isId(key) || key === parent ? undefined : yield* ask('row', key);
      const onward = row && isResource(row.manifest) ? unmet((yield* ask('resolved', row)).needs) : [];
      for (const need of onward) reached.add(need.name);
    }
    return reached.has(parent);
  });
  return needs.filter((_, at) => verdicts[at]);
}

function inCycle(draft: Draft, { row }: Child, needs: readonly Need[]): Action {
  const [child, cited] = [namesOf([row.key]), namesOf(needs.map(({ name }) => name))];
  const message = `It cannot be created without ${child}, which cites ${cited}, which waits for it.`;
  return watching(draft, stalled('Cycle', message, `Remove what makes ${cited} come after it.`), 5 * MINUTE_MS);
}

function outOfScope(draft: Draft, { row, located }: Child): Action | undefined {
  const { scopes } = draft;
  const isInReach = outOfReach(row.manifest, located, scopes).length === 0;
  if (isInReach && located.producers.every((id) => inScopes(id, scopes))) return undefined;
  const message = `It cannot be created without ${namesOf([row.key])}, which cites an id outside the namespace's scopes.`;
  const rest = stalled('ScopeDenied', message, 'Correct the id, or have the scope added to the namespace.');
  return watching(draft, rest, 5 * MINUTE_MS);
}

function asAnotherIdentity(draft: Draft, { row }: Child): Action | undefined {
  if (sameActor(row.manifest, draft.row.manifest)) return undefined;
  const message = `It must be created in one write with ${namesOf([row.key])}, which names another identity.`;
  return watching(draft, stalled('MixedIdentities', message, 'Give both the same credential-from.'), 5 * MINUTE_MS);
}

/** Resuming the child enqueues only the child, so the parent polls. */
function* whileChildIsPaused(draft: Draft, { row }: Child): Rule {
  const paused = yield* whilePaused({ ...draft, row }, `It would be created with ${namesOf([row.key])}.`);
  return paused?.type === 'rest' ? watching(draft, paused, MINUTE_MS) : undefined;
}
