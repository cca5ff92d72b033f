import { identityOf } from '../../catalog/facts.ts';
import { statusOf } from '../../mapping/status.ts';
import { sameId } from '../../model/arm-id.ts';
import type { JsonObject } from '../../model/json.ts';
import { foundIn, unionOf } from '../applied.ts';
import { storedDirectory } from '../directory.ts';
import type { Step } from '../engine.ts';
import { setHolds } from '../holds.ts';
import type { Outcome } from '../outcome.ts';
import type { Located } from '../resolve.ts';
import { isCreation, isReadOnly } from '../table/row.ts';
import { parentOf } from './family.ts';
import { doubtMs, isReplacement, isSomeoneElses, lagsUntil, whileUnsure } from './ownership.ts';

/** Takes in what a read showed: whether the resource is there, whose it is, and its read-only values. Or waits. */
export async function observe(
  step: Step,
  { id, template, ownerIdentity }: Located,
  live: JsonObject | undefined,
): Promise<Outcome | undefined> {
  const { lease, ports } = step;
  const { progress, row } = lease;
  // What we have just made is ours, whichever incarnation of the parent it landed in.
  const inOtherParent =
    !(progress.written && isCreation(progress.written)) && isReplacement(progress.ownerIdentity, ownerIdentity);
  const replaced = live !== undefined && (inOtherParent || isSomeoneElses(progress, id, live));
  const unsure = whileUnsure(step, replaced && progress.origin === 'created' && !isReadOnly(row.manifest));
  if (unsure) return unsure;
  // A replica that lags can lose sight of what we have just made. If it shows again, its content says whose it is.
  if (!live && progress.exists && !progress.identity && progress.applied && lagsUntil(step) > ports.clock.now()) {
    progress.unconfirmed ??= [progress.applied];
  }
  progress.exists = live !== undefined;
  progress.azure = live && statusOf(template.armType, live);
  if (!live) {
    if (!doubtMs(step)) setHolds(progress, []);
    return undefined;
  }
  if (isReadOnly(row.manifest)) return undefined;
  if (progress.sent) {
    const whole = progress.written !== undefined && sameId(progress.written.id, id);
    progress.applied = unionOf(progress.applied, whole ? progress.sent : foundIn(live, progress.sent));
  }

  if (!progress.origin) {
    const { origin, madeInline, handed } = (await parentOf(storedDirectory(ports.store), id))?.progress ?? {};
    progress.origin = origin === 'created' && madeInline?.includes(id.toLowerCase()) ? 'created' : 'adopted';
    progress.applied = handed?.[id.toLowerCase()];
    const message = progress.origin === 'created' ? 'Taken over from its parent.' : 'Found in Azure, and adopted.';
    lease.record({ event: 'Adopted', message });
  } else if (replaced) {
    Object.assign(progress, { origin: 'adopted', madeInline: undefined, notes: undefined, suspects: undefined });
    lease.record({
      event: 'Adopted',
      message: 'What is in Azure is not the resource that was known or sent, so it now counts as adopted.',
    });
  }
  // The resource that we had before says nothing of a creation that may yet land.
  if (!doubtMs(step) || !sameId(progress.identity, identityOf(live))) progress.unconfirmed = undefined;
  progress.identity = identityOf(live) ?? progress.identity;
  progress.ownerIdentity = progress.identity ? undefined : (ownerIdentity ?? progress.ownerIdentity);
  return undefined;
}
