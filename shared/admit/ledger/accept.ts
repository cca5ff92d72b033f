import { digestOf } from '../../model/digest.ts';
import { Refusal, type Finding } from '../../model/finding.ts';
import { asInterrupted } from '../../model/overloaded.ts';
import type { Ports } from '../../model/ports.ts';
import type { Review, Submission } from '../../model/service.ts';
import {
  AT_ONCE,
  chunksOf,
  commit,
  createInstallation,
  groupHeadOf,
  isOvertaken,
  openValue,
  readRequestRow,
  removeChunks,
  requestKey,
  scheduleSoon,
  sealValue,
  updateRequestRow,
  writeChunks,
  WRITERS_GONE_MS,
  type Commit,
  type Header,
  type Work,
} from '../../state/index.ts';
import { finishAdmission } from './finish.ts';
import { settleHeads } from './heads.ts';
import { inTurn } from './turn.ts';

export interface Proposal {
  namespaces: string[];
  caller: string;
  stack?: string;
  reply?: Submission['reply'];
  /** The same key with the same content is the same request. */
  idempotency?: { key: string; content: unknown };
  /**
   * Checks the request against the table as it is now. If another request commits in these namespaces meanwhile, this
   * is called again. So of two requests that race, the second sees all of the first.
   */
  prepare(): Promise<Checked>;
}

export interface Checked {
  work: Work[];
  warnings: Finding[];
  review?: Review;
  /**
   * ARM ids that another namespace may be requesting too. The request also commits on the head of each id's resource
   * group, which orders it against such requests.
   */
  contested: string[];
  /** The most expensive check. It runs only once every head that the request needs has been read. */
  confirm(): Promise<void>;
}

const MOST_WARNINGS = 1000;

/** Stores the whole request, gives it its number, and applies it. Answers its id. */
export async function accept(ports: Ports, proposal: Proposal): Promise<string> {
  const { namespaces, caller, idempotency } = proposal;
  const id = idempotency ? asUuid(digestOf([caller, namespaces.toSorted(), idempotency.key])) : ports.random.uuid();
  const heads = new Set(namespaces);
  return inTurn(ports, namespaces, async () => ((await tryToAccept(ports, id, proposal, heads)) ? id : undefined));
}

/** False if the attempt must be repeated: another request committed first, or this attempt added to `heads`. */
async function tryToAccept(ports: Ports, id: string, proposal: Proposal, heads: Set<string>): Promise<boolean> {
  const { store, clock, random } = ports;
  const { bases, isTableNew } = await settleHeads(ports, [...heads]);
  if (await isAccepted(ports, id, proposal)) return true;

  const check = async (): Promise<Checked | undefined> => {
    const checked = await proposal.prepare();
    for (const armId of checked.contested) heads.add(groupHeadOf(armId));
    // A head detects a race only if it was read before the check, so start again with the added heads.
    if (heads.size > bases.size) return undefined;
    await checked.confirm();
    return checked;
  };
  const prepared = await check().catch(async (error: unknown) => {
    // The check may have seen a concurrent request half applied. If a head has moved, retry instead of refusing.
    if (!(error instanceof Refusal && (await isOvertaken(store, bases)))) throw error;
  });
  if (!prepared || (isTableNew && !(await createInstallation(store)))) return false;
  const { work } = prepared;
  const attempt = random.uuid();
  const { header, keys } = await storeChunks(ports, { id, attempt }, proposal, prepared);
  const committed = await commit(store, { id, attempt }, bases, clock.now()).catch(asInterrupted);
  if (committed) await finishAdmission(ports, committed, { header, work }).catch(asInterrupted);
  else await removeChunks(store, id, keys);
  return committed !== undefined;
}

function asUuid(hex: string): string {
  return hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})/, '$1-$2-8$3-8$4-');
}

async function isAccepted({ store, cipher }: Ports, id: string, { idempotency }: Proposal): Promise<boolean> {
  const accepted = idempotency && (await readRequestRow(store, id))?.value.accepted;
  if (!idempotency || !accepted) return false;
  if (accepted.digest && openValue(cipher, id, accepted.digest) === digestOf(idempotency.content)) return true;
  throw Refusal.of(409, {
    code: 'IdempotencyKeyReused',
    message: `This idempotency key was used for request ${id}, which had other content, or was sealed with a key that is gone.`,
    fix: 'Use a new key, or message id, for each new request.',
  });
}

async function storeChunks(
  ports: Ports,
  { id, attempt }: Pick<Commit, 'id' | 'attempt'>,
  { namespaces, caller, stack, reply, idempotency }: Proposal,
  { work, warnings, review }: Checked,
): Promise<{ header: Header; keys: string[] }> {
  const { store, clock, cipher } = ports;
  const now = clock.now();
  // First write a row that the sweep will find. If we die after the commit, the sweep finishes the request; if before,
  // it removes the chunks. The sweep drops a schedule entry whose row is missing, so this entry is due only after the
  // row's write can no longer be in flight.
  await scheduleSoon(ports, [requestKey(id)], now + WRITERS_GONE_MS);
  await updateRequestRow(store, id, (row) =>
    row?.accepted ? undefined : { due: AT_ONCE, touchedAt: now, namespaces },
  );

  const workChunks = chunksOf(attempt, 'work', work, now);
  const digest = idempotency && sealValue(cipher, id, digestOf(idempotency.content), undefined, '');
  const header: Header = {
    namespaces,
    caller,
    stack,
    reply,
    review,
    digest,
    createdAt: now,
    chunks: workChunks.length,
  };
  const items = work.map(({ key, action, generation, armId, parent }) => ({ key, action, generation, armId, parent }));
  const chunks = [
    ...workChunks,
    ...chunksOf(attempt, 'items', items, now),
    ...chunksOf(
      attempt,
      'outdated',
      work.flatMap(({ outdates = [] }) => outdates),
      now,
    ),
    ...chunksOf(attempt, 'warnings', warnings.slice(0, MOST_WARNINGS), now),
    ...chunksOf(attempt, 'header', [header], now),
  ];
  await Promise.all([writeChunks(store, id, chunks), scheduleSoon(ports, [requestKey(id)])]);
  return { header, keys: chunks.map(({ key }) => key) };
}
