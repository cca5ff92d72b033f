import { expect, it } from 'vitest';
import { claim, passClaim, unclaim } from '../../shared/state/claims.ts';
import { GROUP_ID } from '../support/manifests.ts';
import { MemoryStore } from '../support/memory.ts';

const OWN = { id: GROUP_ID, key: 'default/resources.azure.com/ResourceGroup/rg' };

it.each([
  ['taken', (store) => claim(store, OWN)],
  ['passed on', (store) => passClaim(store, OWN, 'other/resources.azure.com/ResourceGroup/rg', async () => {})],
])('gives up on a claim that is to be %s if every write of it loses a race', async (_, attempt) => {
  let writes = 0;
  const put = async () => void expect(++writes).toBeLessThan(100);
  await expect(attempt({ get: async () => undefined, put })).rejects.toThrow('kept changing');
});

it('removes a claim that an overtaken step marks at the same time', async () => {
  const store = new MemoryStore();
  await claim(store, OWN);
  const overtaken = [() => unclaim(store, OWN, async () => false)];
  await unclaim(store, OWN, async () => (await overtaken.pop()?.(), true));
  expect(store.rows('links')).toEqual([]);
});
