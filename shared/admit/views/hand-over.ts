import { commandFor } from '../../blueprints/commands.ts';
import { AZURE_CLUSTER, handOver, INPUT_KINDS } from '../../blueprints/index.ts';
import { mapAll } from '../../model/collections.ts';
import { Refusal } from '../../model/finding.ts';
import { answer } from '../../model/inquiry.ts';
import { labelOf, parseKey } from '../../model/manifest.ts';
import type { Ports } from '../../model/ports.ts';
import type { ObjectName } from '../../model/service.ts';
import type { HandOverView } from '../../model/hand-over.ts';
import { actorOf } from '../../model/identities.ts';
import { lookups } from '../../reconcile/index.ts';
import { listLiveRows, readLiveRow, storedDirectory, type ObjectRow } from '../../state/index.ts';
import { keyNamed, notFound } from '../kind-names.ts';
import { concealedRow } from './concealed-row.ts';
import { stateOf } from './state.ts';

/** CAPZ starts to build machines once it is told that the network is ready, so all of it must be. */
export async function handOverView(ports: Ports, object: ObjectName): Promise<HandOverView> {
  const { store } = ports;
  const key = keyNamed(object);
  const { namespace, kind, name } = parseKey(key);
  if (kind !== AZURE_CLUSTER.kind) {
    const message = `Only an AzureCluster can be handed to CAPZ, and this is ${labelOf({ kind, name })}.`;
    throw Refusal.of(422, { code: 'NotSupported', message, fix: 'Name an AzureCluster.' });
  }
  const row = await readLiveRow(store, key);
  if (!row) throw notFound(object);
  const parts = (await mapAll(row.parts ?? [], (part) => readLiveRow(store, part))).filter(
    (part) => part !== undefined,
  );
  await refuseUnlessReady(ports, row, parts);

  const inputs = await mapAll(INPUT_KINDS, (input) => listLiveRows(store, namespace, `${input.group}/${input.kind}/`));
  const context = {
    subscription: row.subscription,
    inputs: inputs.flat().map(({ manifest }) => manifest),
    parts: parts.map(({ manifest, progress }) => ({ manifest, armId: progress.armId, status: progress.azure ?? {} })),
  };
  return answer(handOver(row.manifest, context), lookups(ports, actorOf(row.manifest), storedDirectory(store)));
}

async function refuseUnlessReady(ports: Ports, row: ObjectRow, parts: ObjectRow[]): Promise<void> {
  const behind = [row, ...parts].filter((each) => stateOf(each).phase !== 'Ready');
  // Report a stalled part in preference to the cluster, which is only waiting for that part.
  const cause = behind.find((each) => stateOf(each).phase === 'Stalled') ?? behind[0];
  if (!cause) return;
  const { phase, message, fix } = stateOf(await concealedRow(ports, cause));
  const [whole, part] = [labelOf(parseKey(row.key)), labelOf(parseKey(cause.key))];
  throw Refusal.of(409, {
    code: 'NotReady',
    resource: whole,
    message: `${whole} cannot be handed to CAPZ until it is Ready. ${cause === row ? 'It' : part} is ${phase}: ${message}`,
    fix: fix ?? `Wait for it. ${commandFor('describe', row.key)} shows how far it has come.`,
  });
}
