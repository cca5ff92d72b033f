// The whole system on loopback. The broker and the simulator run in this process; the table service and the
// function app are its children.
import { QUEUE_SETTINGS, readConfig } from '../shared/config.ts';
import { readSeedFile, serveSimulator } from './arm/server.ts';
import type { ArmSimulator } from './arm/simulator.ts';
import { startBroker, type Broker } from './broker/broker.ts';
import { newSecretKey, openDataDir, type ArmKind, type DataDir } from './data-dir.ts';
import { EventDelivery } from './event-delivery.ts';
import { appSettings, armEndpointOf, runnerSettings } from './settings.ts';
import { startTableService } from './table-service.ts';
import { startWorker, superviseWorker, type Worker } from './worker.ts';

export type ArmChoice = { azure: true } | { endpoint: string } | { seedFile?: string; settings?: object };

export interface SandboxOptions {
  /** 0: any. */
  port?: number;
  /** Absent: nothing is kept. */
  dataDir?: string;
  /** Absent: the simulator. */
  arm?: ArmChoice;
  /** Settings of the app and of the sandbox, as in docs/reference/settings.md. */
  env?: Record<string, string>;
  onLog?: (line: string) => void;
}

export interface Sandbox {
  url: string;
  serviceBusConnection: string;
  tableConnection: string;
  armUrl: string;
  subscription: string;
  /** Absent when ARM is something else. */
  simulator: ArmSimulator | undefined;
  /** Loses every message of one queue, or of all. */
  purge(queue?: string): void;
  /** On the same port. Connections break and locks are lost; messages stay. */
  restartBroker(): Promise<void>;
  /** One more instance of the app, on a port of its own. It is not started again when it dies. */
  addWorker(): Promise<Worker>;
  /** Lets running steps finish, then saves. */
  stop(): Promise<void>;
}

type Defer = (cleanUp: () => unknown) => void;

const DEFAULT_PORT = 7071;
const LOCK_PAST_LEASE_MS = 2000;

export async function startSandbox(options: SandboxOptions = {}): Promise<Sandbox> {
  const cleanUps: (() => unknown)[] = [];
  let stopping: Promise<void> | undefined;
  const stop = (): Promise<void> => (stopping ??= runAll(cleanUps.toReversed()));
  try {
    return { ...(await assemble(options, (cleanUp) => cleanUps.push(cleanUp))), stop };
  } catch (error) {
    // The first fault is the one to report.
    await stop().catch(() => undefined);
    throw error;
  }
}

/** Parts stop in the reverse of this order, so the app drains while all that it calls is still there. */
async function assemble(options: SandboxOptions, defer: Defer): Promise<Omit<Sandbox, 'stop'>> {
  const { arm: choice = {}, onLog } = options;
  const kind: ArmKind = 'azure' in choice ? 'azure' : 'endpoint' in choice ? 'endpoint' : 'simulator';
  const data = options.dataDir === undefined ? undefined : await openDataDir(options.dataDir, kind);
  defer(() => data?.release());
  const env = appSettings(kind === 'azure', data?.secretKey ?? newSecretKey(), options.env ?? {});
  const runner = runnerSettings(env);

  const events = new EventDelivery(runner.eventKey);
  defer(() => events.stop());
  const arm = await startArm(choice, data, events, defer);
  const table = await startTableService({ file: data?.tableFile, onLog });
  defer(table.stop);

  const leaseMs = Number(env.PLUMBLINE_LEASE_SECONDS) * 1000;
  const brokerOptions = { ...QUEUE_SETTINGS, ...(leaseMs > 0 && { lockMs: leaseMs + LOCK_PAST_LEASE_MS }) };
  let broker: Broker = await startBroker({ ...brokerOptions, messages: await data?.takeMessages() });
  defer(async () => {
    const messages = await broker.close();
    await data?.saveMessages(messages);
  });

  env.PLUMBLINE_ARM_ENDPOINT = arm.endpoint;
  env.PLUMBLINE_TABLE_CONNECTION = table.connectionString;
  env.ServiceBus = broker.connectionString;
  const config = readConfig(env);
  const worker = await superviseWorker({ ...runner, port: options.port ?? DEFAULT_PORT, env, onLog });
  defer(worker.stop);
  events.deliverTo(worker.url);

  return {
    url: worker.url,
    serviceBusConnection: broker.connectionString,
    tableConnection: table.connectionString,
    armUrl: config.arm.endpoint,
    subscription: config.subscription ?? '',
    simulator: arm.simulator,
    purge: (queue) => broker.purge(queue),
    async restartBroker() {
      broker = await startBroker({ ...brokerOptions, port: broker.port, messages: await broker.close() });
    },
    async addWorker() {
      const added = await startWorker({ ...runner, env, onLog });
      defer(added.stop);
      return added;
    },
  };
}

async function startArm(
  choice: ArmChoice,
  data: DataDir | undefined,
  events: EventDelivery,
  defer: Defer,
): Promise<{ endpoint: string; simulator?: ArmSimulator }> {
  if ('azure' in choice) return { endpoint: 'azure' };
  if ('endpoint' in choice) return { endpoint: armEndpointOf(choice.endpoint) };
  const server = await serveSimulator({
    file: data?.simulatorFile,
    seed: choice.seedFile === undefined ? undefined : await readSeedFile(choice.seedFile),
    settings: choice.settings,
    onEvent: (event) => void events.deliver(event),
  });
  defer(() => server.close());
  return { endpoint: server.url, simulator: server.simulator };
}

/** One part that fails to stop must not leave the others running. */
async function runAll(cleanUps: (() => unknown)[]): Promise<void> {
  const failures: unknown[] = [];
  for (const cleanUp of cleanUps) {
    try {
      await cleanUp();
    } catch (error) {
      failures.push(error);
    }
  }
  if (failures.length > 0) throw failures[0];
}
