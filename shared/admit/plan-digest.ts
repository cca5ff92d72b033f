// A plan's digest. The server keeps no plan, so the digest also carries short checksums that locate a difference.
import { groupBy, mapAll } from '../model/collections.ts';
import { canonical, isObject, mapStrings, textAt, type Json } from '../model/json.ts';
import { keyOf } from '../model/manifest.ts';
import type { Cipher } from '../model/ports.ts';
import type { PlannedResource, PlanView } from '../model/views.ts';
import { entryName, isSecret, openValue, revisionOf, stacksOf, type ObjectRow } from '../state/index.ts';
import { forecastOf, type Basis } from './plan.ts';
import type { Prepared } from './prepare/prepare.ts';

/** What the request asks for, what is stored for its objects, and what it would do in Azure. */
export const ASPECTS = ['asked', 'stored', 'effect'] as const;
export type Aspect = (typeof ASPECTS)[number];

/**
 * Each resource is hashed into one of eight buckets in each of two rows. It can have changed only if the checksums of
 * both its buckets have.
 */
const ROWS = 2;
const BUCKETS = 8;
const HEX = { whole: 32, aspect: 4, bucket: 2 };
/** Change this whenever the inputs of a digest change. */
const VERSION = 'p1';
const FORM = new RegExp(`^${VERSION}-[0-9a-f]{32}-([0-9a-f]{12})-([0-9a-f]{32})$`);
/** Azure changes these by itself, without any change to the resource. */
const VOLATILE = /^(etag|provisioningState|systemData)$/i;

export interface DigestedPlan extends PlanView {
  digest: string;
}

/** Planning mutates the rows of `prepared` to their predicted final state, so they must not be stored afterwards. */
export async function digestedPlanOf(prepared: Prepared): Promise<DigestedPlan> {
  const { entries, overlay, ports } = prepared;
  const { cipher } = ports;
  const asked = new Map(entries.map(({ row }) => [row.key, declarationOf(cipher, row)]));
  const stored = new Map(
    entries.map(({ row, stored, overrides }) => [
      row.key,
      [stored, overrides].map((each) => declarationOf(cipher, each)),
    ]),
  );
  const { plan, bases } = await forecastOf(prepared);

  // Objects that share a resource count as one, since either may be the one that lists the write.
  const units = await mapAll(groupBy(plan.resources, unitOf), async ([unit, resources]) => {
    const keys = resources.map((resource) => keyOf(resource));
    // Include the objects whose exports are read: an accepted change that has not reached Azure yet will change those
    // values.
    const producerIds = keys.flatMap((key) => bases.get(key)?.producers ?? []);
    const producers = await mapAll(producerIds, async (id) => declarationOf(cipher, await overlay.stored.claimant(id)));
    const otherKeys = keys.flatMap((key) => bases.get(key)?.others ?? []);
    const others = await mapAll(otherKeys, async (key) => declarationOf(cipher, await overlay.stored.row(key)));
    const sums: Record<Aspect, string> = {
      asked: sumOf(
        cipher,
        keys.map((key) => asked.get(key)),
      ),
      stored: sumOf(cipher, [...keys.map((key) => stored.get(key)), ...producers, ...others]),
      effect: sumOf(
        cipher,
        resources.map((resource) => effectOf(cipher, resource, bases.get(keyOf(resource)))),
      ),
    };
    return { unit, sums, buckets: bucketsOf(cipher, unit) };
  });

  const short = (length: number, values: unknown[]): string => sumOf(cipher, values).slice(0, length);
  const aspects = ASPECTS.map((aspect) =>
    short(
      HEX.aspect,
      units.map(({ sums }) => [aspect, sums[aspect]]),
    ),
  );
  const buckets = Array.from({ length: ROWS * BUCKETS }, (_, at) =>
    short(
      HEX.bucket,
      units.filter((unit) => unit.buckets.includes(at)),
    ),
  );
  return { ...plan, digest: [VERSION, short(HEX.whole, units), aspects.join(''), buckets.join('')].join('-') };
}

