import { mapAll, parseKey, unique, type BatchWrite, type Ports, type Stored, type Wakeup } from '../model/index.ts';
import { addResync, listResyncs } from './resyncs.ts';
import { isKnownFormat } from './rows.ts';
import { addressOf, entryFor, SCHEDULE, timeKey, type Entry } from './schedule.ts';

/** What the sweep needs of a row, be it an object's or a request's. */
interface Scheduled {
  format: number;
  due: number;
  lease?: { until: number };
  progress?: { state: { phase: string } };
}

interface Look {
  wakeup?: Wakeup;
  next?: BatchWrite;
  /** Set if the row is a Ready object: its namespace, which should then have a resync row. */
  readyIn?: string;
}

const PAGE = 250;
/** A backlog is worked off at a steady rate, rather than sent again whole each minute. */
const MOST_PER_SWEEP = 10_000;

/**
 * Sends a message for every overdue row that has no live lease. This recovers lost messages and killed steps, and
 * starts periodic checks.
 */
export async function sweep(ports: Ports): Promise<void> {
  const { store, queue, clock, telemetry } = ports;
  const before = timeKey(clock.now() + 1);
  const resyncs = await listResyncs(ports);
  if (resyncs.wakeups.length > 0) await queue.wake(resyncs.wakeups);
  const resynced = new Set(resyncs.namespaces);
  let [seen, sent] = [0, 0];
  while (seen < MOST_PER_SWEEP) {
    const entries = await store.list<Entry>(SCHEDULE.table, SCHEDULE.partition, { before, limit: PAGE });
    const looks = await mapAll(unique(entries.map(({ value }) => value.key)), (key) => look(ports, key));
    const wakeups = looks.flatMap(({ wakeup }) => wakeup ?? []);
    if (wakeups.length > 0) await queue.wake(wakeups);
    await moveOn(
      ports,
      entries,
      looks.flatMap(({ next }) => next ?? []),
    );
    const joining = unique(looks.flatMap(({ readyIn }) => readyIn ?? [])).filter((each) => !resynced.has(each));
    await mapAll(joining, (namespace) => addResync(ports, namespace));
    for (const namespace of joining) resynced.add(namespace);
    seen += entries.length;
    sent += wakeups.length;
    if (entries.length < PAGE) break;
  }
  telemetry.measure('plumbline.sweep.sent', sent);
  if (seen > 0) telemetry.log('info', 'sweep.done', { seen, sent });
}

async function look(ports: Ports, key: string): Promise<Look> {
  const row = (await ports.store.get<Scheduled>(addressOf(key)))?.value;
  if (!row) return {};
  const now = ports.clock.now();
  if (!isKnownFormat(row)) return { next: entryFor(ports, key, now + ports.timing.resyncMs) };
  const readyIn = row.progress?.state.phase === 'Ready' ? parseKey(key).namespace : undefined;
  if (!row.lease) return { wakeup: row.due <= now ? { key } : undefined, next: entryFor(ports, key, row.due), readyIn };
  return { wakeup: row.lease.until <= now ? { key } : undefined, next: entryFor(ports, key, now) };
}

/**
 * New entries are written before old ones are removed, so that a crash leaves a row with two entries and never with
 * none.
 */
async function moveOn({ store }: Ports, old: Stored<Entry>[], next: BatchWrite[]): Promise<void> {
  if (next.length > 0) await store.putAll(SCHEDULE.table, SCHEDULE.partition, next);
  await mapAll(old, ({ key, etag }) => store.remove({ ...SCHEDULE, key }, etag));
}
