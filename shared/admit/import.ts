import { factsOfType } from '../catalog/facts.ts';
import { KINDS, kindOfType } from '../catalog/kinds.ts';
import { quote } from '../mapping/complaints.ts';
import { armIdOf, hasType, isWithin, parseArmId, RESOURCE_GROUP_TYPE, SUBSCRIPTION_TYPE } from '../model/arm-id.ts';
import { mapAll } from '../model/collections.ts';
import { Refusal } from '../model/finding.ts';
import { armOf, azureIdentityOf, DEFAULT_CREDENTIAL, type Actor } from '../model/identities.ts';
import { textAt } from '../model/json.ts';
import { LIMITS } from '../model/limits.ts';
import { ANNOTATIONS, type Manifest } from '../model/manifest.ts';
import type { Arm, Ports } from '../model/ports.ts';
import { inScopes } from '../model/scopes.ts';
import { secretsOf } from '../reconcile/index.ts';
import { storedDirectory } from '../state/index.ts';
import { childKindsOf, segmentOf, splitInline, type Found } from './import-family.ts';
import { manifestsOf, type Imported } from './import-manifests.ts';
import { isManagedGroup } from './import-rules.ts';
import { RESOURCES_API_VERSION, ImportReader, type Answer } from './import-reader.ts';

export { manifestsOf, type Found, type Imported } from './import-manifests.ts';

interface Gathering {
  reader: ImportReader;
  /** By lower-case id. The resource that was asked for comes first. */
  found: Map<string, Found>;
  warnings: string[];
}

/** Imports with one of the namespace's identities, and returns manifests that use the same identity. */
export async function importAs(ports: Ports, actor: Actor, armId: string): Promise<Imported> {
  const { namespace, credential } = actor;
  if (parseArmId(armId) && !inScopes(armId, ports.namespaces.scopesOf(namespace))) {
    const message = `${armId} is outside the scopes of namespace ${namespace}.`;
    throw Refusal.of(403, { code: 'ScopeDenied', message, fix: 'Have the scope added to the namespace.' });
  }
  if (!azureIdentityOf(ports.namespaces, actor)) {
    const message = `Namespace ${namespace} has no identity named ${quote(credential)}.`;
    refuse('IdentityNotGiven', message, 'Name one that plumbline whoami lists.');
  }
  const directory = storedDirectory(ports.store);
  const { manifests, warnings } = await importResources(armOf(ports, actor), armId, namespace, async (id) => {
    const manager = await directory.claimant(id);
    return manager ? secretsOf(ports.cipher, manager) : [];
  });
  return { manifests: manifests.map((manifest) => actingAs(manifest, credential)), warnings };
}

function actingAs(manifest: Manifest, credential: string): Manifest {
  if (credential === DEFAULT_CREDENTIAL) return manifest;
  const annotations = { ...manifest.metadata.annotations, [ANNOTATIONS.credentialFrom]: credential };
  return { ...manifest, metadata: { ...manifest.metadata, annotations } };
}

/** Manifests for a resource with its children, or for a whole group. It only reads. */
export async function importResources(
  arm: Arm,
  armId: string,
  namespace: string,
  secretsAt?: (id: string) => Promise<string[]>,
): Promise<Imported> {
  const gathering: Gathering = { reader: new ImportReader(arm), found: new Map(), warnings: [] };
  const root = await readRoot(gathering.reader, armId);
  await gather(gathering, root);
  if (hasType(root.id, RESOURCE_GROUP_TYPE)) await gatherGroup(gathering, root);
  if (!kindOfType(armIdOf(root.id).type)?.extension) await gatherExtensions(gathering, root);

  const found = await mapAll([...gathering.found.values()], async (each) => ({
    ...each,
    secrets: await secretsAt?.(each.id),
  }));
  const { manifests, warnings } = manifestsOf(found, namespace);
  requireWithinLimit(manifests.length);
  return { manifests, warnings: [...gathering.warnings.sort(), ...warnings] };
}

function refuse(code: string, message: string, fix: string): never {
  throw Refusal.of(422, { code, message, fix });
}

function requireWithinLimit(count: number): void {
  if (count <= LIMITS.objects) return;
  refuse('TooManyObjects', `The import holds more than ${LIMITS.objects} objects.`, 'Import its resources one by one.');
}