/**
 * Where a plan differs from the plan whose digest was `expected`; undefined if `expected` is malformed. The checksums
 * are short and can collide, so use this only to explain a mismatch, never to detect one.
 */
export function differencesFrom(
  cipher: Cipher,
  expected: string,
  plan: DigestedPlan,
): { aspects: Aspect[]; resources: PlannedResource[] } | undefined {
  const [then, now] = [FORM.exec(expected), FORM.exec(plan.digest)];
  if (!then || !now) return undefined;
  const differs = (part: number, length: number, at: number): boolean =>
    then[part]?.slice(at * length, (at + 1) * length) !== now[part]?.slice(at * length, (at + 1) * length);
  return {
    aspects: ASPECTS.filter((_, at) => differs(1, HEX.aspect, at)),
    resources: plan.resources.filter((resource) =>
      bucketsOf(cipher, unitOf(resource)).every((at) => differs(2, HEX.bucket, at)),
    ),
  };
}

function unitOf(resource: PlannedResource): string {
  return resource.armId?.toLowerCase() ?? keyOf(resource);
}

function bucketsOf(cipher: Cipher, unit: string): number[] {
  const bytes = Buffer.from(cipher.sign(unit), 'hex');
  return Array.from({ length: ROWS }, (_, row) => row * BUCKETS + (bytes.readUInt8(row) % BUCKETS));
}

/** A keyed hash, since the values hold secrets. Their order does not affect it. */
function sumOf(cipher: Cipher, values: readonly unknown[]): string {
  return cipher.sign(values.map(canonical).sort().join('\n'));
}

/** Consent is left out: it allows a deletion that the plan shows, and a dry run is how a caller learns to give it. */
function declarationOf(cipher: Cipher, row: ObjectRow | undefined): unknown {
  if (!row) return undefined;
  const { key, manifest, partOf, subscription, deleting } = row;
  const opened = (name: string): [string, string] => [
    name,
    valueOf(cipher, { entry: entryName(key, name), sealed: textAt(manifest.data, name) ?? '' }),
  ];
  const data = isSecret(key) ? Object.fromEntries(Object.keys(manifest.data ?? {}).map(opened)) : manifest.data;
  const removal = deleting && (deleting.detach ? 'detach' : 'delete');
  return { key, manifest: { ...manifest, data }, stacks: stacksOf(row).toSorted(), partOf, subscription, removal };
}

/** A new secret gets a random revision each time that it is planned, so the digest uses the decrypted value. */
function valueOf(cipher: Cipher, { entry, sealed }: { entry: string; sealed: string }): string {
  return openValue(cipher, entry, sealed) ?? revisionOf(sealed);
}

/**
 * Every field of the planned resource goes into the digest, so a new field needs no code here. The exceptions are
 * redundant: `note` only restates other fields, `basis` has the request's body, and an `undeclared` member is in
 * `changes` if anything is done to it.
 */
function effectOf(cipher: Cipher, resource: PlannedResource, basis: Basis = {}): Json {
  const { namespace, group, kind, name, note, request, undeclared, ...shown } = resource;
  const { secrets, producers, ...unshown } = basis;
  const withValues = mapStrings({ shown, unshown } as unknown as Json, (text) => {
    const secret = secrets?.get(text);
    return secret ? valueOf(cipher, secret) : text;
  });
  return normalized(withValues);
}

/**
 * Sorts lists of objects and drops volatile fields, so that equal plans get equal digests. Azure returns members in any
 * order, and changes follow the order of the manifest's keys.
 */
function normalized(value: Json): Json {
  if (Array.isArray(value)) {
    const items = value.map(normalized);
    if (!items.every(isObject)) return items;
    const texts = new Map(items.map((item) => [item, canonical(item)]));
    return items.toSorted((a, b) => ((texts.get(a) ?? '') < (texts.get(b) ?? '') ? -1 : 1));
  }
  if (!isObject(value)) return value;
  const kept = Object.entries(value).filter(([name]) => !VOLATILE.test(name));
  return Object.fromEntries(kept.map(([name, member]) => [name, normalized(member ?? null)]));
}
