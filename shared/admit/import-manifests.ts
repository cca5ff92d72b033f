import { factsOf } from '../catalog/facts.ts';
import { kindOfType } from '../catalog/kinds.ts';
import { asoVersionOf } from '../mapping/api-version.ts';
import { ARM_RESOURCE } from '../mapping/references.ts';
import { ARM_RESOURCE_VERSION } from '../mapping/target.ts';
import { checkSpec } from '../mapping/template.ts';
import { writeBody, writeSpec, type Writing } from '../mapping/write-spec.ts';
import { armIdOf, isWithin, RESOURCE_GROUP_TYPE, sameId } from '../model/arm-id.ts';
import { listed } from '../model/collections.ts';
import { isError } from '../model/finding.ts';
import { textAt, type JsonObject } from '../model/json.ts';
import { ANNOTATIONS, documentOf, labelOf, type Manifest } from '../model/manifest.ts';
import { splitInline, type Found } from './import-family.ts';
import { inlineChildIdsOf, makerOf, withoutDerived } from './import-rules.ts';
import { withoutReturnedSecrets } from './import-secrets.ts';

export type { Found } from './import-family.ts';

export interface Imported {
  manifests: Manifest[];
  warnings: string[];
}

interface Entry {
  found: Found;
  ref: { group: string; kind: string; name: string };
  /** The entries that this entry depends on. */
  needs: Set<Entry>;
}

/** By lower-case id. */
type Entries = Map<string, Entry>;

const MAX_NAME_LENGTH = 120;
const RECORD_NAMES: Record<string, string> = { '@': 'apex', '*': 'wildcard' };

/**
 * Manifests that describe these resources as they are. The first resource is the one asked for, and is kept even if
 * Azure created it.
 */
export function manifestsOf(resources: Found[], namespace: string): Imported {
  const warnings: string[] = [];
  const entries = entriesOf(select(resources, warnings));
  for (const entry of entries.values()) {
    const holder = nearestEntry(entries, armIdOf(entry.found.id).ancestors[0] ?? '');
    if (holder) entry.needs.add(holder);
  }
  const manifests = [...entries.values()].map((entry) => manifestOf(entry, entries, namespace, warnings));

  for (const { resource, path, message } of manifests.flatMap((one) =>
    checkSpec(documentOf(one)).findings.filter(isError),
  ))
    warnings.push(`${resource} needs an edit at ${path}: ${message}`);
  const unknown = [...entries.values()].filter(({ ref }) => ref.kind === ARM_RESOURCE.kind);
  for (const type of new Set(unknown.map(({ found }) => armIdOf(found.id).type)))
    warnings.push(`The catalog lacks ${type}. Its ArmResource may hold read-only values: review it before applying.`);
  return { manifests, warnings };
}

/** The resources to import, parents before their children, without those that Azure or a service created. */
function select(resources: Found[], warnings: string[]): Found[] {
  const all = new Map(resources.flatMap(splitInline).map((found) => [found.id.toLowerCase(), found]));
  const sortKey = (id: string): string => id.replaceAll('/', '\0');
  const sorted = [...all].sort(([a], [b]) => (sortKey(a) < sortKey(b) ? -1 : 1)).map(([, found]) => found);
  return sorted.filter((found) => {
    const parent = all.get(armIdOf(found.id).ancestors[0]?.toLowerCase() ?? '');
    if (parent && inlineChildIdsOf(parent).some((id) => sameId(id, found.id))) return false;
    const maker = makerOf(found, parent);
    if (!maker) return true;
    const isAskedFor = sameId(found.id, resources[0]?.id);
    if (isAskedFor) warnings.push(`${found.id} is managed by ${maker}, which may undo changes to it.`);
    else if (maker !== 'Azure') warnings.push(`Left out ${found.id}: it is managed by ${maker}.`);
    return isAskedFor;
  });
}

function azureNameOf({ id, body }: Found): string {
  const [inId, stated] = [armIdOf(id).name, textAt(body, 'name')];
  return stated && sameId(stated, inId) ? stated : inId;
}

