import { commandFor } from '../blueprints/commands.ts';
import { credentialsOf } from '../mapping/outputs.ts';
import { templateOf } from '../mapping/template.ts';
import { unique } from '../model/collections.ts';
import { Refusal } from '../model/finding.ts';
import { labelOf, parseKey, type ObjectKey } from '../model/manifest.ts';
import { armUrl, type Ports } from '../model/ports.ts';
import { inScopes } from '../model/scopes.ts';
import type { Caller, ObjectName } from '../model/service.ts';
import { failureOf, isSuccess, UNREADABLE } from '../arm/answers.ts';
import { actorOf, armOf } from '../model/identities.ts';
import { isResource } from '../reconcile/index.ts';
import { entryName, isSecret, openValue, readLiveRow, readRow, type ObjectRow, type Output } from '../state/index.ts';
import { keyNamed, notFound } from './kind-names.ts';
import { requireAccess } from './prepare/prepare.ts';
import { recordIn } from './record.ts';
import { outputsTo, secretReadMessage } from './views/queries.ts';

/** The only operation that returns secret values. The read is recorded before anything is decrypted or fetched. */
export async function readSecrets(
  ports: Ports,
  object: ObjectName,
  caller: Caller,
  admin: boolean,
): Promise<Record<string, string>> {
  requireAccess(caller, [object.namespace]);
  const key = keyNamed(object);
  const [row, outputs] = await Promise.all([readLiveRow(ports.store, key), outputsTo(ports, key)]);
  const keeper = row?.key ?? outputs[0]?.producer;
  if (keeper === undefined) throw notFound(object);
  const fetch = row && !isSecret(key) ? credentialFetcher(ports, row, admin) : undefined;
  if (!fetch && !isSecret(key)) {
    const message = `${labelOf(parseKey(key))} has no secrets.`;
    throw Refusal.of(422, { code: 'NoSecrets', message, fix: 'Name a Secret or a ManagedCluster.' });
  }
  await requireProducersInScope(ports, object.namespace, outputs);

  const message =
    fetch && admin ? `The admin credentials of ${labelOf(parseKey(key))} were read.` : secretReadMessage(key);
  await recordIn(ports, keeper, { event: 'SecretRead', message, caller: caller.name });
  ports.telemetry.log('info', 'secret.read', {
    namespace: object.namespace,
    object: labelOf(parseKey(key)),
    caller: caller.name,
    admin,
  });
  if (fetch) return fetch();
  const sealed = [
    ...Object.entries(row?.manifest.data ?? {}),
    ...outputs.map(({ name, value }) => [name, value] as const),
  ];
  return Object.fromEntries(sealed.map(([name, value]) => [name, opened(ports, key, name, value)]));
}

/**
 * An exported value stays in the table after its producer's resource has left the namespace's scopes, so check the
 * scopes on every read.
 */
async function requireProducersInScope(ports: Ports, namespace: string, outputs: readonly Output[]): Promise<void> {
  const scopes = ports.namespaces.scopesOf(namespace);
  for (const producer of unique(outputs.map((output) => output.producer))) {
    if (inScopes((await readRow(ports.store, producer))?.progress.armId ?? '', scopes)) continue;
    const label = labelOf(parseKey(producer));
    throw Refusal.of(403, {
      code: 'ScopeDenied',
      message: `It holds values from ${label}, whose resource is Plumbline's own or outside the namespace's scopes.`,
      fix: `Run ${commandFor('delete', producer)} --detach, which removes those values.`,
    });
  }
}

function opened({ cipher }: Ports, key: ObjectKey, name: string, sealed: string): string {
  const value = openValue(cipher, entryName(key, name), sealed);
  if (value !== undefined) return value;
  const fix = 'Restore the key, or apply the Secret, or the object that exports it, again.';
  throw Refusal.of(409, { code: 'SecretUnreadable', message: `No configured key opens ${name}.`, fix });
}

function credentialFetcher(
  ports: Ports,
  { manifest, progress }: ObjectRow,
  admin: boolean,
): (() => Promise<Record<string, string>>) | undefined {
  const template = isResource(manifest) ? templateOf(manifest) : undefined;
  const credentials = template && credentialsOf(template.armType, admin);
  if (!template || !credentials) return undefined;
  const { armId, exists } = progress;
  if (!armId || !exists || !inScopes(armId, ports.namespaces.scopesOf(manifest.metadata.namespace))) {
    throw Refusal.of(409, {
      code: 'NotReady',
      message: `${manifest.metadata.name} is not in Azure yet, or not within the namespace's scopes.`,
      fix: 'Wait until it is Ready.',
    });
  }
  return async () => {
    const response = await armOf(ports, actorOf(manifest)).send({
      method: 'POST',
      url: armUrl(`${armId}/${credentials.action}`, template.apiVersion),
    });
    const values = isSuccess(response) ? credentials.read(response.body ?? null) : {};
    if (Object.keys(values).length > 0) return values;
    const { code, message, fix } = isSuccess(response) ? UNREADABLE : failureOf(response, armId);
    throw Refusal.of(409, { code, message, fix });
  };
}
