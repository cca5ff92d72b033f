import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { address, byName, group, GROUP_ID } from '../support/manifests.ts';
import { HOUR, MINUTE, SECOND, World } from '../support/world.ts';
import {
  actingAs,
  applied,
  assignment,
  cluster,
  CLUSTER_ID,
  credential,
  identity,
  lastBody,
  pool,
  secretsOf,
  sent,
  systemPool,
} from './support.ts';

const EXAMPLE = readFileSync('examples/aks-static-egress.yaml', 'utf8');
const isAssignment = ({ id }) => id.includes('/roleAssignments/');
const isCluster = ({ id }) => /managedClusters\/[^/]+$/.test(id);

describe('the example', () => {
  it.each([
    ['as written', EXAMPLE],
    ['backwards', EXAMPLE.split('---\n').reverse().join('---\n')],
  ])('comes up %s, rests and goes, with no write refused', async (_, text) => {
    const world = new World({ sweep: true, arm: { enforceClusterRights: true } });
    expect((await applied(world, text)).warnings).toEqual([]);
    const writes = world.writes();
    // The subnet goes in its network's write.
    expect(writes).toHaveLength(10);
    expect(writes.findLastIndex(isAssignment)).toBeLessThan(writes.findIndex(isCluster));
    expect((await world.status('ManagedCluster/shop')).fqdn).toMatch(/^shop/);

    await applied(world, text);
    await world.pass(1.5 * HOUR);
    expect(world.writes()).toHaveLength(10);

    expect((await world.delete('ResourceGroup/shop')).status).toBe('Succeeded');
    const deletions = world.writes().slice(10);
    expect(deletions.findIndex(isCluster)).toBe(0);
    expect(world.refusedWrites()).toEqual([]);
    expect(world.arm.resources()).toEqual([]);
    expect((await world.call((service) => service.list('default'))).items).toEqual([]);
  });
});

describe('a role assignment', () => {
  it('waits out PrincipalNotFound, and the cluster waits for it', async () => {
    const world = new World({ arm: { principalDelayMs: 3 * MINUTE } });
    const request = await world.submit([cluster(actingAs()), assignment(), identity(), group()]);
    await world.pass(2 * MINUTE);
    expect(await world.status('RoleAssignment/grant')).toMatchObject({
      phase: expect.stringMatching(/Waiting|Retrying/),
      reason: 'PrincipalNotFound',
    });
    expect(await world.status('ManagedCluster/aks')).toMatchObject({
      phase: 'Waiting',
      waitingFor: ['RoleAssignment/grant'],
    });
    expect((await world.outcome(request)).status).toBe('Succeeded');
    expect(
      lastBody(world, (await world.status('RoleAssignment/grant')).id.split('/').at(-1)).properties.principalId,
    ).toBe((await world.status('UserAssignedIdentity/robot')).principalId);
  });

  const [robot, grant, aks] = [identity(), assignment(), cluster(actingAs())];
  it.each([
    ['assignment, then both', [grant, [aks, robot]]],
    ['identity, assignment, cluster', [robot, grant, aks]],
    ['assignment, identity, cluster', [grant, robot, aks]],
    ['assignment, cluster, identity', [grant, aks, robot]],
    ['cluster, assignment, identity', [aks, grant, robot]],
    ['cluster, then both', [aks, [robot, grant]]],
  ])('comes before the cluster in separate requests: %s', async (_, bodies) => {
    const world = new World({ arm: { principalDelayMs: 30 * SECOND } });
    await applied(world, group());
    for (const body of bodies) await world.submit(body);
    await world.pass(10 * MINUTE);
    const accepted = world.writes().filter(({ status }) => status < 400);
    expect(accepted.slice(2).map(isCluster)).toEqual([false, true]);
  });

  it.each([
    ['identity, assignment', [robot, grant]],
    ['assignment, identity', [grant, robot]],
  ])('that is declared after its cluster still lets it come up: %s', async (_, later) => {
    const world = new World({ arm: { principalDelayMs: 30 * SECOND, enforceClusterRights: true } });
    const networkProfile = { loadBalancerProfile: { outboundIPs: { publicIPs: [byName('PublicIPAddress', 'out')] } } };
    for (const body of [[group(), address('out'), cluster({ ...actingAs(), networkProfile })], ...later])
      await world.submit(body);
    await world.pass(30 * MINUTE);
    expect((await world.status('ManagedCluster/aks')).phase).toBe('Ready');
  });

  it('on the cluster itself comes after it', async () => {
    const world = new World();
    const owner = { group: 'containerservice.azure.com', kind: 'ManagedCluster', name: 'aks' };
    await applied(world, [group(), robot, assignment('inner', { owner }), aks]);
    expect(world.writes().at(-1)!.id).toContain(`${CLUSTER_ID}/providers/Microsoft.Authorization/roleAssignments/`);
  });

  it('can be pruned while its cluster stays', async () => {
    const world = new World();
    await applied(world, [group(), robot, grant, aks], { stack: 'shop' });
    await applied(world, [group(), robot, aks], { stack: 'shop', prune: true });
    expect(world.writes().at(-1)).toMatchObject({ method: 'DELETE', id: expect.stringContaining('roleAssignments') });
  });

  it('holds its identity like any reference, though that was not Ready when it came', async () => {
    const world = new World();
    await applied(world, [group(), robot, grant]);
    expect((await world.delete('UserAssignedIdentity/robot')).resources).toMatchObject([{ reason: 'InUse' }]);
  });

  it('can be deleted while its cluster stays', async () => {
    const world = new World();
    await applied(world, [group(), robot, grant, aks]);
    expect((await world.delete('RoleAssignment/grant')).status).toBe('Succeeded');
  });
});

