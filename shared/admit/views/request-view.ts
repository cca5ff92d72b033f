import { isWithin } from '../../model/arm-id.ts';
import { groupBy, mapAll, memoized } from '../../model/collections.ts';
import type { Finding } from '../../model/finding.ts';
import { numberAt, textAt, type JsonObject } from '../../model/json.ts';
import { labelOf, parseKey, type ObjectKey } from '../../model/manifest.ts';
import type { Ports } from '../../model/ports.ts';
import { isoOf } from '../../model/time.ts';
import type { RequestResource, RequestStatus, RequestView } from '../../model/views.ts';
import {
  AT_ONCE,
  isGone,
  isId,
  isReady,
  pauseOver,
  readPauses,
  readRow,
  readSeries,
  snapshotOf,
  targetOf,
  type Item,
  type ObjectRow,
  type Pause,
  type RequestRow,
} from '../../state/index.ts';
import { concealedRow } from './concealed-row.ts';
import { namesIn, pendingStateOf, stateOf, type Shown } from './state.ts';

type Standing = 'done' | 'superseded' | 'moving' | 'stuck';

interface Reader {
  rowOf(key: ObjectKey): Promise<ObjectRow | undefined>;
  pauses(): Promise<Pause[]>;
}

/**
 * A request's status is computed from its objects, so steps keep no counter that could be wrong. `only` limits the view
 * to some of its namespaces.
 */
export async function requestView(
  ports: Ports,
  id: string,
  accepted: NonNullable<RequestRow['accepted']>,
  only?: readonly string[],
): Promise<RequestView> {
  const { attempt, number, namespaces, caller, createdAt, review } = accepted;
  const [all, warnings] = await Promise.all([
    readSeries(ports.store, id, attempt, 'items').then((chunks) => chunks.flat()),
    readSeries(ports.store, id, attempt, 'warnings').then((chunks) => chunks.flat()),
  ]);
  const isShown = ({ key }: Item): boolean => only?.includes(parseKey(key).namespace) ?? true;
  const items = all.filter(isShown);
  const store = snapshotOf(
    ports.store,
    items.map(({ key }) => key),
  );
  const pauses = memoized(() => readPauses(ports));
  const reader: Reader = { rowOf: memoized((key) => readRow(store, key)), pauses: () => pauses('') };
  const rows = await mapAll(items, async ({ key }) => {
    const row = await reader.rowOf(key);
    // Only a failure's message quotes Azure, so only a row that is backing off needs redacting.
    return row?.progress.backoff ? concealedRow(ports, row) : row;
  });

  const isStuck = stuckness(reader);
  const standings: Standing[] = [];
  for (const [at, item] of items.entries()) {
    standings.push(outcomeOf(item, rows[at], number) ?? ((await isStuck(item.key)) ? 'stuck' : 'moving'));
  }
  return {
    id,
    namespace: (only ?? namespaces)[0] ?? '',
    status: statusOf(standings),
    createdAt: isoOf(createdAt),
    caller,
    message: review?.message,
    source: review?.source,
    digest: review?.expect,
    warnings: only ? warningsOn(warnings, all, isShown) : warnings,
    resources: items.map((item, at) => resourceOf(item, rows[at], standings[at] ?? 'moving')),
  };
}

/** A warning does not name its namespace, so it is left out unless every object with its `Kind/name` is shown. */
function warningsOn(warnings: Finding[], all: readonly Item[], isShown: (item: Item) => boolean): Finding[] {
  const byLabel = groupBy(all, ({ key }) => labelOf(parseKey(key)));
  return warnings.filter(({ resource = '' }) => byLabel.get(resource)?.every(isShown));
}

function statusOf(standings: readonly Standing[]): RequestStatus {
  if (standings.includes('moving')) return 'Running';
  if (standings.includes('stuck')) return 'Failed';
  return standings.includes('superseded') ? 'Superseded' : 'Succeeded';
}

function isRemoval({ action }: Item): boolean {
  return action === 'deleted' || action === 'detached';
}

