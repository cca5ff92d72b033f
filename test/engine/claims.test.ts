import { expect, it } from 'vitest';
import { claim, passClaim } from '../../shared/state/claims.ts';
import { GROUP_ID } from '../support/manifests.ts';

const OWN = { id: GROUP_ID, key: 'default/resources.azure.com/ResourceGroup/rg' };

it.each([
  ['taken', (store) => claim(store, OWN)],
  ['passed on', (store) => passClaim(store, OWN, 'other/resources.azure.com/ResourceGroup/rg', async () => {})],
])('gives up on a claim that is to be %s if every write of it loses a race', async (_, attempt) => {
  let writes = 0;
  const put = async () => void expect(++writes).toBeLessThan(100);
  await expect(attempt({ get: async () => undefined, put })).rejects.toThrow('kept changing');
});
