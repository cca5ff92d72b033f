import { identityOf } from '../../catalog/facts.ts';
import { sameId } from '../../model/arm-id.ts';
import type { JsonObject } from '../../model/json.ts';
import type { Timing } from '../../model/ports.ts';
import { SECOND_MS } from '../../model/time.ts';
import { compare } from '../compare/index.ts';
import type { Step } from '../engine.ts';
import type { Outcome } from '../outcome.ts';
import type { Progress } from '../table/row.ts';
import { waitingOn } from '../waiting.ts';

const LOOK_AGAIN_MS = 5 * SECOND_MS;

/** Until then, a read may not show our last write. */
export function lagsUntil({ lease: { progress }, ports }: Step): number {
  return progress.writtenAt === undefined ? 0 : progress.writtenAt + lagMs(ports.timing);
}

/** How far ARM's replicas are taken to lag. */
function lagMs({ leaseMs }: Timing): number {
  return leaseMs / 2;
}

/**
 * A wait, until reads have shown someone else's resource for longer than a replica lags. Giving ours up is for good,
 * and a stale read of one that has been deleted looks just the same.
 */
export function whileUnsure({ lease, ports }: Step, looksReplaced: boolean): Outcome | undefined {
  const now = ports.clock.now();
  const until = lease.progress.unsureUntil ?? now + lagMs(ports.timing);
  lease.progress.unsureUntil = looksReplaced && !lease.hasCome(until) ? until : undefined;
  if (lease.progress.unsureUntil === undefined) return undefined;
  const message = 'What Azure shows is not the resource that was known. Looking again, since a read can be stale.';
  return { ...waitingOn([], 'Confirming', message), againInMs: Math.min(until - now, LOOK_AGAIN_MS) };
}

/** It is known whose the resource is now. A creation that got no answer may yet make another, once this one has gone. */
export function confirm({ lease: { progress }, ports }: Step): void {
  const inDoubt = (progress.doubtUntil ?? 0) > ports.clock.now();
  progress.latecomers = inDoubt ? (progress.unconfirmed ?? progress.latecomers) : undefined;
  progress.unconfirmed = undefined;
}

export function isReplacement(identity: string | undefined, found: string | undefined): boolean {
  return identity !== undefined && found !== undefined && found.toLowerCase() !== identity.toLowerCase();
}

/**
 * Whether the resource under our id is not the one that we knew. If our creation got no answer, only its content
 * can tell; in doubt it is someone else's, which can leave a resource behind but never destroys one.
 */
export function isSomeoneElses(progress: Progress, id: string, live: JsonObject): boolean {
  const { identity, unconfirmed, exists, sent, appliedDigest } = progress;
  // With no identity to go by: we saw ours gone, and have not made it again.
  const reappeared = exists === false && !identity && !sent && appliedDigest !== undefined;
  if (!unconfirmed) return reappeared || isReplacement(identity, identityOf(live));
  if (sameId(identity, identityOf(live))) return false;
  return unconfirmed.every((body) => compare({ id, wanted: body, applied: body, live, ignore: [] }).changes.length > 0);
}
