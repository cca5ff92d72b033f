import { groupBy, mapAll, unique } from '../../model/collections.ts';
import { Refusal } from '../../model/finding.ts';
import { labelOf, parseKey, type ObjectKey } from '../../model/manifest.ts';
import { MAX_KEY_LENGTH, type Ports } from '../../model/ports.ts';
import type { ObjectName, Service } from '../../model/service.ts';
import type { HistoryEntry, ObjectView } from '../../model/views.ts';
import {
  Index,
  isGone,
  listOutputs,
  pageOfRows,
  readLiveRow,
  readPauses,
  readRow,
  snapshotOf,
  stackTerm,
  type Output,
} from '../../state/index.ts';
import { keyNamed, kindNamed, notFound } from '../kind-names.ts';
import { concealedRow } from './concealed-row.ts';
import { departed } from './departure.ts';
import { objectView, outputsView } from './object-view.ts';

const PAGE = 500;
const LARGEST_PAGE = 1000;

/** Tombstones are passed over, so a page can be short, and still have a `next`. */
export async function listObjects(
  ports: Ports,
  namespace: string,
  query: Parameters<Service['list']>[1] = {},
): ReturnType<Service['list']> {
  const { store, clock } = ports;
  const kind = query.kind === undefined ? undefined : kindNamed(query.kind);
  const prefix = kind && `${kind.group}/${kind.kind}/`;
  const limit = Math.min(query.limit ?? PAGE, LARGEST_PAGE);
  const range = { prefix, after: query.next && readCursor(query.next), limit: limit + 1 };
  const [page, pauses] = await Promise.all([
    query.stack === undefined
      ? pageOfRows(store, namespace, range)
      : new Index(store).page(namespace, stackTerm(query.stack), range),
    readPauses(ports),
  ]);
  const rows = page.slice(0, limit).flatMap(({ row }) => row ?? []);
  const reading = {
    ...ports,
    store: snapshotOf(
      store,
      rows.map(({ key }) => key),
    ),
  };
  const items = await mapAll(rows, async (row) =>
    objectView(await concealedRow(ports, row), pauses, await outputsTo(reading, row.key), clock.now()),
  );
  const last = page.length > limit ? page[limit - 1] : undefined;
  if (last) return { items, next: Buffer.from(last.key).toString('base64url') };

  const outputs = query.stack === undefined && !kind?.group ? await listOutputs(store, namespace) : [];
  const exported = [...groupBy(outputs, ({ holder }) => holder)].filter(([key]) =>
    key.startsWith(`${namespace}/${prefix ?? ''}`),
  );
  const undeclared = await mapAll(exported, async ([key, values]) =>
    (await readLiveRow(store, key)) ? [] : [outputsView(key, values, clock.now())],
  );
  return { items: [...items, ...undeclared.flat()] };
}

function readCursor(cursor: string): string {
  const key = Buffer.from(cursor, 'base64url').toString();
  if (key.length <= MAX_KEY_LENGTH && /^[\w./-]+$/.test(key)) return key;
  throw Refusal.of(400, {
    code: 'InvalidCursor',
    message: '"next" is not from an earlier page.',
    fix: 'Pass it as it was given.',
  });
}

export function outputsTo({ store }: Ports, key: ObjectKey): Promise<Output[]> {
  const { namespace, group } = parseKey(key);
  return group === '' ? listOutputs(store, namespace, key) : Promise.resolve([]);
}

export async function getObject(ports: Ports, object: ObjectName): Promise<ObjectView> {
  const key = keyNamed(object);
  const [row, pauses, outputs] = await Promise.all([
    readRow(ports.store, key),
    readPauses(ports),
    outputsTo(ports, key),
  ]);
  if (row && !isGone(row)) return objectView(await concealedRow(ports, row), pauses, outputs, ports.clock.now());
  if (outputs.length > 0) return outputsView(key, outputs, ports.clock.now());
  throw row ? departed(row) : notFound(object);
}

/** Reads of a Secret that nobody declared are recorded with the objects that export it. */
export async function historyOf(ports: Ports, object: ObjectName): Promise<HistoryEntry[]> {
  const key = keyNamed(object);
  const row = await readRow(ports.store, key);
  const outputs = row && !isGone(row) ? [] : await outputsTo(ports, key);
  if (outputs.length === 0) {
    if (!row) throw notFound(object);
    return (await concealedRow(ports, row)).history;
  }
  const producers = await mapAll(unique(outputs.map(({ producer }) => producer)), (each) => readRow(ports.store, each));
  return producers
    .flatMap((producer) => producer?.history ?? [])
    .filter(({ message }) => message === secretReadMessage(key))
    .sort((a, b) => a.at.localeCompare(b.at));
}

export function secretReadMessage(key: ObjectKey): string {
  return `The secrets of ${labelOf(parseKey(key))} were read.`;
}
