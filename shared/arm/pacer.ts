import type { ArmFailure } from '../catalog/errors.ts';
import { ARM_LIMITS, providerLimit, type CallKind, type RateLimit } from '../catalog/rate-limits.ts';
import { identityKeyOf, SECOND_MS, type ArmResponse, type AzureIdentity, type Ports } from '../model/index.ts';
import { readPace, updatePace, type Bucket, type Pace, type Slot } from '../state/index.ts';

type Edit = (pace: Pace, now: number) => void;

const FRESH_MS = SECOND_MS;
/**
 * The cached row also expires after this many uses: in a burst, other instances can empty a bucket well within
 * `FRESH_MS`.
 */
const FRESH_USES = 32;
/**
 * Pacing starts when a header shows less than `LOW_SHARE` of a bucket left, and ends when our model shows more than
 * `RESTED_SHARE`.
 */
const LOW_SHARE = 0.4;
const RESTED_SHARE = 0.8;
/** Tokens held back for calls that were in flight when ARM wrote the header, and for calls that book no slot. */
const MARGIN = 40;

/**
 * Paces one identity's calls across all instances, through one row for each subscription, since ARM limits each
 * identity separately. While ARM reports plenty of tokens nothing is written, and each instance reads the row once a
 * second, or every 32 calls if that is sooner.
 */
export class Pacer {
  readonly #ports: Ports;
  readonly #keySuffix: string;
  readonly #seen = new Map<string, { pace: Promise<Pace | undefined>; at: number; uses: number }>();
  readonly #pending = new Map<string, { edits: Edit[]; done: Promise<void> }>();
  readonly #writing = new Map<string, Promise<void>>();

  constructor(ports: Ports, identity: AzureIdentity) {
    this.#ports = ports;
    this.#keySuffix = identity.type === 'app' ? '' : `|${identityKeyOf(identity)}`;
  }

  /**
   * Books the time at which a call about `id` may be sent. Undefined if the call is not being paced. A slot `held` from
   * an earlier step is honoured unless a 429 has voided it. A slot after `deadline` is returned but not booked, so that
   * a caller who gives up does not delay the others.
   */
  async slotFor(id: string, kind: CallKind, held: Slot | undefined, deadline = Infinity): Promise<Slot | undefined> {
    const { subscription, names } = bucketsOf(id, kind);
    const known = await this.#read(subscription);
    if (!known) return undefined;
    if (held?.kind === kind && names.every((name) => held.epoch >= (known.buckets[name]?.epoch ?? 0))) return held;
    const forItsRead = kind === 'read' ? [] : bucketsOf(id, 'read').names;
    if (pacing(known, [...names, ...forItsRead], this.#ports.clock.now()).length === 0) return undefined;
    const soonest = book(structuredClone(known), names, this.#ports.clock.now());
    if (soonest > deadline) return { at: soonest, epoch: known.epoch, kind };

    let slot: Slot | undefined;
    await this.#edit(subscription, (pace, now) => {
      let at = book(pace, names, now);
      // Each write is preceded by a GET, so book that too. For a delayed write, `book` reserves read capacity instead.
      if (at === now) at = book(pace, forItsRead, now);
      slot = { at: Math.ceil(at), epoch: pace.epoch, kind };
    }).catch((error: unknown) => {
      // With many instances, one can lose every ETag race for the row. Use the slot that was computed but not stored:
      // it is nearly right, and ARM's headers correct the model.
      if (!slot) throw error;
      this.#ports.telemetry.log('warn', 'pacing.failed', { message: String(error) });
    });
    return slot;
  }

  /** Learns from an answer's headers, and from a 429 that means more than "this resource is busy". */
  async observe(id: string, kind: CallKind, response: ArmResponse, failure: ArmFailure | undefined): Promise<void> {
    const { subscription, provider, names } = bucketsOf(id, kind);
    if (failure?.class === 'throttled' && failure.throttle !== 'resource') {
      const [name, limit] =
        failure.throttle === 'provider'
          ? [names[1], providerLimit(provider, kind === 'read' ? kind : 'write')]
          : [names[0], ARM_LIMITS[kind]];
      return this.#edit(subscription, (pace, now) => {
        if ((pace.buckets[name]?.blockedUntil ?? 0) > now) return;
        // The 429 voids the booked slots. Clear them from the call's other bucket too, or they would be counted twice
        // when rebooked.
        for (const bucket of pacing(pace, names, now)) bucket.emptyAt = Math.min(bucket.emptyAt, now);
        const blockedUntil = now + (failure.retryAfterMs ?? SECOND_MS);
        pace.buckets[name] = { ...limit, emptyAt: now, blockedUntil, epoch: ++pace.epoch };
      });
    }

