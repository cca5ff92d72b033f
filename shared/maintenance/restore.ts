/*
 * A restore writes the objects, makes their links, and checks their ownership, all behind the fence. One write then
 * opens the whole table, with everything paused. Its record says how far it has come, so any call can be repeated.
 * These functions take the store as it is, without the fence.
 */
import { listed, mapAll, unique } from '../model/collections.ts';
import { Refusal } from '../model/finding.ts';
import type { BackupPart, RestoreProgress } from '../model/maintenance.ts';
import type { Ports, Store, Stored } from '../model/ports.ts';
import type { Caller } from '../model/service.ts';
import { isoOf } from '../model/time.ts';
import { recordAddress, type Marked } from './fence.ts';
import { checkOwnership } from './ownership.ts';
import { unpackPart, wrongKey, type Content } from './parts.ts';
import {
  insertObjects,
  INSTALLATION,
  installationAt,
  linkRestored,
  listRows,
  newlyUnreadable,
  needsFirstStep,
  requireKnownFormat,
  writeInstallation,
} from '../state/index.ts';
import type { Marker, ObjectRow, SavedInstallation } from '../state/index.ts';
import { ARM_BATCH, START, walk, type PageLimits, type Position } from './walk.ts';

const PASSES = ['links', 'ownership', 'wake', 'done'] as const;

interface RestoreRecord {
  format: number;
  takenAt: number;
  startedAt: number;
  /** The index of the next part. Below zero once all are written. */
  wanted: number;
  pass: (typeof PASSES)[number];
  position: Position;
  /** The fence reads this. */
  open: boolean;
}

/** `run` is the mark on its rows: the backup's id, and an id of its own, since one backup can be restored twice. */
interface Restore {
  run: string;
  record?: Stored<RestoreRecord>;
}

export async function checkPart(ports: Ports, part: BackupPart): Promise<void> {
  await admitPart(ports, part);
}

export async function restorePart(ports: Ports, part: BackupPart, caller: Caller): Promise<RestoreProgress> {
  const { store, clock, telemetry } = ports;
  const { content, restore: begun } = await admitPart(ports, part);
  const { objects, installation } = content;
  const { run, record } = begun ?? (await takeTable(ports, part.backup, installation));
  const mark: Marker = (value) => ({ ...value, restoredBy: run });

  if (record) {
    if (part.index !== record.value.wanted) return progressOf(record.value);
    await insertObjects(store, objects, mark);
    return advance(store, run, record.etag, { ...record.value, wanted: part.index - 1 });
  }
  if (!installation) throw outOfOrder();
  await writeInstallation(ports, installation, caller.name, mark);
  await insertObjects(store, objects, mark);
  telemetry.log('info', 'restore.begun', { backup: part.backup, caller: caller.name });
  const times = { takenAt: installation.takenAt, startedAt: clock.now() };
  const first = { format: 1, ...times, wanted: part.index - 1, pass: PASSES[0], position: START, open: false };
  return advance(store, run, null, first);
}

export async function finishRestore(
  ports: Ports,
  limits: PageLimits,
  backup: string,
  adoptUnreadable: boolean,
): Promise<RestoreProgress> {
  const { run, record } = (await restoreOf(ports.store, backup)) ?? {};
  if (!run || !record) throw outOfOrder();
  const { pass, position, wanted, takenAt, startedAt } = record.value;
  if (wanted >= 0 || pass === 'done') return progressOf(record.value);

  const visit = {
    links: linkRestored,
    ownership: async (reading: Ports, rows: ObjectRow[]): Promise<void> => {
      await mapAll(rows, (row) => checkOwnership({ ports: reading, takenAt, startedAt, adoptUnreadable }, row));
    },
    wake: ({ queue }: Ports, rows: ObjectRow[]) => queue.wake(rows.filter(needsFirstStep).map(({ key }) => ({ key }))),
  }[pass];
  const batch = pass === 'ownership' ? Math.min(ARM_BATCH, limits.batch) : limits.batch;
  const { next, retryAfterMs } = await walk(ports, position, { ...limits, batch }, visit);

  const following = next ? pass : (PASSES[PASSES.indexOf(pass) + 1] ?? 'done');
  const open = following === 'wake' || following === 'done';
  const value = { ...record.value, pass: following, position: next ?? START, open };
  if (following === 'done') ports.telemetry.log('info', 'restore.done', { backup });
  return { ...(await advance(ports.store, run, record.etag, value)), retryAfterMs };
}

