// Which objects need a person, and what waits for each. Pure.
import { commandFor } from '../../blueprints/commands.ts';
import { parseKey, type ObjectKey } from '../../model/manifest.ts';
import { TROUBLE_TYPES, type Trouble, type TroubleType } from '../../model/overview.ts';
import { isoOf, MINUTE_MS } from '../../model/time.ts';
import { isId } from '../../state/index.ts';
import type { Outline } from './outline.ts';
import { isHidden, withoutHidden, type MayRead } from './readable.ts';

const MOST_BLOCKED_NAMED = 5;
/**
 * The state of an object in an unreadable namespace must not leak, so a wait for one counts as trouble only after this
 * long.
 */
const PATIENCE_MS = 15 * MINUTE_MS;

const FIXES: Record<TroubleType, string> = {
  Stalled: 'Correct what the message names, in the manifest or in Azure.',
  StuckDeletion: 'Correct what the message names. The deletion then goes on by itself.',
  Blocked: 'Ask someone who may read every namespace to run plumbline status.',
  Drifted: "Put Azure's value in the manifest, undo the change in Azure, or set plumbline.dev/drift to repair.",
};

export interface Estate {
  /** The objects of the listed namespaces, and of readable ones that their waits lead into. */
  objects: ReadonlyMap<ObjectKey, Outline>;
  listed: ReadonlySet<string>;
  mayRead: MayRead;
  now: number;
}

/** `namespaces` are the listed ones that the trouble is in or reaches. */
export interface Found {
  trouble: Trouble;
  namespaces: Set<string>;
}

export function isDrifted({ row, state }: Outline): boolean {
  return state.reason === 'Drifted' || (state.phase === 'Stalled' && Boolean(row.progress.drift?.length));
}

export function awaitedBy({ state }: Outline): ObjectKey[] {
  return (state.waitingFor ?? []).filter((name) => !isId(name));
}

/** Most urgent first. */
export function troublesIn(estate: Estate): Found[] {
  const { objects, listed } = estate;
  const types = new Map<ObjectKey, TroubleType>();
  const waiters = new Map<ObjectKey, ObjectKey[]>();
  for (const [key, outline] of objects) {
    const type = typeOf(outline, estate);
    if (type) types.set(key, type);
    for (const awaited of awaitedBy(outline)) {
      if (!waiters.has(awaited)) waiters.set(awaited, []);
      waiters.get(awaited)?.push(key);
    }
  }

  const found = [...objects].flatMap(([key, outline]): Found[] => {
    const type = types.get(key);
    if (!type) return [];
    // A Set visits what is added while it is walked. Drift holds nothing up: the object is Ready.
    const reached = new Set([key]);
    if (type !== 'Drifted')
      for (const each of reached) for (const waiter of waiters.get(each) ?? []) reached.add(waiter);
    const shown = [...reached].filter((each) => listed.has(parseKey(each).namespace));
    const blocked = shown.filter((each) => each !== key);
    const namespaces = new Set(shown.map((each) => parseKey(each).namespace));
    return shown.length > 0 ? [{ trouble: troubleOf(outline, type, blocked, estate.mayRead), namespaces }] : [];
  });
  return found.sort(({ trouble: a }, { trouble: b }) => {
    const byType = TROUBLE_TYPES.indexOf(a.type) - TROUBLE_TYPES.indexOf(b.type);
    return byType || b.blocks - a.blocks || a.since.localeCompare(b.since) || a.name.localeCompare(b.name);
  });
}

function typeOf(outline: Outline, { objects, mayRead, now }: Estate): TroubleType | undefined {
  const { row, state } = outline;
  if (state.phase === 'Stalled') return row.deleting ? 'StuckDeletion' : 'Stalled';
  const awaited = awaitedBy(outline);
  const waitsForHidden = awaited.some((key) => isHidden(key, mayRead));
  const isOverdue = waitsForHidden && now - row.progress.since >= PATIENCE_MS;
  // Only a settled holder blocks a deletion for good. One that is still being applied may be about to release its hold.
  if (state.reason === 'InUse' && (isOverdue || awaited.some((key) => objects.get(key)?.isSettled)))
    return 'StuckDeletion';
  if (isOverdue) return row.deleting ? 'StuckDeletion' : 'Blocked';
  return isDrifted(outline) ? 'Drifted' : undefined;
}

function troubleOf(outline: Outline, type: TroubleType, blocked: ObjectKey[], mayRead: MayRead): Trouble {
  const { row, state, isRefused } = outline;
  const ref = parseKey(row.key);
  const { reason, message, fix } = withoutHidden(state, mayRead);
  return {
    ...ref,
    type,
    reason,
    message,
    fix: fix ?? FIXES[awaitedBy(outline).some((key) => isHidden(key, mayRead)) ? 'Blocked' : type],
    // Once the cause of Azure's refusal is fixed, only the back-off delays the retry, and `reconcile` cuts that short.
    command: commandFor(state.phase === 'Stalled' && isRefused ? 'reconcile' : 'describe', row.key),
    since: isoOf(row.progress.since),
    blocks: blocked.length,
    blocked: blocked.slice(0, MOST_BLOCKED_NAMED).map(parseKey),
    drift: isDrifted(outline) ? row.progress.drift : undefined,
  };
}
