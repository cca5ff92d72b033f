import { sameId } from '../model/arm-id.ts';
import { withoutCredentials } from '../model/credentials.ts';
import { Refusal } from '../model/finding.ts';
import { DEFAULT_NAMESPACE, parseKey, type ObjectKey } from '../model/manifest.ts';
import type { Ports } from '../model/ports.ts';
import type { Caller } from '../model/service.ts';
import { isoOf } from '../model/time.ts';
import type { PauseScope, PauseView } from '../model/views.ts';
import {
  ALWAYS,
  covers,
  describePause,
  enqueue,
  isGone,
  isReady,
  listNamespaces,
  pageOfRows,
  readRow,
  updatePauses,
  type ObjectRow,
  type Pause,
} from '../state/index.ts';
import { keyNamed, notFound } from './kind-names.ts';
import { recordIn } from './record.ts';

type Reach = Pick<Pause, 'namespace' | 'key' | 'armId'>;

const MOST_PAUSES = 500;
const PAGE = 1000;

async function reachOf({ store }: Ports, { namespace, object }: PauseScope): Promise<Reach & { found: boolean }> {
  if (!object) return { namespace, found: true };
  const name = { namespace: namespace ?? DEFAULT_NAMESPACE, ...object };
  const key = keyNamed(name);
  // A pause can outlive its object and still covers the ARM id, so take the id from a tombstone too.
  const row = await readRow(store, key);
  return { namespace: name.namespace, key, armId: row?.progress.armId, found: row !== undefined && !isGone(row) };
}

/** Also matches by ARM id, so that a pause is still found after its object is renamed. */
function isSame(a: Reach, b: Reach): boolean {
  return a.namespace === b.namespace && (a.key === b.key || sameId(a.armId, b.armId));
}

export async function pause(
  ports: Ports,
  scope: PauseScope,
  caller: Caller,
  { forMs, reason }: { forMs?: number; reason?: string } = {},
): Promise<PauseView> {
  const { found, ...reach } = await reachOf(ports, scope);
  if (!found && reach.key) throw notFound(parseKey(reach.key));
  const since = ports.clock.now();
  const added: Pause = {
    ...reach,
    caller: caller.name,
    since,
    until: forMs && since + forMs,
    reason: reason && withoutCredentials(reason).slice(0, 500),
  };
  await updatePauses(ports, (pauses) => {
    const others = pauses.filter((other) => !isSame(other, reach));
    if (others.length < MOST_PAUSES) return [...others, added];
    throw Refusal.of(409, {
      code: 'TooManyPauses',
      message: `${MOST_PAUSES} pauses are in force.`,
      fix: 'Pause an owner or the namespace instead.',
    });
  });
  if (reach.key)
    await recordIn(ports, reach.key, { event: 'Paused', message: describePause(added), caller: caller.name });
  ports.telemetry.log('info', 'pause.set', {
    namespace: reach.namespace,
    key: reach.key,
    caller: caller.name,
    reason: added.reason,
  });
  // Objects that are already paused must reconcile, to schedule themselves for when this pause ends.
  if (added.until !== undefined) await wake(ports, added, mayBePaused);
  return pauseView(added);
}

/** Safe to repeat: it wakes what was held even if the pause has already been lifted. */
export async function resume(ports: Ports, scope: PauseScope, caller: Caller): Promise<void> {
  const { found, ...reach } = await reachOf(ports, scope);
  let lifted = false;
  await updatePauses(ports, (before) => {
    const pauses = before.filter((other) => !isSame(other, reach));
    lifted = pauses.length < before.length;
    return lifted ? pauses : undefined;
  });
  if (!found && !lifted && reach.key) throw notFound(parseKey(reach.key));
  if (lifted && reach.key)
    await recordIn(ports, reach.key, { event: 'Resumed', message: 'Resumed.', caller: caller.name });
  ports.telemetry.log('info', 'pause.lifted', { namespace: reach.namespace, key: reach.key, caller: caller.name });
  // Reconcile Ready objects too: people change things by hand during a pause, and not every change sends an event.
  await wake(ports, { ...reach, caller: caller.name, since: 0 }, (row) => mayBePaused(row) || (lifted && isReady(row)));
}

/** A leased row counts too: its step may have read the pause and not yet stored the `Paused` phase. */
function mayBePaused({ lease, progress }: ObjectRow): boolean {
  return lease !== undefined || progress.state.phase === 'Paused';
}

/** A page at a time, since a pause can cover more rows than an instance has memory for. */
async function wake(ports: Ports, reach: Pause, needsLook: (row: ObjectRow) => boolean): Promise<void> {
  const namespaces = reach.namespace === undefined ? await listNamespaces(ports.store) : [reach.namespace];
  const others: ObjectKey[] = [];
  for (const namespace of namespaces) {
    let after: string | undefined;
    do {
      const page = await pageOfRows(ports.store, namespace, { after, limit: PAGE });
      const rows = page.flatMap(({ row }) => row ?? []);
      const woken = rows.filter((row) => covers(reach, row) && needsLook(row));
      await enqueue(
        ports,
        woken.filter(mayBePaused).map(({ key }) => key),
        ALWAYS,
      );
      others.push(...woken.filter((row) => !mayBePaused(row)).map(({ key }) => key));
      after = page[PAGE - 1]?.key;
    } while (after !== undefined);
  }
  // Ready objects go last, so that if this call is cut short, the paused objects have already been enqueued.
  for (let at = 0; at < others.length; at += PAGE) await enqueue(ports, others.slice(at, at + PAGE), ALWAYS);
}

export function pauseView({ namespace, key, caller, since, until, reason }: Pause): PauseView {
  const ref = key === undefined ? undefined : parseKey(key);
  const object = ref && { kind: ref.kind, name: ref.name };
  return {
    namespace,
    object,
    caller,
    since: isoOf(since),
    until: until === undefined ? undefined : isoOf(until),
    reason,
  };
}