/** Everything that can refuse a part. `restore` is the unfinished restore of the same backup, if there is one. */
async function admitPart({ store, cipher }: Ports, part: BackupPart): Promise<{ content: Content; restore?: Restore }> {
  const content = unpackPart(cipher, part);
  const { objects, installation } = content;
  if (installation?.pauses) requireKnownFormat(installation.pauses);
  const locked = objects.flatMap((object) => newlyUnreadable(cipher, object));
  if (locked.length > 0) throw wrongKey(listed(unique(locked)));

  const restore = await unfinishedRestore(store);
  if (restore?.run.startsWith(`${part.backup}|`)) return { content, restore };
  if (restore) {
    throw Refusal.of(409, {
      code: 'OtherRestoreUnfinished',
      message: 'The table holds part of another backup, whose restore was not finished.',
      fix: "Restore that file again, or delete Plumbline's five tables and start afresh.",
    });
  }
  const rows = await mapAll(installation?.namespaces ?? [], (namespace) => listRows(store, namespace, 1));
  if (rows.flat().length > 0) throw tableInUse();
  return { content };
}

/** Undefined when no request has ever been accepted. Refuses a table that is in use. */
async function unfinishedRestore(store: Store): Promise<Restore | undefined> {
  const installation = await store.get<Marked>(INSTALLATION);
  if (!installation) return undefined;
  const run = installation.value.restoredBy;
  const record = run === undefined ? undefined : await store.get<RestoreRecord>(recordAddress(run));
  if (run === undefined || record?.value.pass === 'done') throw tableInUse();
  return { run, record };
}

/** By its record, since a write to the installation's row takes its mark off. */
async function restoreOf(store: Store, backup: string): Promise<Restore | undefined> {
  const { table, partition } = recordAddress('');
  const [record] = await store.list<RestoreRecord>(table, partition, { prefix: `${backup}|` });
  return record && { run: record.key, record };
}

/**
 * Of a restore and a first request that race, only one makes the installation's row. Later requests are
 * numbered on from the backup's last, so that each wins over every restored row.
 */
async function takeTable({ store, random }: Ports, backup: string, saved?: SavedInstallation): Promise<Restore> {
  if (!saved) throw outOfOrder();
  const run = `${backup}|${random.uuid()}`;
  if (await store.put(INSTALLATION, { ...installationAt(saved.number), restoredBy: run }, null)) return { run };
  throw tableInUse();
}

/** If a repeat of the call has got there first, its record stands. */
async function advance(store: Store, run: string, etag: string | null, value: RestoreRecord): Promise<RestoreProgress> {
  if (await store.put(recordAddress(run), value, etag)) return progressOf(value);
  const current = await store.get<RestoreRecord>(recordAddress(run));
  if (!current) throw outOfOrder();
  return progressOf(current.value);
}

function progressOf({ wanted, pass, takenAt }: RestoreRecord): RestoreProgress {
  return { wanted: wanted >= 0 ? wanted : undefined, done: pass === 'done', takenAt: isoOf(takenAt) };
}

function tableInUse(): Refusal {
  return Refusal.of(409, {
    code: 'TableInUse',
    message: 'The table is in use: it holds objects, or has accepted a request.',
    fix: "Restore into a new deployment, or delete Plumbline's five tables first. After a restore, plumbline restore --plan shows its plan again.",
  });
}

function outOfOrder(): Refusal {
  const message = 'No restore of this backup has begun.';
  return Refusal.of(409, { code: 'RestoreNotBegun', message, fix: 'Send its last part first.' });
}
