import { afterEach, describe, expect, test, vi } from 'vitest';
import { PlumblineClient } from '../../client/index.ts';
import { accessSettings } from '../../shared/api/access.ts';
import { createHttpApi } from '../../shared/api/http.ts';
import { handleDelivery } from '../../shared/azure/deliveries.ts';
import { Overloaded } from '../../shared/model/overloaded.ts';
import { times } from '../bench/estate.ts';
import { configMap } from '../maintenance/site.ts';
import { address, GROUP_ID } from '../support/manifests.ts';
import { MINUTE, SECOND, TESTER, textOf, World } from '../support/world.ts';

const busyWorld = () => new World({ workers: 4, latencyMs: { store: 10, queue: 10 } });

const send = (world: World, body: object | object[], namespace = 'default', worker = world.anyWorker()) =>
  worker.call((service) => service.submit({ body, namespace, caller: TESTER }));

afterEach(() => void vi.useRealTimers());

describe('clients at once', () => {
  test('in namespaces of their own do not wait for each other, and share no row', async () => {
    const world = busyWorld();
    const round = async (count: number) => {
      const startedAt = world.clock.now();
      await world.stage.drive(Promise.all(times(count).map((at) => send(world, configMap('a'), `n${at}`))));
      return world.clock.now() - startedAt;
    };
    expect(await round(120)).toBeLessThan(SECOND);
    await world.pass(SECOND);

    const touched = new Map<string, number>();
    world.intercept = (call) => {
      const { table, partition, key } = call.args[0] ?? {};
      if (table && partition !== 'pauses')
        touched.set(`${table} ${partition} ${key}`, (touched.get(`${table} ${partition} ${key}`) ?? 0) + 1);
      return call.proceed();
    };
    await round(120);
    expect([...touched].filter(([, calls]) => calls > 20)).toEqual([]);
  });

  test('in one namespace are all accepted, each checked against the one before', async () => {
    const world = busyWorld();
    await world.stage.drive(Promise.all(times(120).map((at) => send(world, configMap('a', { by: `${at}` })))));
    expect((await world.get('ConfigMap/a')).metadata.generation).toBe(120);
  });

  test('a request that takes long is not starved by a stream of quick ones, and they go on after it', async () => {
    const world = busyWorld();
    const [slow, quick] = world.workers;
    world.intercept = async (call) => {
      if (call.worker === slow && call.method === 'list' && call.args[0] === 'objects')
        await world.stage.sleep(30 * SECOND);
      return call.proceed();
    };
    await world.stage.drive(send(world, configMap('first'), 'default', quick));
    const many = times(50).map((at) => configMap(`large-${at}`));
    const large = send(world, many, 'default', slow);
    const isAccepted = () => world.logs.some(({ event, objects }) => event === 'request.accepted' && objects === 50);
    let sent = 0;
    while (!isAccepted() && sent < 50) await world.stage.drive(send(world, configMap(`s${sent++}`), 'default', quick));
    await world.stage.drive(large);
    expect(sent).toBeLessThanOrEqual(2);
  });

  test('a request that waits in line keeps pausing between polls when its clock is set back', async () => {
    const world = busyWorld();
    const [slow, waiting] = world.workers;
    let calls = 0;
    world.intercept = async (call) => {
      if (call.worker === waiting) calls++;
      if (call.worker === slow && call.method === 'putAll') await world.stage.sleep(5 * SECOND);
      return call.proceed();
    };
    const first = send(world, configMap('first'), 'default', slow);
    await world.pass(SECOND / 2);
    const second = send(world, configMap('second'), 'default', waiting);
    await world.pass(SECOND / 2);
    const pauses = vi.spyOn(world.stage, 'sleep');
    [waiting.skewMs, calls] = [-20 * SECOND, 0];
    await world.pass(SECOND);
    expect(calls).toBeGreaterThan(0);
    expect(Math.min(...pauses.mock.calls.map(([ms]) => ms))).toBeGreaterThan(0);
    await world.stage.drive(Promise.all([first, second]));
  });

  test('of two namespaces that declare one resource, one manages it, however late the claim of the other lands', async () => {
    const world = busyWorld();
    world.arm.seed([{ id: GROUP_ID, location: 'westeurope' }]);
    world.intercept = async (call) => {
      if (call.method === 'putAll' && call.args[0] === 'objects') await world.stage.sleep(2 * SECOND);
      if (call.method === 'put' && call.args[0].key.startsWith('claim|')) await world.stage.sleep(30 * SECOND);
      return call.proceed();
    };
    const declare = (namespace: string) => send(world, address('a', { owner: { armId: GROUP_ID } }), namespace);
    await world.stage.drive(Promise.all([declare('one'), world.stage.sleep(SECOND).then(() => declare('two'))]));
    await world.pass(MINUTE);
    expect(await world.status('one/PublicIPAddress/a')).toMatchObject({ phase: 'Ready' });
    expect(await world.status('two/PublicIPAddress/a')).toMatchObject({ phase: 'Stalled', reason: 'AlreadyManaged' });
  });

  test('a request that died holds up its namespace for seconds', async () => {
    const world = busyWorld();
    const dying = send(world, configMap('a'), 'default', world.workers[0]).catch(() => {});
    await world.pass(15);
    world.crash(world.workers[0]);
    await dying;
    const startedAt = world.clock.now();
    await world.submit(configMap('b'));
    expect(world.clock.now() - startedAt).toBeLessThan(20 * SECOND);
    expect(world.store.rows('control').filter(({ partition }) => partition.startsWith('tickets'))).toEqual([]);
  });
});

