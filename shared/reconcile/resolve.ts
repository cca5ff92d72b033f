import { hasFailed } from '../arm/answers.ts';
import { factsOf, isSetting, withDefaults } from '../catalog/facts.ts';
import { kindOfType } from '../catalog/kinds.ts';
import { bodyOf, idOf, isArmKind, isOneSegment, templateOf, type Input, type Template } from '../mapping/template.ts';
import {
  armIdOf,
  hasType,
  groupOf,
  isWithin,
  keyOf,
  labelOf,
  mapAll,
  parseKey,
  sameId,
  secretMark,
  textAt,
  unique,
  without,
} from '../model/index.ts';
import type { Declared, JsonObject, Manifest, ObjectKey, Path } from '../model/index.ts';
import {
  declarationsOf,
  entryName,
  isReadOnly,
  isReady,
  isShareable,
  lifeOf,
  revisionOf,
  targetOf,
} from '../state/index.ts';
import type { Directory, ObjectRow, Target } from '../state/index.ts';

const MOST_SHOWN = 500;

/** A dependency of an object. */
export interface Need {
  /** Where the edge goes. */
  target: Target;
  /** An object's key, or for `external` an ARM id. */
  name: string;
  /** `external`: nothing declares it, so Azure has to be asked. `valueless`: a ConfigMap or Secret lacks `entry`. */
  state: 'ready' | 'unready' | 'deleting' | 'undeclared' | 'valueless' | 'external';
  entry?: string;
  /** `target` is the id of the object named, and not of something inside it. */
  readable?: boolean;
  /** The parent has failed, perhaps because of this child, so the child does not wait for it. */
  hasFailed?: boolean;
  /** Inferred at admission, and not stated by any reference. */
  implied?: boolean;
  /** Where the reference is in the manifest. */
  path?: Path;
}

/** An object with its references followed. */
export interface Resolved {
  template: Template;
  /** Absent while the owner has no id. */
  id?: string;
  /** The identity of the nearest ancestor that has one, as that ancestor's object last saw it. */
  ownerIdentity?: string;
  wanted: JsonObject;
  /** False while `wanted` holds values that are not known. */
  complete: boolean;
  needs: Need[];
  /** The ids of the resources whose exported values it reads. */
  producers: string[];
  /** Keyed by the placeholder that stands for each secret in `wanted`. */
  secrets: Map<string, { entry: string; sealed: string }>;
}

export type Located = Resolved & { id: string };

interface Followed {
  needs: Need[];
  value?: string;
  identity?: string;
  producer?: string;
  secret?: { entry: string; sealed: string };
}

export function isResource({ apiVersion, kind }: Manifest): boolean {
  return isArmKind(groupOf(apiVersion), kind);
}

export async function resolve(directory: Directory, row: ObjectRow): Promise<Resolved> {
  const template = templateOf(row.manifest);
  const owner = await withFailedParent(directory, row, await followOwner(directory, row, template));
  const name = await followName(directory, row, template);
  const id = owner.value && name.value ? idOf({ ...template, azureName: name.value }, owner.value) : undefined;
  const spread = (await mapAll(template.inputs, (input) => withKeys(directory, row, input))).flat();
  // A resource that is only read is sent nothing, so it needs none of what its spec cites.
  const inputs = isReadOnly(row.manifest) ? [] : spread;
  const followed = new Map(
    await mapAll(inputs, async (input) => [input, await follow(directory, row, id, input)] as const),
  );
  const after = await mapAll(row.after ?? [], (key) => followKey(directory, key));
  const implied = (await mapAll(row.implied ?? [], (key) => followImplied(directory, key)))
    .filter(({ state }) => state === 'ready' || state === 'unready')
    .map((need) => ({ ...need, implied: true }));

  const values = [...followed.values()];
  // A read-only object has no claim, so events find it by an edge to its own id.
  const watched: Need[] =
    id && isReadOnly(row.manifest) ? [{ target: id.toLowerCase(), name: row.key, state: 'ready' }] : [];
  const mayFollow = isShareable(id) && !isReadOnly(row.manifest) && !row.progress.claimed;
  const manager = mayFollow ? await directory.claimant(id) : undefined;
  if (id && manager && manager.key !== row.key) watched.push(...sharingNeeds(row, id));
  return {
    template,
    id,
    ownerIdentity: owner.identity,
    wanted: bodyOf({ ...template, inputs: spread }, (input) => followed.get(input)?.value),
    complete: id !== undefined && values.every(({ value }) => value !== undefined),
    needs: [...[owner, name, ...values, ...after].flatMap(({ needs }) => needs), ...implied, ...watched],
    producers: [name, ...values].flatMap(({ producer }) => producer ?? []),
    secrets: new Map(values.flatMap(({ value, secret }) => (secret && value ? [[value, secret] as const] : []))),
  };
}