/** Once done, always done: what happens to an object later is no part of this request. */
function outcomeOf(item: Item, row: ObjectRow | undefined, number: number): Standing | undefined {
  if (!row) return isRemoval(item) ? 'done' : 'superseded';
  const { readyGenerations, readyRevision = 0 } = row.progress;
  if (readyGenerations.includes(item.generation) && readyRevision >= number) return 'done';
  if (isGone(row) && (isRemoval(item) || row.generation === item.generation)) return 'done';
  return row.generation > item.generation || isGone(row) ? 'superseded' : undefined;
}

function isRemoved(row: ObjectRow | undefined): boolean {
  return !row || row.deleting !== undefined;
}

/** Whether an object needs a person to act, or waits for an object that does. */
function stuckness({ rowOf, pauses }: Reader): (key: ObjectKey) => Promise<boolean> {
  const verdicts = new Map<ObjectKey, boolean>();
  const isStuck = async (key: ObjectKey): Promise<boolean> => {
    if (!verdicts.has(key)) {
      const row = await rowOf(key);
      // A provisional verdict, read only if the waits form a cycle. A cycle is stuck unless the row is leased or due at
      // once.
      verdicts.set(key, row !== undefined && !row.lease && row.due !== AT_ONCE);
      verdicts.set(key, row !== undefined && (await judge(row)));
    }
    return verdicts.get(key) === true;
  };
  const judge = async (row: ObjectRow): Promise<boolean> => {
    const { state, revision } = row.progress;
    if (revision !== row.revision) return false;
    if (state.phase === 'Stalled') return row.due !== AT_ONCE;
    if (state.phase === 'Paused') {
      const pause = pauseOver(await pauses(), row);
      return pause !== undefined && pause.until === undefined;
    }
    for (const key of (state.waitingFor ?? []).filter((name) => !isId(name))) {
      if (await isStuck(key)) return true;
      if (state.reason === 'WaitingForReplacement' && isRemoved(await rowOf(key))) return true;
      const holder = state.reason === 'InUse' ? await rowOf(key) : undefined;
      const isSettled = holder && isReady(holder) && !holder.progress.state.waitingFor?.length;
      if (isSettled && holder.progress.holds.some((held) => isWithin(held, targetOf(row)))) return true;
    }
    return false;
  };
  return isStuck;
}

function shownFor(item: Item, row: ObjectRow | undefined, standing: Standing): Shown {
  if (standing === 'superseded') {
    return {
      phase: row && !isGone(row) ? stateOf(row).phase : 'Waiting',
      reason: 'Superseded',
      message: 'A later request changed it first.',
    };
  }
  if (standing === 'done') {
    const { phase, reason, message } = row?.progress.state ?? {};
    if (reason && message && phase === (isRemoval(item) ? 'Gone' : 'Ready')) return { phase: 'Ready', reason, message };
    return {
      phase: 'Ready',
      reason: !isRemoval(item) ? 'Succeeded' : item.action === 'deleted' ? 'Deleted' : 'Detached',
      message: 'Done.',
    };
  }
  return row && row.progress.revision === row.revision ? stateOf(row) : pendingStateOf(row);
}

function resourceOf(item: Item, row: ObjectRow | undefined, standing: Standing): RequestResource {
  const ref = parseKey(item.key);
  const state = shownFor(item, row, standing);
  return {
    ...ref,
    armId: row?.progress.armId ?? item.armId,
    ...state,
    action: item.action,
    waitingFor: namesIn(ref.namespace, state.waitingFor),
    parent: item.parent && namesIn(ref.namespace, [item.parent])[0],
    addresses: isRemoval(item) ? undefined : addressesIn(row?.progress.azure),
  };
}

function addressesIn(status: JsonObject | undefined): Record<string, string> | undefined {
  const host = textAt(status, 'controlPlaneEndpoint', 'host');
  const found = Object.entries({
    ipAddress: textAt(status, 'ipAddress'),
    ipPrefix: textAt(status, 'ipPrefix'),
    fqdn: textAt(status, 'fqdn') ?? textAt(status, 'dnsSettings', 'fqdn'),
    controlPlaneEndpoint: host && `${host}:${numberAt(status, 'controlPlaneEndpoint', 'port')}`,
  }).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return found.length > 0 ? Object.fromEntries(found) : undefined;
}
