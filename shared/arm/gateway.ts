import type { CallKind } from '../catalog/rate-limits.ts';
import { armWithoutIdentity, azureIdentityOf, memoized, perIdentity } from '../model/index.ts';
import type { Actor, Arm, ArmRequest, ArmResponse, AzureIdentity, Ports, Usage } from '../model/index.ts';
import { failureOf } from './answers.ts';
import { Pacer } from './pacer.ts';

const KINDS: Record<ArmRequest['method'], CallKind> = {
  GET: 'read',
  PUT: 'write',
  PATCH: 'write',
  POST: 'write',
  DELETE: 'delete',
};
const MOST_TRIES = 3;
const NO_TURN: ArmResponse = {
  status: 429,
  headers: {},
  body: { error: { code: 'TooManyRequests', message: "Its turn within Azure's rate limits did not come in time." } },
};

export interface Gateways {
  as: (identity: AzureIdentity) => Gateway;
  of: (actor: Actor) => Gateway;
}

/**
 * One gateway for each identity. An actor with no identity gets a gateway that refuses every call and books no pacing
 * slots.
 */
export function createGateways(ports: Ports): Gateways {
  const as = perIdentity((identity) => new Gateway(ports, ports.armFor(identity), new Pacer(ports, identity)));
  return {
    as,
    of(actor) {
      const identity = azureIdentityOf(ports.namespaces, actor);
      return identity ? as(identity) : new Gateway(ports, armWithoutIdentity(actor), UNPACED);
    },
  };
}

type Pacing = Pick<Pacer, 'slotFor' | 'observe'>;

const UNPACED: Pacing = { slotFor: () => Promise.resolve(undefined), observe: () => Promise.resolve() };

/** Every ARM call of an identity goes through here, so that the call is measured and the pacer sees its response. */
export class Gateway implements Arm {
  readonly pacer: Pacing;
  readonly #ports: Pick<Ports, 'clock' | 'sleep' | 'telemetry'>;
  readonly #arm: Arm;

  constructor(ports: Ports, arm: Arm, pacer: Pacing) {
    this.#ports = ports;
    this.#arm = arm;
    this.pacer = pacer;
  }

  /**
   * Sends at once, without pacing or retries: a step books its slot beforehand, and retries through the queue. For a
   * poll, `about` is the id of the resource.
   */
  async send(request: ArmRequest, about = pathOf(request.url)): Promise<ArmResponse> {
    const { clock, telemetry } = this.#ports;
    const { method } = request;
    const startedAt = clock.now();
    const response = await this.#arm.send(request);
    telemetry.measure('plumbline.arm.duration', clock.now() - startedAt, { method, status: String(response.status) });
    // ARM's answer must not be lost because the table failed.
    await this.pacer
      .observe(about, KINDS[method], response, response.status >= 400 ? failureOf(response, about) : undefined)
      .catch((error: unknown) => telemetry.log('warn', 'pacing.failed', { message: String(error) }));
    return response;
  }

  usages(subscription: string, location: string): Promise<Usage[] | undefined> {
    return this.#arm.usages(subscription, location);
  }

  isAddressFree(virtualNetworkId: string, address: string): Promise<boolean | undefined> {
    return this.#arm.isAddressFree(virtualNetworkId, address);
  }

  /**
   * A read-only client for a caller that waits for the result. It caches responses, sleeps until each call's pacing
   * slot, and gives up on a call whose slot is more than `patienceMs` after the reader was created.
   */
  reader(patienceMs: number): Arm {
    const { clock, sleep } = this.#ports;
    const deadline = clock.now() + patienceMs;
    const inTurn = async <T>(path: string, call: () => Promise<T>): Promise<T | undefined> => {
      const { at = 0 } = (await this.pacer.slotFor(path, 'read', undefined, deadline)) ?? {};
      if (at > deadline) return undefined;
      if (at > clock.now()) await sleep(at - clock.now());
      return call();
    };
    const read = memoized(async (url) => {
      for (let tries = 1; ; tries++) {
        const response = await inTurn(pathOf(url), () => this.send({ method: 'GET', url }));
        if (response?.status !== 429 || tries === MOST_TRIES) return response ?? NO_TURN;
      }
    });
    const usages = memoized((question) => {
      const [subscription = '', location = ''] = question.split('/');
      return inTurn(`/subscriptions/${subscription}`, () => this.usages(subscription, location));
    });
    return {
      send: ({ method, url }) =>
        method === 'GET' ? read(url) : Promise.reject(new Error('A reader never writes to Azure.')),
      usages: (subscription, location) => usages(`${subscription}/${location}`),
      isAddressFree: (id, address) => inTurn(id, () => this.isAddressFree(id, address)),
    };
  }
}

function pathOf(url: string): string {
  return url.replace(/^\w+:\/\/[^/]+|\?.*/g, '');
}
