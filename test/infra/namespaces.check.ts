// Bicep itself works out what the template would make for examples/teams.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { namespaceSettings } from '../../shared/api/access.ts';
import { USE_FACTS } from '../../shared/catalog/facts/uses.ts';
import { compile, ROOT } from './bicep.ts';

const GUID = '11111111-2222-3333-4444-555555555555';
const read = (path) => JSON.parse(readFileSync(join(ROOT, path), 'utf8'));
const scratch = mkdtempSync(join(tmpdir(), 'plumbline-namespaces-'));
afterAll(() => rmSync(scratch, { recursive: true }));

const namespaces = { ...read('examples/teams/namespaces.json'), '*': { roles: {} } };
const groupOf = (team) => `/subscriptions/${namespaces[team].subscription}/resourceGroups/${team}-network`;
namespaces.data.identities.narrow = { scopes: [groupOf('data')] };
namespaces.data.identities.abroad = { clientId: GUID, tenantId: GUID };

writeFileSync(join(scratch, 'namespaces.json'), JSON.stringify(namespaces));
writeFileSync(join(scratch, 'main.bicep'), 'param result object\noutput result object = result\n');
writeFileSync(
  join(scratch, 'main.bicepparam'),
  `using 'main.bicep'
import { actsAsApp, boundQueuesOf, identitiesToMake, withClientIds } from '${relative(scratch, join(ROOT, 'infra/namespaces.bicep')).replaceAll('\\', '/')}'
var given = loadJsonContent('namespaces.json')
param result = {
  wanted: identitiesToMake(given)
  setting: withClientIds(given, toObject(identitiesToMake(given), each => each.key, each => { clientId: '${GUID}' }))
  queues: boundQueuesOf(given)
  asApp: [actsAsApp(given), actsAsApp({}), actsAsApp({ a: { identities: { default: 'app', b: {} } } })]
  plain: withClientIds({ a: { scopes: [] }, b: { identities: { default: 'app' } } }, {})
}
`,
);
const { parametersJson } = compile(join(scratch, 'main.bicepparam'), 'build-params').template;
const result = JSON.parse(parametersJson).parameters.result.value;

test('each identity gets its scopes, the right to read what it cites, and the uses that it was allowed', () => {
  const grants = Object.fromEntries(result.wanted.map(({ key, grants }) => [key, grants]));
  expect(Object.keys(grants).sort()).toEqual(['data/default', 'data/narrow', 'hub/default', 'web/default']);
  expect(grants['web/default']).toEqual([
    { scope: `/subscriptions/${namespaces.web.subscription}`, access: 'manage' },
    ...['read', 'peer', 'register-dns'].map((access) => ({ scope: groupOf('hub'), access })),
  ]);
  expect(grants['data/narrow'][0]).toEqual({ scope: groupOf('data'), access: 'manage' });
});

test('the app takes the setting that results, and has rights only if a namespace acts as it', () => {
  expect(namespaceSettings.parse(result.setting).data.identities).toEqual({
    default: { clientId: GUID },
    narrow: { clientId: GUID },
    abroad: { clientId: GUID, tenantId: GUID },
  });
  expect(result.plain).toEqual({ a: { scopes: [] }, b: { identities: { default: 'app' } } });
  expect(result.asApp).toEqual([false, true, true]);
  expect(result.queues.sort()).toEqual(['requests-data', 'requests-hub', 'requests-web']);
});

test('the roles for uses have the actions that the catalog knows, and the manual lists each', () => {
  const facts = Object.entries(USE_FACTS);
  expect(read('infra/uses.json')).toEqual(Object.fromEntries(facts.map(([use, { actions }]) => [use, actions])));
  const manual = readFileSync(join(ROOT, 'docs/reference/security.md'), 'utf8');
  expect(Object.keys(USE_FACTS).filter((use) => !manual.includes(`| \`${use}\``))).toEqual([]);
});