async function readRoot(reader: ImportReader, id: string): Promise<Found> {
  const parsed = parseArmId(id);
  const fix = 'Give the id of a resource group or of a resource: /subscriptions/GUID/resourceGroups/GROUP/…';
  if (!parsed) refuse('MalformedArmId', `${quote(id)} is not a well-formed ARM id.`, fix);
  if (parsed.type === SUBSCRIPTION_TYPE || parsed.ancestors.length === 0)
    refuse('UnsupportedScope', 'A whole subscription, or what lies above one, cannot be imported.', fix);

  const version = await reader.apiVersionOf(id);
  if (version.state === 'missing')
    refuse('UnknownArmType', `Azure names no API version for ${parsed.type}.`, 'Check the type in the id.');
  if (version.state === 'unreadable')
    refuse('Unreadable', `The API versions of ${parsed.type} could not be read. ${version.reason}`, version.fix);
  const apiVersion = version.value;
  const answer = await reader.get(id, apiVersion);
  if (answer.state === 'missing')
    throw Refusal.of(404, {
      code: 'NotFound',
      message: `Azure has no ${id}.`,
      fix: 'Check the id and its subscription.',
    });
  if (answer.state === 'unreadable') refuse('Unreadable', `${id} could not be read. ${answer.reason}`, answer.fix);

  const root = { id, apiVersion, body: answer.value };
  if (isManagedGroup(root)) {
    const message = `The group ${parsed.name} belongs to ${textAt(root.body, 'managedBy')}, which manages all in it.`;
    refuse('ManagedResourceGroup', message, 'Import that resource instead.');
  }
  return root;
}

/**
 * A resource that cannot be read is left out with a warning. A transient error fails the import instead, since a retry
 * can give a complete result.
 */
function valueOf<T>({ warnings }: Gathering, path: string, answer: Answer<T>): T | undefined {
  if (answer.state !== 'unreadable') return answer.state === 'found' ? answer.value : undefined;
  if (answer.isTransient) refuse('Unreadable', `${path} could not be read. ${answer.reason}`, answer.fix);
  warnings.push(`Left out ${path}, which could not be read. ${answer.reason}`);
  return undefined;
}

/** Only what lies inside `holder`, whatever else Azure lists. */
async function listWithin(
  gathering: Gathering,
  holder: Found,
  collection: string,
  apiVersion: string,
): Promise<Found[]> {
  const path = `${holder.id}/${collection}`;
  const items = valueOf(gathering, path, await gathering.reader.list(path, apiVersion)) ?? [];
  requireWithinLimit(items.length);
  return items
    .map((body) => ({ id: textAt(body, 'id') ?? '', apiVersion, body }))
    .filter(({ id }) => parseArmId(id) && isWithin(id, holder.id));
}

async function gather(gathering: Gathering, resource: Found): Promise<void> {
  if (gathering.found.has(resource.id.toLowerCase())) return;
  gathering.found.set(resource.id.toLowerCase(), resource);
  requireWithinLimit(gathering.found.size);

  const listed = childKindsOf(resource.id).filter(({ inline }) => inline === undefined);
  const lists = listed.map(({ kind }) => listWithin(gathering, resource, segmentOf(kind), kind.apiVersion));
  await Promise.all((await Promise.all(lists)).flat().map((child) => gather(gathering, child)));
}

/** A group's list holds summaries, and may lag, so each resource is read. */
async function gatherGroup(gathering: Gathering, group: Found): Promise<void> {
  const { reader, warnings } = gathering;
  const read = async ({ id }: Found): Promise<void> => {
    const version = await reader.apiVersionOf(id);
    if (version.state === 'missing') warnings.push(`Left out ${id}: Azure names no API version for its type.`);
    const apiVersion = valueOf(gathering, id, version);
    const body = apiVersion && valueOf(gathering, id, await reader.get(id, apiVersion));
    if (apiVersion && body) await gather(gathering, { id, apiVersion, body });
  };
  await Promise.all((await listWithin(gathering, group, 'resources', RESOURCES_API_VERSION)).map(read));
}

/** Azure lists the extension resources above, at and below a scope. Only those on an imported resource are taken. */
async function gatherExtensions(gathering: Gathering, root: Found): Promise<void> {
  const scopes = new Set([...gathering.found.values()].flatMap(splitInline).map(({ id }) => id.toLowerCase()));
  for (const kind of KINDS.filter(({ armType }) => factsOfType(armType).isImportedWithScope)) {
    for (const extension of await listWithin(gathering, root, `providers/${kind.armType}`, kind.apiVersion))
      if (scopes.has(armIdOf(extension.id).ancestors[0]?.toLowerCase() ?? '')) await gather(gathering, extension);
  }
}
