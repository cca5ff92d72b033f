import { RESOURCE_GROUP_TYPE } from '../../model/arm-id.ts';
import { isMadeByMonitor } from './monitoring.ts';
import { isMadeByNetwork } from './networks.ts';
import { DATA, MAY_BE_OMITTED, SETTING } from './traits.ts';
import type { Family, Kinds } from './types.ts';

const KINDS: Kinds = {
  [RESOURCE_GROUP_TYPE]: {
    createdStatus: 201,
    wholeInList: 'own',
    contents: { listed: ['resources'], madeByAzure: (each) => isMadeByNetwork(each) || isMadeByMonitor(each) },
  },
  // It names a subscription, which stays when the alias is deleted. All that it is sent is for making that.
  'Microsoft.Subscription/aliases': { ...DATA, fields: { 'properties.*': MAY_BE_OMITTED } },
  'Microsoft.Quota/quotas': SETTING,
};

export const RESOURCES: Family = {
  kinds: KINDS,
  providers: { 'Microsoft.Resources': { holdsData: false } },
  anyType: { serviceTags: /^(hidden-|ms-resource-usage$)/i },
};
