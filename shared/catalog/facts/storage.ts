import { objectAt, type JsonObject } from '../../model/json.ts';
import { TAGS } from './common.ts';
import { fromBody, fromItem } from './exports.ts';
import { says } from './folds.ts';
import { CONFIGURATION, DATA, FIXED, FIXED_SWITCH, properties, SERVER, under } from './traits.ts';
import type { Collection, Export, Family, FieldFacts } from './types.ts';

/** Switches that are on until Azure is told otherwise, and that it leaves out until then. */
const ON_BY_DEFAULT: FieldFacts = { absent: true };

const STORAGE_SERVICES = { blob: 'containers', file: 'shares', queue: 'queues', table: 'tables' };

/** An account refuses to list a service that its kind lacks, and shows an endpoint for each one that it has. */
function storageCollections(account: JsonObject): Collection[] {
  const endpoints = objectAt(account, 'properties', 'primaryEndpoints');
  return Object.entries(STORAGE_SERVICES)
    .filter(([service]) => !endpoints || service in endpoints)
    .map(([service, items]) => ({ path: `${service}Services/default/${items}`, apiVersion: '2023-05-01' }));
}

function storageKey(keyName: string): Export {
  return fromItem('listKeys', 'keys', (key) => says(key, 'keyName', keyName), 'value');
}

const STORAGE_ENDPOINTS = ['blob', 'dfs', 'file', 'queue', 'table', 'web'].map((service): [string, Export] => [
  `${service}Endpoint`,
  fromBody('properties', 'primaryEndpoints', service),
]);

const METADATA = properties(TAGS, 'metadata');

export const STORAGE: Family = {
  kinds: under('Microsoft.Storage/storageAccounts', {
    '': {
      ...SERVER,
      createdStatus: 202,
      contents: {
        listed: storageCollections,
        madeByAzure: (child) => says(child, 'name', '$logs', '$blobchangefeed'),
      },
      exports: { ...Object.fromEntries(STORAGE_ENDPOINTS), key1: storageKey('key1'), key2: storageKey('key2') },
      fields: {
        kind: { kept: true },
        'sku.tier': { readOnly: true },
        ...properties(ON_BY_DEFAULT, 'allowSharedKeyAccess', 'allowBlobPublicAccess', 'allowCrossTenantReplication'),
        ...properties(FIXED_SWITCH, 'isNfsV3Enabled', 'encryption.requireInfrastructureEncryption'),
        ...properties(FIXED, 'isHnsEnabled', 'dnsEndpointType'),
        'properties.networkAcls.ipRules': { key: ['value'] },
      },
    },
    ...Object.fromEntries(
      Object.entries(STORAGE_SERVICES).map(([service, items]) => [
        `${service}Services`,
        { ...DATA, isSetting: true, contents: { listed: [items] } },
      ]),
    ),
    'blobServices/containers': {
      ...DATA,
      createdStatus: 201,
      fields: { ...METADATA, ...properties(FIXED, 'defaultEncryptionScope') },
    },
    'fileServices/shares': { ...DATA, fields: { ...METADATA, ...properties(FIXED, 'enabledProtocols') } },
    'queueServices/queues': { ...DATA, fields: METADATA },
    'tableServices/tables': DATA,
    managementPolicies: CONFIGURATION,
  }),
};
