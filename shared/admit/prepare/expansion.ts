import { azureClusterNamedBy, BLUEPRINT_KINDS, blueprintOf, INPUT_KINDS, roleOf } from '../../blueprints/index.ts';
import { mapAll, unique } from '../../model/collections.ts';
import { isError } from '../../model/finding.ts';
import { actorOf } from '../../model/identities.ts';
import { answer, type Answers } from '../../model/inquiry.ts';
import { documentOf, keyOf, labelOf, parseKey, refOf, type Document, type ObjectKey } from '../../model/manifest.ts';
import { isResource, lookups } from '../../reconcile/index.ts';
import { lifeOf, listLiveRows, type ObjectRow } from '../../state/index.ts';
import { isStorableName, type GroupKind } from '../kind-names.ts';
import { declare, sameManifest, type Admission } from './declare.ts';
import { checkOne } from './documents.ts';
import type { Entry, Overlay } from './overlay.ts';
import { place, type IsDropped } from './placement.ts';
import { remove } from './removal.ts';

/** The expansion of one namespace's blueprints. */
interface Round {
  admission: Admission;
  inputs: Document[];
  /** The request's documents whose stored objects are parts. */
  copies: Map<ObjectKey, Document>;
  isDropped: IsDropped;
  /** Blueprints that this request expands again or prunes. Another blueprint may take over their stored parts. */
  restated: Set<ObjectKey>;
}

/** Stored parts that a blueprint no longer makes. */
interface Leftovers {
  blueprint: Entry;
  former: ObjectRow[];
  released: ObjectKey[];
}

function roleAt(key: ObjectKey): ReturnType<typeof roleOf> {
  const { group, kind } = parseKey(key);
  return roleOf(group, kind);
}

/** A blueprint is expanded again whenever it, or an input that bears on it, is in a request. */
export async function expandBlueprints(
  admission: Admission,
  copies: Map<ObjectKey, Document>,
  isDropped: IsDropped,
): Promise<void> {
  const { overlay } = admission;
  const touched = overlay.declared.filter(({ row }) => roleAt(row.key));
  if (touched.length + copies.size === 0 || touched.some(({ flawed }) => flawed)) return;
  for (const entry of touched) await warnIfAlone(overlay, entry);
  const leftovers: Leftovers[] = [];
  for (const namespace of unique(touched.map(({ row }) => row.manifest.metadata.namespace))) {
    const here = touched.filter(({ row }) => row.manifest.metadata.namespace === namespace);
    const { blueprints, ...found } = await gather(admission, namespace, here, isDropped);
    const round: Round = { ...found, admission, copies, isDropped };
    for (const blueprint of blueprints) leftovers.push(...(await expandOne(round, blueprint)));
  }
  await declareFormerParts(admission, copies, isDropped);
  // Only after all are expanded is it known which leftover parts another blueprint or document has taken over.
  for (const each of leftovers) removeLeftovers(admission, each);
  // An object whose owner is a part was placed before that owner had an id.
  const unplaced = overlay.declared.filter(({ row }) => isResource(row.manifest) && row.progress.armId === undefined);
  if (!overlay.findings.some(isError)) await place(admission, unplaced, isDropped);
}

async function warnIfAlone(overlay: Overlay, entry: Entry): Promise<void> {
  const ref = azureClusterNamedBy(entry.row.manifest);
  if (!ref || (isStorableName(ref.name) && (await overlay.row(keyOf(ref))))) return;
  overlay.report(entry, ['spec', 'infrastructureRef', 'name'], {
    severity: 'warning',
    code: 'NotDeclared',
    message: `Nobody has declared ${labelOf(ref)}, and a Cluster builds nothing by itself.`,
    fix: 'Apply it too, or correct the name.',
  });
}

/** The blueprints to expand, in order, and the inputs as the request would leave them. */
async function gather(
  admission: Admission,
  namespace: string,
  touched: Entry[],
  isDropped: IsDropped,
): Promise<Pick<Round, 'inputs' | 'restated'> & { blueprints: Entry[] }> {
  const { overlay, options } = admission;
  const isPruned = (row: ObjectRow): boolean => options.prune === true && isDropped(row);
  const storedOthers = async (kinds: readonly GroupKind[]): Promise<ObjectRow[]> => {
    const rows = await mapAll(kinds, ({ group, kind }) => listLiveRows(overlay.store, namespace, `${group}/${kind}/`));
    return rows.flat().filter((row) => !row.deleting && !overlay.entries.has(row.key));
  };
  const given = touched.filter(({ row }) => roleAt(row.key) === 'input').flatMap(({ document }) => document ?? []);
  const storedInputs = (await storedOthers(INPUT_KINDS)).filter((row) => !isPruned(row));
  const inputs = [...given, ...storedInputs.map(({ manifest }) => documentOf(manifest))];

  const blueprints = touched.filter(({ row }) => roleAt(row.key) === 'blueprint');
  const others = given.length > 0 || options.prune ? await storedOthers(BLUEPRINT_KINDS) : [];
  for (const { manifest, stack } of others.filter((row) => !isPruned(row))) {
    if (
      !blueprintOf(manifest)
        .inputsOf(manifest, inputs)
        .some((input) => given.includes(input))
    )
      continue;
    blueprints.push(await declare({ ...admission, options: { stack } }, documentOf(manifest)));
  }
  const rankOf = ({ row }: Entry): number => BLUEPRINT_KINDS.findIndex(({ kind }) => kind === row.manifest.kind);
  return {
    inputs,
    blueprints: blueprints.toSorted((a, b) => rankOf(a) - rankOf(b)),
    restated: new Set([...blueprints.map(({ row }) => row), ...others.filter(isPruned)].map(({ key }) => key)),
  };
}

