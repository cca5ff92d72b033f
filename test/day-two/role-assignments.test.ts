import { describe, expect, it } from 'vitest';
import { assignment, identity } from '../admission/support.ts';
import { Api, entryOf, expectSucceeded } from '../safety/support.ts';
import { annotated, group, GROUP_ID } from '../support/manifests.ts';
import { HOUR, MINUTE } from '../support/world.ts';
import { live, pause, resume, withPolicy } from './support.ts';

const GRANT = 'RoleAssignment/grant';
const ROBOT_ID = `${GROUP_ID}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/robot`;
const NAME = 'aaaaaaaa-0000-4000-8000-000000000001';
const OTHER_ID = `${GROUP_ID}/providers/Microsoft.Authorization/roleAssignments/${NAME}`;
const principalId = 'bbbbbbbb-0000-4000-8000-000000000002';
const roleDefinitionId = '/providers/Microsoft.Authorization/roleDefinitions/4d97b98b-1d4f-4787-a291-c67834d212e7';
const reader = { roleDefinitionReference: { wellKnownName: 'Reader' } };

const methodsOf = (writes: string[]) => writes.map((write) => write.split(' ')[0]);

async function withOther(terms = {}, options = {}) {
  const api = new Api(options);
  await api.applyOk([group()]);
  api.arm.put(OTHER_ID, { properties: { principalId, roleDefinitionId, ...terms } });
  return api;
}

describe('a role assignment', () => {
  it.each([{}, { 'plumbline.dev/drift': 'report' }])(
    'follows its identity when that is made anew: %j',
    async (annotations) => {
      const api = new Api();
      await api.applyOk([group(), identity(), annotated(assignment(), annotations as any)]);
      const before = live(api.world, ROBOT_ID).properties.principalId;
      api.arm.remove(ROBOT_ID);
      await api.world.pass(10 * MINUTE);
      const { id, ...status } = await api.status(GRANT);
      expect(status).toMatchObject({ phase: 'Ready', origin: 'created' });
      expect(live(api.world, id).properties.principalId).toBe(live(api.world, ROBOT_ID).properties.principalId);
      expect(live(api.world, id).properties.principalId).not.toBe(before);
      expect(api.world.refusedWrites().filter(({ code }) => code !== 'PrincipalNotFound')).toEqual([]);
    },
  );

  it('is planned as replaced while its identity is still to be made anew', async () => {
    const api = new Api({ events: false });
    await api.applyOk([group(), identity(), assignment()]);
    api.arm.remove(ROBOT_ID);
    const { writes } = entryOf(await api.plan([identity(), assignment()]), GRANT);
    expect(writes).toMatchObject([{ method: 'DELETE' }, { method: 'PUT' }]);
  });

  it('is replaced for another role, as its plan says', async () => {
    const api = new Api();
    await api.applyOk([group(), assignment('grant', { principalId })]);
    const edited = [assignment('grant', { principalId, ...reader })];
    expect(entryOf(await api.plan(edited), GRANT).writes).toMatchObject([{ method: 'DELETE' }, { method: 'PUT' }]);
    expect(methodsOf(await api.writesOf(() => api.applyOk(edited)))).toEqual(['DELETE', 'PUT']);
  });

  it('is not deleted for its replacement during a pause', async () => {
    const api = new Api();
    await api.applyOk([group(), assignment('grant', { principalId })]);
    await pause(api.world, {});
    const edited = [assignment('grant', { principalId, ...reader })];
    expect(await api.writesOf(() => api.submit(edited), 5 * MINUTE)).toEqual([]);
    expect(methodsOf(await api.writesOf(() => resume(api.world, {}), 5 * MINUTE))).toEqual(['DELETE', 'PUT']);
  });

  it('that was adopted is replaced only under the policy manage', async () => {
    const api = await withOther();
    await api.applyOk([assignment('grant', { principalId, azureName: NAME })]);
    const edited = assignment('grant', { principalId, azureName: NAME, ...reader });
    expect(await api.writesOf(() => api.apply([edited]))).toEqual([]);
    expect(await api.status(GRANT)).toMatchObject({
      reason: 'FixedFieldChanged',
      fix: expect.stringContaining('manage'),
    });
    expect(methodsOf(await api.writesOf(() => api.applyOk([withPolicy(edited, 'manage')])))).toEqual(['DELETE', 'PUT']);
  });
});

describe('the same grant under another name', () => {
  const grant = withPolicy(assignment('grant', { principalId }), 'manage');

  it('counts as held, and is never deleted', async () => {
    const api = await withOther();
    expect(entryOf(await api.plan([grant]), GRANT)).toMatchObject({
      action: 'none',
      note: expect.stringContaining(NAME),
    });
    const writes = await api.writesOf(async () => {
      await api.applyOk([grant]);
      expect((await api.status(GRANT)).message).toContain(OTHER_ID);
      expectSucceeded(await api.delete(GRANT));
    });
    expect(writes).toEqual([]);
    expect(api.arm.has(OTHER_ID)).toBe(true);
  });

  it.each([
    ['at once', {}, MINUTE],
    ['within the hour if no event comes', { events: false, sweep: true }, 1.1 * HOUR],
  ])('gives way to ours when it goes: %s', async (_, options, ms) => {
    const api = await withOther({}, options);
    await api.applyOk([grant]);
    expect(methodsOf(await api.writesOf(() => api.arm.remove(OTHER_ID), ms))).toEqual(['PUT']);
    expect(await api.status(GRANT)).toMatchObject({ reason: 'Succeeded', origin: 'created' });
  });

  it("gives way to ours when it was another object's, which is deleted", async () => {
    const api = new Api();
    await api.applyOk([group(), assignment('first', { principalId })]);
    await api.applyOk([grant]);
    expect(methodsOf(await api.writesOf(() => api.delete('RoleAssignment/first')))).toEqual(['DELETE', 'PUT']);
  });

  it('does not count if it has a condition that ours lacks', async () => {
    const api = await withOther({ condition: "@Resource[name] StringEquals 'a'", conditionVersion: '2.0' });
    expect(entryOf(await api.apply([grant]), GRANT)).toMatchObject({
      reason: 'HeldOnOtherTerms',
      message: expect.stringContaining(OTHER_ID),
    });
  });
});
