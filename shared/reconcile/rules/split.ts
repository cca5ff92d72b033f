// Bisects a refused shared write to find the faulty sibling. Only siblings of the same part share a write, and each
// refusal halves the part, until the faulty sibling is alone and gets Azure's error as its own.
import type { ArmFailure } from '../../catalog/errors.ts';
import { armIdOf, type ObjectKey } from '../../model/index.ts';
import type { ObjectRow, Operation } from '../../state/object.ts';
import type { Draft, Rest } from './draft.ts';
import { again } from './status.ts';

/** Failures that are not caused by the write's body, so splitting would not help. */
const NOBODYS_FAULT: ArmFailure['class'][] = ['stale', 'busy', 'throttled', 'transient'];
/** The identity may have rights to the children and not to their parent. */
const NO_RIGHTS = /AuthorizationFailed$/i;
const FAILURES_BEFORE_GOING_ALONE = 3;

/** The subset of siblings that the object may share a write with. Its own key means that it writes alone. */
export function partOf({ key, progress: { part, backoff } }: ObjectRow): string | undefined {
  return backoff?.class === 'transient' && backoff.failures >= FAILURES_BEFORE_GOING_ALONE ? key : part;
}

/**
 * The part that each writer goes to if the write is refused. Writers of another part than the first are there because
 * they make room for it, and stay as they are, or a part that needs them could never get smaller.
 */
export function halves(writers: readonly { row: ObjectRow }[], label: string): Map<ObjectKey, string | undefined> {
  const rows = writers.map(({ row }) => row);
  const part = rows[0] && partOf(rows[0]);
  const own = rows.filter((row) => partOf(row) === part);
  const parts = new Map(rows.map((row) => [row.key, row.progress.backoff ? undefined : (partOf(row) ?? row.key)]));
  for (const [at, { key }] of own.entries())
    parts.set(key, own.length === 1 ? undefined : `${label} ${at < own.length / 2 ? 1 : 2}`);
  return parts;
}

/** Another try with fewer siblings, if the failure of a shared write may be another's fault. */
export function splitAfter(
  { row, progress }: Draft,
  operation: Operation,
  failure: ArmFailure,
  outcome: 'refused' | 'failed',
): Rest | undefined {
  if (operation.partIfRefused === undefined || NOBODYS_FAULT.includes(failure.class)) return undefined;
  const words = failure.message.toLowerCase().split(/[^\w.-]+|\.(?=\s|$)/);
  // After a failed operation, each sibling writes alone: the faulty child is now in the parent, so every PUT of the
  // parent would resend it.
  const isAlone =
    outcome === 'failed' || NO_RIGHTS.test(failure.code) || words.includes(armIdOf(operation.id).name.toLowerCase());
  progress.part = isAlone ? row.key : operation.partIfRefused;
  const message = `Azure answered ${failure.code} to a write that it shared with its siblings. Trying with fewer.`;
  return again(0, { phase: 'Waiting', reason: 'WaitingForTurn', message });
}