/**
 * The edges of an object whose group another object manages. The first lets the other declarers find it, and the second
 * wakes it when the group is Ready.
 */
export function sharingNeeds({ key }: ObjectRow, id: string): Need[] {
  return [declarationsOf(id), id.toLowerCase()].map((target) => ({ target, name: key, state: 'ready' }));
}

export function targetsOf(needs: readonly Need[]): Target[] {
  return unique(needs.map(({ target }) => target));
}

/** Needs that the table alone shows to be unmet. */
export function unmet(needs: readonly Need[]): Need[] {
  return needs.filter(({ state }) => state !== 'ready' && state !== 'external');
}

/** The dependencies that the status shows. */
export function dependenciesOf(needs: readonly Need[], own: ObjectKey): string[] {
  return without(unique(needs.map(({ name }) => name)), [own]).slice(0, MOST_SHOWN);
}

export function declaredOf(
  { key, manifest, progress: { exists = false } }: ObjectRow,
  { id, template, wanted }: Located,
): Declared {
  const body = exists ? wanted : withDefaults(id, wanted).body;
  return {
    label: labelOf(parseKey(key)),
    id,
    apiVersion: template.apiVersion,
    body,
    readOnly: isReadOnly(manifest),
    exists,
  };
}

export async function followKey(directory: Directory, key: ObjectKey, path?: Path): Promise<Followed> {
  const row = await directory.row(key);
  return { needs: [needOf(key, row, path)], value: row?.progress.armId, identity: row && identityAt(row) };
}

/**
 * An implied dependency is met if it has ever been Ready at its current generation. It may be unready now only for lack
 * of this object's write, and waiting would then deadlock.
 */
async function followImplied(directory: Directory, key: ObjectKey): Promise<Need> {
  const row = await directory.row(key);
  const need = needOf(key, row);
  const isInPlace = row?.progress.exists && row.progress.readyGenerations.includes(row.generation);
  return need.state === 'unready' && isInPlace ? { ...need, state: 'ready' } : need;
}

function identityAt(row: ObjectRow): string | undefined {
  return lifeOf(row)?.identity ?? lifeOf(row)?.ownerIdentity;
}

export function needOf(key: ObjectKey, row: ObjectRow | undefined, path?: Path): Need {
  if (!row) return { target: key, name: key, state: 'undeclared', path };
  const state = row.deleting ? 'deleting' : isReady(row) ? 'ready' : 'unready';
  const readable = row.progress.armId !== undefined && !row.progress.heldBy;
  return { target: targetOf(row), name: key, state, readable, path };
}

/**
 * A parent's repair resends its children unchanged, so it cannot fix a failed child. A child with an unconfirmed write
 * therefore does not wait for a failing parent.
 */
async function withFailedParent(directory: Directory, { progress }: ObjectRow, owner: Followed): Promise<Followed> {
  if (!progress.sent || !factsOf(progress.armId ?? '').writtenInParent) return owner;
  const needs = await mapAll(owner.needs, async (need): Promise<Need> => {
    const parent = need.state === 'unready' ? await directory.row(need.name) : undefined;
    return parent && isFailing(parent) ? { ...need, state: 'ready', hasFailed: true } : need;
  });
  return { ...owner, needs };
}

/** Whether Azure shows the object's resource as failed, and the object's own write has not fixed that. */
export function isFailing({ revision, progress }: ObjectRow): boolean {
  const hasGivenUp = progress.revision === revision && ['Retrying', 'Stalled'].includes(progress.state.phase);
  return hasGivenUp && progress.write.is === 'idle' && hasFailed(textAt(progress.azure, 'provisioningState') ?? '');
}

async function followOwner(directory: Directory, row: ObjectRow, { owner }: Template): Promise<Followed> {
  const path = ['spec', 'owner'];
  if (!owner) return { needs: [], value: row.subscription && `/subscriptions/${row.subscription}` };
  return 'ref' in owner ? followKey(directory, keyOf(owner.ref), path) : followId(directory, owner.armId, path);
}

/** A value that could not be one segment of an id counts as missing. */
async function followName(directory: Directory, row: ObjectRow, { azureName, nameInput }: Template): Promise<Followed> {
  if (!nameInput) return { needs: [], value: azureName };
  const followed = await follow(directory, row, undefined, nameInput);
  if (followed.value === undefined || isOneSegment(followed.value)) return followed;
  return { needs: followed.needs.map((need) => (need.entry ? { ...need, state: 'valueless' } : need)) };
}

