import { identityOf } from '../../catalog/facts.ts';
import { sameId } from '../../model/arm-id.ts';
import type { JsonObject } from '../../model/json.ts';
import type { Timing } from '../../model/ports.ts';
import { compare } from '../compare/index.ts';
import type { Step } from '../engine.ts';
import type { Outcome } from '../outcome.ts';
import type { Progress } from '../table/row.ts';
import { waitingOn } from '../waiting.ts';

export const CONFIRMING = 'Confirming';

/** Until then, a read may not show our last write. */
export function lagsUntil({ lease: { progress }, ports }: Step): number {
  return progress.writtenAt === undefined ? 0 : progress.writtenAt + lagMs(ports.timing);
}

/** How far ARM's replicas are taken to lag. */
function lagMs({ leaseMs }: Timing): number {
  return leaseMs / 2;
}

/**
 * A wait, from a read that shows someone else's resource until replicas have caught up. Before then that read may
 * be stale, and so may one that shows ours; neither giving it up nor deleting it could be undone.
 */
export function whileUnsure({ lease, ports }: Step, looksReplaced: boolean): Outcome | undefined {
  const { progress } = lease;
  if (looksReplaced) progress.unsureUntil ??= ports.clock.now() + lagMs(ports.timing);
  if (progress.unsureUntil === undefined || lease.hasCome(progress.unsureUntil)) {
    progress.unsureUntil = undefined;
    return undefined;
  }
  const message = 'What Azure shows is not the resource that was known. Looking again, since a read can be stale.';
  return confirming(message, progress.unsureUntil - ports.clock.now());
}

export function confirming(message: string, forMs: number): Outcome | undefined {
  return forMs > 0 ? { ...waitingOn([], CONFIRMING, message), againInMs: forMs } : undefined;
}

/** How much longer a write that got no answer may take to land. */
export function doubtMs({ lease, ports }: Step): number {
  return Math.max(0, (lease.progress.doubtUntil ?? 0) - ports.clock.now());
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
