// What every rule works with. A rule edits its draft and yields look-ups. It returns an action, or undefined to let the
// next rule run.
import type { Read } from '../../arm/answers.ts';
import type { CallKind } from '../../catalog/rate-limits.ts';
import type { Write } from '../../diff/index.ts';
import { askerOf, type Inquiry, type ListingLookups } from '../../model/index.ts';
import type {
  ArmRequest,
  ArmResponse,
  Change,
  Cipher,
  JsonObject,
  ObjectKey,
  Scopes,
  Timing,
} from '../../model/index.ts';
import type { Directory, Happening, Output } from '../../state/index.ts';
import {
  withOutbox,
  type ObjectRow,
  type Outbox,
  type Progress,
  type Slot,
  type State,
  type Target,
} from '../../state/object.ts';
import type { Resolved } from '../resolve.ts';

/** All that a decision is made from, besides its look-ups. */
export interface Situation {
  row: ObjectRow;
  now: number;
  /** A timer set for this time or earlier has expired, by our clock or by the queue's. */
  dueBy: number;
  timing: Timing;
  scopes: Scopes;
  cipher: Pick<Cipher, 'open'>;
  /** Random values for the step: a number in [0, 1) for jitter, and an id for its call to Azure. */
  chance: number;
  correlationId: string;
  /** How the step's earlier actions ended: who manages the id, which lock it is in line for. */
  done: { manager?: ObjectKey; locks?: Locking; published?: true };
}

export interface Locking {
  inLineFor?: string;
  /** Locks held by a sibling in the same run, which the object may use as its own. */
  borrowed: { scope: string; holder: ObjectKey }[];
}

export interface Draft extends Situation {
  /** The same object as `row.progress`. Rules replace its fields, and never edit what those hold. */
  progress: Progress;
  history: Happening[];
  /**
   * What the object cites now, once that is known. Edges to other targets are removed, unless the object holds them.
   */
  cited?: Target[];
  hadTurn?: boolean;
}

export type Action =
  /** Write the edges that the row names. */
  | { type: 'link' }
  /** With `heir`, pass the claim on to that object. */
  | { type: 'claim'; id: string; heir?: ObjectKey }
  /** Take, or queue for, the locks that the row names. */
  | { type: 'lock' }
  | { type: 'publish'; outputs: Output[] }
  | Send
  | Rest;

/** The step's one write to Azure. */
export interface Send {
  type: 'send';
  write: Write;
  /** The resource as it is, for an update. */
  before?: JsonObject;
  request: ArmRequest;
  /** Stored with the intent. */
  history: Happening[];
  /** The progress without the intent, for when the write does not happen. */
  otherwise: Progress;
  /** Makes the decision on Azure's answer. */
  onAnswer(draft: Draft, response: ArmResponse): Asking<Rest>;
  /** This write and those that will follow it, all that they change, and the secrets that they carry unchanged. */
  forecast: { writes: Write[]; changes: Change[]; resent: string[] };
}

/** Ends the step. */
export interface Rest {
  type: 'rest';
  /** Absent: the status stays as it is. */
  state?: State;
  /** When to look again. Absent: something else will enqueue the object, and the hourly check backs that up. */
  againInMs?: number;
  /** Keep the locks, or the place in their queue. An object with a running write always keeps them. */
  keepLocks?: boolean;
  /** Nothing is known to be wrong, so an object that was Ready stays Ready. */
  quiet?: boolean;
  /** The tombstone has expired, and its row can be removed. */
  expired?: boolean;
  /** The changes that Azure cannot make. */
  fixed?: Change[];
}

export interface ResourceSummary {
  state: Read['state'];
  provisioningState: string;
  identity?: string;
}

/** An answer stays the same for the whole step, unless one of its actions has outdated it. */
export interface EngineLookups extends ListingLookups, Directory {
  resolved(row: ObjectRow): Resolved;
  scopesOf(namespace: string): Scopes;
  /** Unlike `live`, not bound by the namespace's scopes. */
  read(path: string, apiVersion?: string): Read;
  /** A summary of another resource, from a cached read that may be as old as `maxAgeMs`. */
  summary(id: string, maxAgeMs: number, apiVersion?: string): ResourceSummary;
  /** A poll, or an action that only lists something. */
  call(request: ArmRequest, about: string): ArmResponse;
  /** Undefined when the subscription is not being paced. */
  turn(id: string, kind: CallKind, held: Slot | undefined): Slot | undefined;
  pause(row: ObjectRow): { message: string; fix: string; until?: number } | undefined;
  /** Drops cached table reads. False while a request is accepted but not yet fully stored. */
  rereadTable(): boolean;
  hasClaimsInside(id: string): boolean;
  lockHolder(scope: string): ObjectKey | undefined;
  /** The object under the name that it has now, which may be its tombstone. */
  heir(key: ObjectKey): ObjectRow | undefined;
  rowsOfKind(namespace: string, group: string, kind: string): ObjectRow[];
  all(inquiries: Asking<unknown>[]): unknown[];
  gate(rule: Rule): Action | undefined;
}

export type Asking<Result> = Inquiry<Result, EngineLookups>;
export type Rule = Asking<Action | undefined>;

export const ask = askerOf<EngineLookups>();

/** Makes the look-ups of several inquiries side by side. */
export function* all<T, R>(items: readonly T[], inquire: (item: T) => Asking<R>): Asking<R[]> {
  return items.length === 0 ? [] : ((yield* ask('all', items.map(inquire))) as R[]);
}

export function* rowsAt(keys: readonly ObjectKey[]): Asking<ObjectRow[]> {
  return (yield* all([...new Set(keys)], (key) => ask('row', key))).filter((row) => row !== undefined);
}

/** The action of the first rule that delays the object. A gate only delays, so a plan skips it. */
export function* gates(...rules: Rule[]): Rule {
  for (const rule of rules) {
    const action = yield* ask('gate', rule);
    if (action) return action;
  }
  return undefined;
}

/** Wraps a rule that needs no look-up, so that it runs lazily like the others. */
export function* when<T>(rule: () => T): Asking<T> {
  yield* [];
  return rule();
}

export function post({ progress }: Draft, items: Outbox): void {
  progress.outbox = withOutbox(progress.outbox, items);
}