/** A map that a Secret fills has one more input for each of that Secret's keys. */
async function withKeys(directory: Directory, row: ObjectRow, input: Input): Promise<Input[]> {
  if (input.type !== 'secretMap') return [input];
  const holder = holderKey(row, 'Secret', input.name);
  const declared = Object.keys((await directory.row(holder))?.manifest.data ?? {});
  const keys = unique(declared, await directory.outputKeys(holder)).sort();
  return [input, ...keys.map((key): Input => ({ ...input, type: 'secret', key, wire: [...input.wire, key] }))];
}

/** A Secret is there once it is declared, or another object exports to it. */
async function followSecret(directory: Directory, holder: ObjectKey, path: Path): Promise<Followed> {
  const declared = await directory.row(holder);
  const isThere = declared !== undefined || (await directory.outputKeys(holder)).length > 0;
  const state = declared?.deleting ? 'deleting' : isThere ? 'ready' : 'undeclared';
  return { needs: [{ target: holder, name: holder, state, path }], value: isThere ? '' : undefined };
}

function holderKey({ manifest }: ObjectRow, kind: string, name: string): ObjectKey {
  return keyOf({ namespace: manifest.metadata.namespace, group: '', kind, name });
}

async function follow(directory: Directory, row: ObjectRow, id: string | undefined, input: Input): Promise<Followed> {
  switch (input.type) {
    case 'object': {
      const followed = await followKey(directory, keyOf(input.ref), input.path);
      return isInside(followed.value, id) ? { needs: [], value: followed.value } : followed;
    }
    case 'armId':
      return isInside(input.id, id) ? { needs: [], value: input.id } : followCited(directory, id, input);
    case 'wellKnown':
      return { needs: [], value: textAt(row.progress.wellKnown, input.name) };
    case 'config':
    case 'secret':
      return followValue(directory, row, input);
    case 'secretMap':
      return followSecret(directory, holderKey(row, 'Secret', input.name), input.path);
  }
}

async function followCited(
  directory: Directory,
  own: string | undefined,
  { id, path }: Extract<Input, { type: 'armId' }>,
): Promise<Followed> {
  const followed = await followId(directory, id, path);
  const { mayCiteMissing } = factsOf(own ?? '');
  if (!mayCiteMissing || !hasType(id, mayCiteMissing)) return followed;
  const needs = followed.needs.map((need): Need => (need.state === 'external' ? { ...need, state: 'ready' } : need));
  return { ...followed, needs };
}

function isInside(cited: string | undefined, own: string | undefined): boolean {
  return cited !== undefined && own !== undefined && isWithin(cited, own);
}

/** Depends on the object that declares the id, or else its nearest ancestor. An undeclared id is checked in Azure. */
async function followId(directory: Directory, id: string, path: Path): Promise<Followed> {
  const { ancestors, resourceGroup } = armIdOf(id);
  const target = id.toLowerCase();
  const uncovered: string[] = [];
  let match: ObjectRow | undefined;
  for (const candidate of [id, ...ancestors.slice(0, -1)]) {
    match = await directory.claimant(candidate);
    if (match) break;
    uncovered.push(candidate);
  }

  const needs = match ? [needOf(match.key, match, path)] : [];
  if (!sameId(match?.progress.armId, id)) {
    // Inner ids, such as a load balancer's probe, have no endpoint of their own: their resource stands for them.
    const readable = uncovered.find((candidate) => kindOfType(armIdOf(candidate).type));
    const external = resourceGroup !== undefined && readable !== undefined;
    if (external) needs.push({ target, name: readable, state: 'external', path });
    else needs.push({ target, name: match?.key ?? id, state: 'ready', path });
  }
  return { needs, value: id, identity: match && uncovered.every(isSetting) ? identityAt(match) : undefined };
}

async function followValue(
  directory: Directory,
  row: ObjectRow,
  input: Extract<Input, { type: 'config' | 'secret' }>,
): Promise<Followed> {
  const kind = input.type === 'config' ? 'ConfigMap' : 'Secret';
  const holder = holderKey(row, kind, input.name);
  const entry = entryName(holder, input.key);
  const output = await directory.output(entry);
  const declared = output ? undefined : await directory.row(holder);
  const stored = output ? output.value : textAt(declared?.manifest.data, input.key);

  const state = declared?.deleting ? 'deleting' : stored === undefined ? 'valueless' : 'ready';
  const { needs: more = [], value: producer } = output ? await followKey(directory, output.producer, input.path) : {};
  const needs: Need[] = [{ target: holder, name: holder, state, entry, path: input.path }, ...more];
  if (stored === undefined || input.type === 'config') return { needs, value: stored, producer };
  return {
    needs,
    value: secretMark(input.name, input.key, revisionOf(stored)),
    producer,
    secret: { entry, sealed: stored },
  };
}
