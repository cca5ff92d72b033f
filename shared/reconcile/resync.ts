// The periodic check of one namespace. If a step would change nothing, given the resource's body in an ARM list, the
// object's own step is deferred for as long as each round finds the same. A list never decides a write: an object that
// differs, is in no list, or could not be listed gets a step, which reads the resource itself.
import { readListed } from '../arm/lists.ts';
import { templateOf } from '../mapping/template.ts';
import { actorOf, groupBy, mapAll, memoized, MINUTE_MS, type JsonObject, type Stored } from '../model/index.ts';
import * as state from '../state/index.ts';
import { isDeferred, isReady, type ObjectRow } from '../state/index.ts';
import type { Engine } from './engine.ts';
import { isAtRest } from './preview.ts';
import { isResource } from './resolve.ts';

/** Objects per invocation. Fewer in a round without lists, in case the page size is what killed the last attempt. */
const PAGE = { listed: 1000, unlisted: 250 };
const LIST_TIMEOUT_MS = MINUTE_MS;
/** A row that is due this soon may be about to recheck a change, so a stale list must not defer it. */
const SOON_MS = 2 * MINUTE_MS;

export async function resync(engine: Engine, namespace: string): Promise<void> {
  const { ports } = engine;
  const { store, clock, telemetry } = ports;
  const leased = await state.takeResync(ports, namespace);
  if (!leased) return;
  const { after, listsUntil } = leased.value.round;
  const mayList = clock.now() < listsUntil;
  const limit = mayList ? PAGE.listed : PAGE.unlisted;
  const page = await state.pageOfRows(store, namespace, { after, limit });
  const rows = page.flatMap(({ key, row, etag }) => (row ? [{ key, value: row, etag }] : []));
  const last = page.length < limit ? undefined : page.at(-1)?.key;
  if (rows.length === 0 && after === undefined && last === undefined) return state.removeResync(store, leased);

  const resting = mayList ? await restingAmong(engine, namespace, rows) : new Set<Stored<ObjectRow>>();
  const toEnqueue = rows.filter((stored) => isDeferred(stored.value) && !resting.has(stored)).map(({ value }) => value);
  await state.endDeferral(ports, toEnqueue);
  await state.defer(
    ports,
    [...resting].filter(({ value }) => !isDeferred(value)),
  );
  await state.releaseResync(ports, leased, last);
  const counts = { seen: rows.length, resting: resting.size, sent: toEnqueue.length };
  telemetry.log(mayList ? 'info' : 'warn', mayList ? 'resync.done' : 'resync.unlisted', { namespace, ...counts });
}

async function restingAmong(
  { ports, gateways }: Engine,
  namespace: string,
  rows: Stored<ObjectRow>[],
): Promise<Set<Stored<ObjectRow>>> {
  const { store, clock, namespaces } = ports;
  const atHand = new Map(rows.map(({ value }) => [value.key, value]));
  const rowOf = memoized(async (key) => atHand.get(key) ?? state.readRow(store, key));
  const directory = state.storedDirectory(store, rowOf);
  const resting = new Set<Stored<ObjectRow>>();
  const judge = async (stored: Stored<ObjectRow>, live?: JsonObject): Promise<void> => {
    if (await isAtRest(ports, directory, stored.value, live)) resting.add(stored);
  };

  const candidates = rows.filter(({ value }) => mayRest(value, clock.now()));
  const sought = candidates.flatMap((stored) => {
    const { manifest, progress } = stored.value;
    return progress.armId ? [{ stored, id: progress.armId, apiVersion: templateOf(manifest).apiVersion }] : [];
  });
  const deadline = clock.now() + LIST_TIMEOUT_MS;
  // What one identity lists says nothing of what another may read.
  const byCredential = groupBy(sought, ({ stored }) => actorOf(stored.value.manifest).credential);
  await mapAll(byCredential, ([credential, some]) =>
    readListed(
      {
        gateway: gateways.of({ namespace, credential }),
        scopes: namespaces.scopesOf(namespace),
        timeLeftMs: () => deadline - clock.now(),
        onFound: ({ stored }, live) => judge(stored, live),
      },
      some,
    ),
  );
  await mapAll(
    candidates.filter(({ value }) => !isResource(value.manifest)),
    (stored) => judge(stored),
  );
  return resting;
}

/**
 * Whether the object may be deferred. Not if it has other work for a step, or exports secrets, which only a step can
 * fetch and encrypt.
 */
function mayRest(row: ObjectRow, now: number): boolean {
  const { outbox, unlisted, outputs } = row.progress;
  const exportsSecrets = outputs?.entries.some((entry) => state.isSecret(state.holderOf(entry)));
  const isIdle = !row.lease && row.due > now + SOON_MS;
  return isReady(row) && isIdle && !outbox && !unlisted && !row.staleLinks && !exportsSecrets;
}