async function expandOne(round: Round, blueprint: Entry): Promise<Leftovers[]> {
  const { admission, inputs, isDropped, restated } = round;
  const { overlay, ports } = admission;
  const { row, stored, document = documentOf(row.manifest) } = blueprint;
  const known = await mapAll([...(stored?.parts ?? []), ...(stored?.formerParts ?? [])], (key) =>
    overlay.stored.row(key),
  );
  const before = known.filter((part): part is ObjectRow => part?.partOf === row.key);
  const context = {
    inputs,
    subscription: row.subscription,
    parts: before.map((part) => ({
      manifest: part.manifest,
      armId: part.progress.armId,
      origin: lifeOf(part)?.origin,
    })),
  };
  // Hide the blueprint's own stored parts, or it would take them for other objects that already manage its resources.
  const answers = lookups(ports, actorOf(row.manifest), overlay);
  const declared: typeof answers.declared = async (id) => {
    const manager = await overlay.claimant(id);
    return manager?.partOf === row.key ? undefined : answers.declared(id);
  };
  const ownAnswers: Answers = { ...answers, declared };
  const { parts, release, findings } = await answer(blueprintOf(row.manifest).expand(document, context), ownAnswers);
  overlay.findings.push(...findings);
  if (parts.length === 0 && findings.some(isError)) return [];

  const entries: Entry[] = [];
  for (const part of parts) entries.push(...(await declarePart(round, blueprint, part)));
  row.parts = entries.map((entry) => entry.row.key);
  await place(admission, entries, (rival) => (rival.partOf ? restated.has(rival.partOf) : isDropped(rival)));
  return [{ blueprint, former: before.filter(({ key }) => !row.parts?.includes(key)), released: release.map(keyOf) }];
}

/**
 * A part becomes a standalone object if its blueprint no longer makes it and the request declares it with a different
 * manifest.
 */
async function declareFormerParts(
  admission: Admission,
  copies: Map<ObjectKey, Document>,
  isDropped: IsDropped,
): Promise<void> {
  const { overlay, options } = admission;
  const entries: Entry[] = [];
  for (const [key, document] of copies) {
    const stored = await overlay.stored.row(key);
    if (!stored?.partOf || overlay.entries.has(key) || overlay.vacated.has(key)) continue;
    const whole = await overlay.stored.row(stored.partOf);
    const isLetGo = overlay.entries.has(stored.partOf) || (options.prune && whole && isDropped(whole));
    if (!isLetGo || sameManifest(stored.manifest, document.manifest)) continue;
    copies.delete(key);
    entries.push(await declare(admission, document));
  }
  await place(admission, entries, isDropped);
}

function removeLeftovers(admission: Admission, { blueprint, former, released }: Leftovers): void {
  const { entries, vacated } = admission.overlay;
  const leaving = former.filter(({ key }) => !vacated.has(key) && !entries.has(key));
  for (const part of leaving) remove(admission, part, released.includes(part.key));
  blueprint.row.formerParts = leaving.map(({ key }) => key);
}

async function declarePart(round: Round, blueprint: Entry, part: Document): Promise<Entry[]> {
  const { admission, copies } = round;
  const { overlay } = admission;
  const key = keyOf(refOf(part.manifest));
  const { manifest = part.manifest, findings } = checkOne(part);
  overlay.findings.push(...findings);

  if (!(await isFree(round, key))) {
    overlay.report(blueprint, ['metadata', 'name'], {
      code: 'AlreadyManaged',
      message: `It needs the name ${labelOf(parseKey(key))} for one of its parts, and another object has it.`,
      fix: overlay.entries.has(key)
        ? 'Declare it only once, or rename one of the two.'
        : 'Rename the other object, or pass takeOver (--take-over) to make it a part.',
    });
    return [];
  }
  const copy = copies.get(key);
  if (copy && sameManifest(copy.manifest, manifest)) copies.delete(key);
  return [await declare(admission, { ...part, manifest, flawed: findings.some(isError) }, blueprint.row.key)];
}

/** Whether a part may take this key. If so, a stored object with the key becomes the part, and keeps its resource. */
async function isFree(
  { admission: { overlay, options }, isDropped, restated }: Round,
  key: ObjectKey,
): Promise<boolean> {
  if (overlay.entries.has(key)) return false;
  const other = await overlay.row(key);
  if (!other || options.takeOver) return true;
  return other.partOf ? restated.has(other.partOf) : isDropped(other);
}

/**
 * `get -o yaml` prints parts too, so a request may contain them. An unchanged part is ignored. An edited one is
 * refused, since the edit would be lost.
 */
export async function refuseEditedParts(overlay: Overlay, copies: Map<ObjectKey, Document>): Promise<void> {
  for (const [key, document] of copies) {
    const stored = await overlay.stored.row(key);
    if (!stored?.partOf || sameManifest(stored.manifest, document.manifest)) continue;
    const whole = labelOf(parseKey(stored.partOf));
    overlay.report({ row: { ...stored, partOf: undefined }, document }, ['metadata', 'name'], {
      code: 'PartOfBlueprint',
      message: `${labelOf(parseKey(key))} is made by ${whole}, and cannot be changed by itself.`,
      fix: `Change ${whole} instead.`,
    });
  }
}