describe('overload', () => {
  function post(world: World, name: string) {
    const { service } = world.workers[1];
    const access = accessSettings.parse({ mode: 'none' });
    const api = createHttpApi({
      service,
      maintenance: {} as any,
      access,
      telemetry: world.ports.telemetry,
      webRoot: '',
    });
    const request = { method: 'POST', url: 'http://127.0.0.1:7071/api/requests' };
    const headers = new Headers({ 'content-type': 'application/yaml' });
    return api({ ...request, headers, body: new Response(textOf(configMap(name))).body }, 'rest');
  }

  test('behind a request that hangs is a 429 with Retry-After, and stores nothing', async () => {
    const world = busyWorld();
    world.intercept = (call) =>
      call.worker === world.workers[0] && call.method === 'get' ? new Promise(() => {}) : call.proceed();
    void send(world, configMap('hangs'), 'default', world.workers[0]);
    await world.pass(SECOND);
    const { status, headers, body } = await world.stage.drive(post(world, 'late'));
    expect([status, JSON.parse(body as string).errors[0].code]).toEqual([429, 'Overloaded']);
    expect(Number(headers['retry-after'])).toBeGreaterThan(0);
    expect([...world.store.rows('objects'), ...world.store.rows('requests')]).toEqual([]);

    await world.pass(2 * MINUTE);
    expect((await world.stage.drive(post(world, 'late'))).status).toBe(202);
  });

  test.each([
    ['before the commit', 'requests', 429],
    ['after it', 'objects', 503],
  ])('of the table %s', async (_, table, status) => {
    const world = busyWorld();
    world.intercept = (call) =>
      call.method === 'putAll' && call.args[0] === table
        ? Promise.reject(new Overloaded('Busy.', 1500))
        : call.proceed();
    expect(await world.stage.drive(post(world, 'a'))).toMatchObject({ status, headers: { 'retry-after': '2' } });
  });

  test('is waited out by the client, for ten minutes', async () => {
    vi.useFakeTimers();
    const submitTo = async (refusals: number) => {
      const problem = { errors: [{ severity: 'error', code: 'Overloaded', message: 'Busy.', fix: '' }] };
      const fetch = async () =>
        refusals-- > 0
          ? Response.json(problem, { status: 429, headers: { 'retry-after': '20' } })
          : Response.json({ id: 'accepted' }, { status: 202 });
      const answer = new PlumblineClient({ server: 'http://127.0.0.1:7071', fetch })
        .submit('a: b')
        .catch((error) => error);
      await vi.advanceTimersByTimeAsync(15 * MINUTE);
      return answer;
    };
    expect(await submitTo(25)).toMatchObject({ id: 'accepted' });
    expect(await submitTo(Infinity)).toMatchObject({ status: 429 });
  });

  test("uses up none of a message's deliveries", async () => {
    let tries = 0;
    await handleDelivery({ queue: 'requests', metadata: {}, telemetry: busyWorld().ports.telemetry }, async () => {
      if (++tries < 15) throw new Overloaded('Busy.', 1);
    });
    expect(tries).toBe(15);
  });
});
