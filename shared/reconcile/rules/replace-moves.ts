// Picks a replacement's next write from what Azure shows now, so a crash or a further edit needs no special handling.
import { hasFailed, provisioningStateOf } from '../../arm/answers.ts';
import { etagOf } from '../../catalog/facts.ts';
import type { ReplacementFacts } from '../../catalog/facts/replacement.ts';
import {
  asInline,
  compare,
  endpointOf,
  inlineBodies,
  listNameOf,
  type CompareInput,
  type Write,
} from '../../diff/index.ts';
import {
  armIdOf,
  digestOf,
  listAt,
  objectAt,
  sameId,
  textAt,
  valueAt,
  type Change,
  type JsonObject,
} from '../../model/index.ts';
import type { Replacement } from '../../state/replacement.ts';
import { childFieldOf } from './replace-consent.ts';

/** All that the next write depends on. */
export interface ReplacementContext {
  replacement: Replacement;
  facts: ReplacementFacts;
  /** The live bodies of the child and of our temporary sibling. */
  child: JsonObject | undefined;
  temporary: JsonObject | undefined;
  liveParent: JsonObject;
  /** The object's comparison, less the live body. It accepts the differences that are noted as Azure's own. */
  input: Omit<CompareInput, 'live'>;
  mayReplace(change: Change): boolean;
}

export interface Move {
  write: Write;
  /** The replacement's state once the write is sent. */
  replacement: Replacement;
  summary: string;
  /** Changes that Azure would not make in a new child either. They are noted, so that no other replacement starts. */
  notTaken?: Change[];
}

/** A live body as it can be sent back. */
export function writableBody(id: string, live: JsonObject): JsonObject {
  return compare({ id, wanted: {}, applied: {}, live, ignore: [] }).write.body ?? {};
}

function wantedOf({ replacement: { id }, input }: ReplacementContext): JsonObject {
  return (sameId(id, input.id) ? input.wanted : inlineBodies(input.id, input.wanted).get(id.toLowerCase())) ?? {};
}

/** Records the manifest's current values as those that the new child is asked to have. */
function withAsked(context: ReplacementContext): ReplacementContext {
  const fields = Object.entries(objectAt(wantedOf(context), 'properties') ?? {});
  const asked = Object.fromEntries(fields.map(([field, value]) => [field, digestOf(value ?? null)]));
  return { ...context, replacement: { ...context.replacement, asked } };
}

/** Whether the child that we made last was sent these very values, so that making it again would change nothing. */
function wereAsked(context: ReplacementContext, changes: readonly Change[]): boolean {
  const [before, now] = [context, withAsked(context)].map(({ replacement }) => replacement.asked);
  const fields = changes.map((change) => childFieldOf(context.input, change)?.field ?? '');
  return before !== undefined && fields.every((field) => before[field] === now?.[field]);
}

/**
 * `body` creates a child in place of `old`, `fixed` lists the changes that need a new child, and `inPlace` is `old`
 * with the other changes.
 */
export function successorOf(
  context: ReplacementContext,
  old: JsonObject,
): { body: JsonObject; fixed: Change[]; inPlace: JsonObject } {
  const { replacement, facts, input, liveParent } = context;
  const { id } = replacement;
  // A value that Azure did not take before triggers no replacement, but is sent again if a child is created anyway.
  const comparison = compare({ ...input, accept: undefined, live: sameId(id, input.id) ? old : asInline(id, old) });
  const wanted = wantedOf(context);
  const inPlace = comparison.writes.find((write) => sameId(write.id, id))?.body ?? writableBody(id, old);
  const properties = { ...objectAt(inPlace, 'properties') };
  const fixed: Change[] = [];
  for (const change of comparison.fixed) {
    const { childId, field = '' } = childFieldOf(input, change) ?? {};
    if (!sameId(childId, id)) continue;
    if (!input.accept?.(change)) fixed.push(change);
    if (facts.allowsChangeOf(field)) properties[field] = valueAt(wanted, 'properties', field);
  }
  return { body: facts.asNew({ merged: { properties }, wanted, old, liveParent }), fixed, inPlace };
}

function works(live: JsonObject): boolean {
  return !hasFailed(provisioningStateOf(live));
}

export function firstMove(context: ReplacementContext): Move {
  const { replacement, facts } = context;
  const { id, temporaryId, capacity, original } = replacement;
  const sized = facts.withCapacity(successorOf(context, original).body, capacity, true);
  const body = facts.marked(sized, armIdOf(id).name);
  return move(withAsked(context), 'covering', 'Creating', { method: 'PUT', id: temporaryId, body, isNew: true });
}