describe('pools', () => {
  it('take turns, change through their own endpoint, and go with their cluster', async () => {
    const world = new World();
    await applied(world, [pool('a'), pool('b'), pool('c'), cluster(), group()]);
    let since = world.arm.log.length;
    await applied(world, [
      cluster({ agentPoolProfiles: [systemPool({ count: 3 }), systemPool({ name: 'more' })] }),
      pool('a', { count: 4 }),
    ]);
    expect(sent(world, since).sort()).toEqual(['PUT a', 'PUT more', 'PUT system']);

    since = world.arm.log.length;
    await world.delete('ManagedClustersAgentPool/b');
    await world.delete('ManagedCluster/aks');
    expect(sent(world, since)).toEqual(['DELETE b', 'DELETE aks']);
    expect(world.refusedWrites()).toEqual([]);
    expect(world.arm.resources().map(({ id }) => id)).toEqual([GROUP_ID]);
  });
});

describe('a cluster', () => {
  it('passes its issuer to federated credentials', async () => {
    const world = new World();
    const operatorSpec = { configMaps: { oidcIssuerProfile: { name: 'oidc', key: 'issuer' } } };
    const trusting = (name) =>
      credential(name, {
        issuerFromConfig: { name: 'oidc', key: 'issuer' },
        subject: `system:serviceaccount:shop:${name}`,
      });
    await applied(world, [
      trusting('web'),
      trusting('jobs'),
      identity(),
      cluster({ ...actingAs(), oidcIssuerProfile: { enabled: true }, operatorSpec }),
      group(),
    ]);
    expect(lastBody(world, 'web').properties.issuer).toBe(
      (world.arm.get(CLUSTER_ID) as any).properties.oidcIssuerProfile.issuerURL,
    );
    expect((await world.delete('ResourceGroup/rg')).status).toBe('Succeeded');
    expect(world.refusedWrites()).toEqual([]);
  });

  it('gives its kubeconfig, and each read is recorded', async () => {
    const world = new World();
    const request = await world.submit([
      group(),
      cluster({ operatorSpec: { secrets: { adminCredentials: { name: 'access', key: 'admin' } } } }),
    ]);
    await expect(secretsOf(world, 'ManagedCluster/aks')).rejects.toMatchObject({ status: 409 });
    await world.outcome(request);
    const [user, admin] = [
      await secretsOf(world, 'ManagedCluster/aks'),
      await secretsOf(world, 'ManagedCluster/aks', { admin: true }),
    ];
    expect(user.kubeconfig).toContain((await world.status('ManagedCluster/aks')).fqdn);
    expect(admin.kubeconfig).not.toBe(user.kubeconfig);
    expect(await secretsOf(world, 'Secret/access')).toEqual({ admin: admin.kubeconfig });
    expect((await world.history('ManagedCluster/aks')).filter(({ event }) => event === 'SecretRead')).toMatchObject(
      Array(3).fill({ caller: 'tester' }),
    );
    await expect(secretsOf(world, 'ResourceGroup/rg')).rejects.toMatchObject({ status: 422 });
  });

  it('keeps showing the reads of an exported Secret when a second object exports to it', async () => {
    const exporting = (key: string) =>
      cluster({ operatorSpec: { secrets: { userCredentials: { name: 'access', key } } } });
    const world = new World();
    await world.apply([group(), exporting('second')]);
    await secretsOf(world, 'Secret/access');
    await world.apply({ ...exporting('first'), metadata: { name: 'other' } });
    await secretsOf(world, 'Secret/access');
    expect((await world.history('Secret/access')).map(({ event }) => event)).toEqual(['SecretRead', 'SecretRead']);
  });
});