/** A child is named after its parent too: many networks have a subnet called `default`. */
function objectNameOf(found: Found): string {
  const { type, name, ancestors } = armIdOf(found.id);
  const parent = type.split('/').length > 2 ? armIdOf(ancestors[0] ?? '').name.toLowerCase() : '';
  const own = name.toLowerCase().replaceAll(/[@*]/g, (sign) => RECORD_NAMES[sign] ?? '');
  const labels = (own.startsWith(parent) ? own : `${parent}-${own}`)
    .normalize('NFKD')
    .replaceAll(/\p{M}/gu, '')
    .slice(0, MAX_NAME_LENGTH)
    .split('.')
    .map((label) => label.replaceAll(/[^a-z\d-]+/g, '-').replaceAll(/^-+|-+$/g, ''));
  return labels.filter(Boolean).join('.') || 'resource';
}

function entriesOf(resources: Found[]): Entries {
  const entries: Entries = new Map();
  const taken = new Set<string>();
  for (const found of resources) {
    const { group, kind } = kindOfType(armIdOf(found.id).type) ?? ARM_RESOURCE;
    const stem = objectNameOf(found);
    let name = stem;
    for (let number = 2; taken.has(`${kind}/${name}`); number++) name = `${stem}-${number}`;
    taken.add(`${kind}/${name}`);
    entries.set(found.id.toLowerCase(), { found, ref: { group, kind, name }, needs: new Set() });
  }
  return entries;
}

/** The entry for the id, or else for its nearest ancestor that has one. */
function nearestEntry(entries: Entries, id: string): Entry | undefined {
  const candidates = id === '' ? [] : [id, ...armIdOf(id).ancestors];
  return candidates.map((candidate) => entries.get(candidate.toLowerCase())).find(Boolean);
}

function comesAfter(entry: Entry, other: Entry): boolean {
  const reached = new Set([entry]);
  for (const next of reached) for (const need of next.needs) reached.add(need);
  return reached.has(other);
}

function referenceTo(id: string, from: Entry, entries: Entries, warnings: string[]): JsonObject | undefined {
  const target = isWithin(id, from.found.id) ? undefined : nearestEntry(entries, id);
  if (!target) return { armId: id };
  if (comesAfter(target, from)) {
    warnings.push(`${labelOf(from.ref)} does not cite ${id}, which would make a cycle. Azure keeps the link.`);
    return undefined;
  }
  from.needs.add(target);
  return sameId(target.found.id, id) ? { ...target.ref } : { armId: id };
}

function ownerOf({ found }: Entry, entries: Entries): JsonObject | undefined {
  const { type, ancestors } = armIdOf(found.id);
  const [armId] = ancestors;
  if (type === RESOURCE_GROUP_TYPE || armId === undefined) return undefined;
  const owner = entries.get(armId.toLowerCase())?.ref;
  if (!owner) return { armId };
  return kindOfType(type)?.parent?.kind === owner.kind ? { name: owner.name } : { ...owner };
}

function manifestOf(entry: Entry, entries: Entries, namespace: string, warnings: string[]): Manifest {
  const { found, ref } = entry;
  const { type, subscription = '' } = armIdOf(found.id);
  const kind = kindOfType(type);
  const whole = withoutDerived(found, (id) => entries.has(id.toLowerCase()));
  const { body: live, leftOut } = withoutReturnedSecrets(found, whole);
  if (leftOut.length > 0)
    warnings.push(`${labelOf(ref)} leaves out ${listed(leftOut)}, where Azure returned a secret. Azure keeps it.`);
  const { chosenFields, isNamedByUuid } = factsOf(found.id);
  const chosen = chosenFields?.(found.body) ?? [];
  const writing: Writing = { refer: (id) => referenceTo(id, entry, entries, warnings), chosen };

  const azureName = azureNameOf(found);
  const owner = ownerOf(entry, entries);
  const head = { ...((azureName !== ref.name || isNamedByUuid) && { azureName }), ...(owner && { owner }) };
  const annotations = type === RESOURCE_GROUP_TYPE && { annotations: { [ANNOTATIONS.subscription]: subscription } };
  const metadata = { name: ref.name, namespace, ...annotations };
  if (kind) {
    const spec = { ...head, ...writeSpec(kind.shape(found.apiVersion), live, writing) };
    return { apiVersion: `${kind.group}/${asoVersionOf(found.apiVersion)}`, kind: kind.kind, metadata, spec };
  }
  const body = writeBody({ ...live, id: null, name: null, type: null }, writing) ?? {};
  const spec = { type, apiVersion: found.apiVersion, ...head, body };
  return { apiVersion: ARM_RESOURCE_VERSION, kind: ARM_RESOURCE.kind, metadata, spec };
}