    const limit = ARM_LIMITS[kind];
    const remaining = remainingIn(response, kind);
    if (remaining >= limit.size * LOW_SHARE) return;
    const overestimates = (pace: Pace | undefined, now: number): boolean =>
      (pace?.buckets[kind]?.emptyAt ?? -Infinity) < emptyAtFor(limit, remaining, now);
    if (!overestimates(await this.#read(subscription), this.#ports.clock.now())) return;
    await this.#edit(subscription, (pace, now) => {
      if (overestimates(pace, now))
        pace.buckets[kind] = { ...pace.buckets[kind], ...limit, emptyAt: emptyAtFor(limit, remaining - MARGIN, now) };
    });
  }

  #read(subscription: string): Promise<Pace | undefined> {
    const now = this.#ports.clock.now();
    const seen = this.#seen.get(subscription);
    if (seen && Math.abs(now - seen.at) < FRESH_MS && ++seen.uses < FRESH_USES) return seen.pace;
    const pace = readPace(this.#ports.store, subscription + this.#keySuffix);
    this.#seen.set(subscription, { pace, at: now, uses: 0 });
    pace.catch(() => this.#seen.delete(subscription));
    return pace;
  }

  /**
   * Edits that arrive during a write are batched into the next one, so that this instance's steps do not contend for
   * the row.
   */
  #edit(subscription: string, edit: Edit): Promise<void> {
    let batch = this.#pending.get(subscription);
    if (!batch) {
      const edits: Edit[] = [];
      const write = (): Promise<void> => {
        this.#pending.delete(subscription);
        return this.#write(subscription, edits);
      };
      batch = { edits, done: (this.#writing.get(subscription) ?? Promise.resolve()).then(write, write) };
      this.#pending.set(subscription, batch);
      this.#writing.set(subscription, batch.done);
    }
    batch.edits.push(edit);
    return batch.done;
  }

  async #write(subscription: string, edits: readonly Edit[]): Promise<void> {
    const { store, clock } = this.#ports;
    const key = subscription + this.#keySuffix;
    const pace = await updatePace(store, key, (pace) => edits.forEach((edit) => edit(pace, clock.now())));
    this.#seen.set(subscription, { pace: Promise.resolve(pace), at: clock.now(), uses: 0 });
  }
}

function bucketsOf(id: string, kind: CallKind): { subscription: string; provider: string; names: [string, string] } {
  const path = id.toLowerCase();
  const subscription = /^\/subscriptions\/([^/]+)/.exec(path)?.[1] ?? 'tenant';
  const provider = /.*\/providers\/([^/]+)/.exec(path)?.[1] ?? 'microsoft.resources';
  return { subscription, provider, names: [kind, `${provider} ${kind === 'read' ? kind : 'write'}`] };
}

/** The `emptyAt` of a bucket that holds `tokens` now. */
function emptyAtFor({ perSecond }: RateLimit, tokens: number, now: number): number {
  return now - (tokens / perSecond) * SECOND_MS;
}

/**
 * Takes a token from each named bucket that is being paced, and returns the time at which all those tokens are
 * available.
 */
function book(pace: Pace, names: readonly string[], now: number): number {
  let at = now;
  for (const bucket of pacing(pace, names, now)) {
    const perSecond = bucket.perSecond - (bucket === pace.buckets.read ? queuedWritesPerSecond(pace, now) : 0);
    bucket.emptyAt = Math.max(bucket.emptyAt, emptyAtFor(bucket, bucket.size, now)) + SECOND_MS / perSecond;
    at = Math.max(at, bucket.emptyAt, bucket.blockedUntil ?? 0);
  }
  return at;
}

function queuedWritesPerSecond({ buckets }: Pace, now: number): number {
  const queued = Object.entries(buckets).filter(([name, { emptyAt }]) => !name.endsWith('read') && emptyAt > now);
  return Math.max(0, ...queued.map(([, { perSecond }]) => perSecond));
}

function pacing(pace: Pace, names: readonly string[], now: number): Bucket[] {
  return names
    .flatMap((name) => pace.buckets[name] ?? [])
    .filter(
      (bucket) =>
        (bucket.blockedUntil ?? 0) > now || bucket.emptyAt > emptyAtFor(bucket, bucket.size * RESTED_SHARE, now),
    );
}

function remainingIn({ headers }: ArmResponse, kind: CallKind): number {
  const counts = [`subscription-${kind}s`, `subscription-global-${kind}s`, `tenant-${kind}s`]
    .map((name) => Number.parseInt(headers[`x-ms-ratelimit-remaining-${name}`] ?? '', 10))
    .filter(Number.isFinite);
  return Math.min(...counts);
}
