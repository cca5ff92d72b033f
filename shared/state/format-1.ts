// An object's row as format 1 stores it. A field that is not named here is stored as it is.
import { gzipSync } from 'node:zlib';
import type { ArmFailure } from '../catalog/errors.ts';
import { unique, type JsonObject } from '../model/index.ts';
import { AT_ONCE, IDLE } from './object.ts';
import type {
  Life,
  ObjectRow,
  Operation,
  Outbox,
  Ownership,
  Poll,
  Progress,
  StaleLinks,
  Written,
  WriteState,
} from './object.ts';

export interface StoredObject extends Omit<ObjectRow, 'progress' | 'staleLinks'> {
  format: 1;
  litter?: Omit<StaleLinks, 'clearAt'>;
  progress: StoredProgress;
}

type Recoded = 'ownership' | 'write' | 'lateWriteDeadline' | 'backoff' | 'conflict' | 'outbox';

interface StoredProgress extends Omit<Progress, Recoded>, Partial<Omit<Life, 'since' | 'recheckAt'>> {
  ownedSince?: number;
  unsureUntil?: number;
  unconfirmed?: JsonObject[];
  unconfirmedId?: string;
  lost?: boolean;
  /** Only in rows that have no `members`. It also names members that were adopted, so it proves nothing by itself. */
  madeInline?: string[];
  operation?: Omit<Operation, 'deadlineBefore'> & {
    doubtBefore?: number;
    accepted: boolean;
    failure?: ArmFailure;
    poll?: Poll;
    peek?: boolean;
  };
  unanswered?: ArmFailure;
  written?: Written;
  doubtUntil?: number;
  failures?: number;
  backoff?: string;
  fight?: Progress['conflict'];
  owed?: Outbox;
  former?: StaleLinks;
}

const ROW_BUDGET_BYTES = 520_000;

/** A row holds 768 KB compressed. The rest is left for a later manifest, which admission must be able to write. */
export function fitsInRow(row: ObjectRow): boolean {
  const json = JSON.stringify(encode(row));
  return Buffer.byteLength(json) < ROW_BUDGET_BYTES || gzipSync(json, { level: 1 }).length < ROW_BUDGET_BYTES;
}

export function decode({ format, litter, progress: stored, ...row }: StoredObject): ObjectRow {
  // prettier-ignore
  const {
    origin, ownedSince, identity, ownerIdentity, members, madeInline, existed, existedAt, unsureUntil, unconfirmed, lost,
    unconfirmedId, formerBodies, lateDeletionDeadline,
    operation, unanswered, written, doubtUntil, failures, backoff = 'transient', fight, owed, former, ...same
  } = stored;
  const staleLinks = [litter && { ...litter, clearAt: AT_ONCE }, former].filter((links) => links !== undefined);
  const progress: Progress = {
    ...same,
    ownership: decodeOwnership(stored, () => provenMembers(row, stored)),
    write: decodeWrite(stored),
    lateWriteDeadline: doubtUntil,
    backoff: failures ? { failures, class: backoff } : undefined,
    conflict: fight,
    outbox: owed,
  };
  return { ...row, staleLinks: staleLinks.length > 0 ? staleLinks : undefined, progress };
}

function decodeOwnership(stored: StoredProgress, proven: () => string[]): Ownership {
  const { origin, identity, ownerIdentity, existedAt, unconfirmed, formerBodies, lateDeletionDeadline } = stored;
  if (!origin) return { is: 'unknown' };
  const matchedOnce = stored.appliedDigest !== undefined;
  const members = stored.members ?? Object.fromEntries(proven().map((id) => [id, 0]));
  const [since, existed] = [stored.ownedSince ?? 0, stored.existed ?? matchedOnce];
  const doubts = { recheckAt: stored.unsureUntil, formerBodies, lateDeletionDeadline };
  const life = { origin, since, identity, ownerIdentity, members, existed, existedAt, ...doubts };
  if (unconfirmed) return { ...life, is: 'creating', sent: unconfirmed, correlationId: stored.unconfirmedId };
  return { ...life, is: (stored.lost ?? (stored.exists === false && !stored.sent && matchedOnce)) ? 'lost' : 'known' };
}

/** Those of `madeInline` that were in the only manifest that the resource has had, or that its history shows us adding. */
function provenMembers(
  { generation, deleting, history }: Omit<ObjectRow, 'progress'>,
  { origin, madeInline = [] }: StoredProgress,
): string[] {
  if (origin === 'created' && generation - (deleting ? 1 : 0) === 1) return madeInline;
  const added = history.flatMap(({ event, changes = [] }) =>
    changes.flatMap(({ path, from }) => {
      const [, list, name, rest] = /^properties\.(\w+)\[(.*?)](.*)/.exec(path.toLowerCase()) ?? [];
      const isAdded =
        /^(Created|Recreated)$/.test(event) || (/^(Updated|Repaired)$/.test(event) && !rest && from === undefined);
      return isAdded ? [`/${list?.replace(/profiles$/, 's')}/${name}`] : [];
    }),
  );
  return madeInline.filter((id) => added.some((end) => id.endsWith(end)));
}

function decodeWrite({ operation: stored, unanswered, written }: StoredProgress): WriteState {
  if (!stored)
    return written ? { is: 'verifying', written } : unanswered ? { is: 'unanswered', failure: unanswered } : IDLE;
  const { accepted, failure, poll, peek, doubtBefore, ...rest } = stored;
  const operation = { ...rest, deadlineBefore: doubtBefore };
  return accepted ? { is: 'polling', operation, poll, peek } : { is: 'sent', operation, failure };
}

export function encode({ staleLinks = [], progress, ...row }: ObjectRow): StoredObject {
  const { ownership, write, lateWriteDeadline, backoff, conflict, outbox, ...same } = progress;
  const { is, since, recheckAt, sent, correlationId, ...life } = ownership as Partial<Life> & {
    is: Ownership['is'];
    sent?: JsonObject[];
    correlationId?: string;
  };
  return {
    format: 1,
    ...row,
    litter: merged(staleLinks.filter((links) => links.clearAt === AT_ONCE)),
    progress: {
      ...same,
      ...life,
      ownedSince: since,
      unsureUntil: recheckAt,
      unconfirmed: sent,
      unconfirmedId: correlationId,
      lost: is === 'unknown' ? undefined : is === 'lost',
      operation: encodeOperation(progress),
      unanswered: write.is === 'unanswered' ? write.failure : undefined,
      written: write.is === 'verifying' ? write.written : undefined,
      doubtUntil: lateWriteDeadline,
      failures: backoff?.failures,
      backoff: backoff?.class,
      fight: conflict,
      owed: outbox,
      former: merged(staleLinks.filter((links) => links.clearAt !== AT_ONCE)),
    },
  };
}

function encodeOperation({ write }: Progress): StoredProgress['operation'] {
  if (!('operation' in write)) return undefined;
  const { is, operation, ...answer } = write;
  const { deadlineBefore, ...same } = operation;
  return { ...same, ...answer, doubtBefore: deadlineBefore, accepted: is === 'polling' };
}

const MOST_STALE_LINKS = 200;

function merged(all: readonly StaleLinks[]): StaleLinks | undefined {
  if (all.length === 0) return undefined;
  const last = (name: 'edges' | 'locks'): string[] =>
    unique(...all.map((links) => links[name])).slice(-MOST_STALE_LINKS);
  return { edges: last('edges'), locks: last('locks'), clearAt: Math.max(...all.map(({ clearAt }) => clearAt)) };
}