/** Undefined once there is nothing left to do. */
export function nextMove(context: ReplacementContext): Move | undefined {
  const { replacement, facts, child, temporary } = context;
  const { id, temporaryId, stage, capacity } = replacement;
  const isUntouched = stage === 'covering' || stage === 'withdrawing';
  const carried = Math.max(capacity, temporary && !isUntouched ? facts.capacityOf(temporary) : 0);
  if (!child) {
    const body = facts.withCapacity(successorOf(context, replacement.original).body, carried, false);
    return move(withAsked(context), 'remaking', 'Creating', { method: 'PUT', id, body, isNew: true });
  }
  if (!temporary) return undefined;

  const { fixed } = successorOf(context, child);
  const isFinal = (stage === 'remaking' || stage === 'clearing') && wereAsked(context, fixed);
  const isOutdated = fixed.length > 0 && fixed.every(context.mayReplace) && !isFinal;
  // Delete the original only once the temporary sibling shows the values that are wanted now.
  const unmet = isUntouched && (works(child) || !works(temporary)) ? successorOf(context, temporary).fixed : [];
  if (isOutdated && unmet.length === 0) {
    const most = Math.max(capacity, facts.capacityOf(child));
    const noted = { ...context, replacement: { ...replacement, capacity: most, original: writableBody(id, child) } };
    return (
      whileTooSmall(context, temporaryId, temporary, most) ??
      move(noted, 'removing', 'Deleting', { method: 'DELETE', id, etag: etagOf(child) })
    );
  }
  const write = { method: 'DELETE', id: temporaryId, etag: etagOf(temporary) } as const;
  const notTaken = isFinal ? fixed : unmet.length > 0 && wereAsked(context, unmet) ? changesNotTaken(fixed, unmet) : [];
  return (
    (isUntouched && !works(temporary) ? undefined : whileTooSmall(context, id, child, carried)) ?? {
      ...move(context, isUntouched ? 'withdrawing' : 'clearing', 'Deleting', write),
      notTaken,
    }
  );
}

/**
 * The changes that the temporary sibling did not take. If it only lost a value that the original has, all of them
 * count, since no replacement could make them safely.
 */
function changesNotTaken(fixed: Change[], unmet: readonly Change[]): Change[] {
  const own = fixed.filter(({ path }) => unmet.some((each) => each.path === path));
  return own.length > 0 ? own : fixed;
}

/** A write that repairs or scales up the child that is to take the load, unless it can take the load already. */
function whileTooSmall(context: ReplacementContext, id: string, live: JsonObject, capacity: number): Move | undefined {
  const { facts, replacement } = context;
  if (works(live) && facts.capacityOf(live) >= capacity) return undefined;
  // The failure may come from a value that the manifest has changed since, so a repair sends the current values.
  const { inPlace } = successorOf(context, live);
  const waitsForParent = endpointOf(id)?.followsParent(objectAt(inPlace, 'properties') ?? {}, context.liveParent);
  const body = facts.withCapacity(works(live) || waitsForParent ? writableBody(id, live) : inPlace, capacity, true);
  const verb = works(live) ? 'Growing' : 'Repairing';
  return move(context, replacement.stage, verb, { method: 'PUT', id, body, etag: etagOf(live) });
}

export function move(
  { replacement, facts }: Pick<ReplacementContext, 'replacement' | 'facts'>,
  stage: Replacement['stage'],
  verb: string,
  write: Omit<Write, 'paths'>,
): Move {
  const [name, own] = [armIdOf(write.id).name, armIdOf(replacement.id).name];
  const summary = sameId(write.id, replacement.id)
    ? `${verb} the ${facts.noun} ${name}, while ${armIdOf(replacement.temporaryId).name} carries its load.`
    : `${verb} the temporary ${facts.noun} ${name}, for the replacement of ${own}.`;
  const paths = [`${listNameOf(write.id)}[${name}]`];
  return { write: { ...write, paths }, replacement: { ...replacement, stage }, summary };
}

/** This move and those that follow if each ends well, and the child as they leave it. */
export function predictWrites(start: ReplacementContext, first: Move): { writes: Write[]; child: JsonObject } {
  const writes: Write[] = [];
  let context = start;
  // No real replacement takes more writes. The limit stops a plan from looping on a value that it does not know yet.
  for (let next: Move | undefined = first; next && writes.length < 8; next = nextMove(context)) {
    const { write, replacement } = next;
    writes.push(write);
    context = { ...context, replacement, [sameId(write.id, replacement.id) ? 'child' : 'temporary']: write.body };
  }
  return { writes, child: context.child ?? {} };
}

/** The parent's body with other settings for one child, or without that child. */
export function withChild(parent: JsonObject, id: string, child: JsonObject | undefined): JsonObject {
  const list = listNameOf(id);
  const others = listAt(parent, 'properties', list).filter((item) => !sameId(textAt(item, 'name'), armIdOf(id).name));
  const items = [...others, ...listAt(child && asInline(id, child), 'properties', list)];
  return { ...parent, properties: { ...objectAt(parent, 'properties'), [list]: items } };
}
