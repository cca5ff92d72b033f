// What Ready means for each kind that reports a state of its own. docs/reference/status.md lists them too.
import { parseArmId } from '../../model/arm-id.ts';
import { listAt, textAt, valueAt, type Json } from '../../model/json.ts';
import type { Condition, Health } from './conditions.ts';
import { says } from './folds.ts';
import { NETWORK_HEALTH, PEERING_HEALTH } from './peerings.ts';

type States = Record<string, [level: Condition['level'], reason: string, message: string, fix: string]>;

const WAIT = 'Nothing to do: it is watched.';

function conditionsFor(state: Json | undefined, states: States): Condition[] {
  return Object.entries(states)
    .filter(([names]) => says({ state }, 'state', ...names.split(' ')))
    .map(([, [level, reason, message, fix]]) => ({ level, reason, message, fix }));
}

/** By the value at a dotted path under `properties`. A state that the manifest asks for is no condition. */
function byState(fields: Record<string, States>): Health {
  return {
    conditionsOf: (_id, live, wanted) =>
      Object.entries(fields).flatMap(([path, states]) => {
        const [state, asked] = [live, wanted].map((body) => textAt(body, 'properties', ...path.split('.')));
        return state?.toLowerCase() === asked?.toLowerCase() ? [] : conditionsFor(state, states);
      }),
  };
}

const ENDPOINT_CONNECTION: States = {
  Pending: [
    'broken',
    'ConnectionPending',
    "Its connection waits for the approval of the service's owner.",
    "Have the service's owner approve it: az network private-endpoint-connection approve.",
  ],
  Rejected: [
    'broken',
    'ConnectionRejected',
    "The service's owner has rejected its connection.",
    "Agree on it with the service's owner. Then delete the endpoint and apply it again.",
  ],
  Disconnected: [
    'broken',
    'ConnectionDisconnected',
    'The service, or its end of the connection, has been removed.',
    'Delete the endpoint and apply it again. Its address changes unless it is static.',
  ],
};

const PRIVATE_ENDPOINT: Health = {
  conditionsOf: (_id, live) =>
    ['privateLinkServiceConnections', 'manualPrivateLinkServiceConnections']
      .flatMap((list) => listAt(live, 'properties', list))
      .map((connection) => valueAt(connection, 'properties', 'privateLinkServiceConnectionState', 'status'))
      .flatMap((status) => conditionsFor(status, ENDPOINT_CONNECTION)),
};

const TUNNEL = byState({
  connectionStatus: {
    'Connecting NotConnected': [
      'notice',
      'NotConnected',
      'Its tunnel is not up.',
      'Set up the far end with the same key and policy.',
    ],
  },
});

const DEGRADED: States = {
  Degraded: ['notice', 'Degraded', 'A health probe is failing.', 'Look at the service behind the endpoint.'],
};

const TRAFFIC_ENDPOINT = byState({ endpointMonitorStatus: DEGRADED });

const CLUSTER_POWER = byState({
  'powerState.code': { Stopped: ['stopped', 'Stopped', 'It is stopped.', 'Run az aks start.'] },
});

/** A stopped inline pool is only a notice, since the cluster and its other pools work. */
const CLUSTER: Health = {
  conditionsOf(id, live, wanted) {
    const own = CLUSTER_POWER.conditionsOf(id, live, wanted);
    if (own.length > 0) return own;
    const isStopped = (pool: Json): boolean => says(valueAt(pool, 'powerState'), 'code', 'Stopped');
    const stopped = listAt(live, 'properties', 'agentPoolProfiles').filter(isStopped);
    return listAt(wanted, 'properties', 'agentPoolProfiles')
      .filter((pool) => !isStopped(pool) && stopped.some((each) => textAt(each, 'name') === textAt(pool, 'name')))
      .map((pool) => ({
        level: 'notice',
        reason: 'PoolStopped',
        message: `Its pool ${textAt(pool, 'name')} is stopped.`,
        fix: 'Run az aks nodepool start, or set its powerState.code to Stopped in the manifest.',
      }));
  },
};

const HEALTH: Record<string, Health> = {
  'Microsoft.Network/virtualNetworks': NETWORK_HEALTH,
  'Microsoft.Network/virtualNetworks/virtualNetworkPeerings': PEERING_HEALTH,
  'Microsoft.Network/privateEndpoints': PRIVATE_ENDPOINT,
  'Microsoft.Network/connections': TUNNEL,
  'Microsoft.Network/vpnGateways/vpnConnections': TUNNEL,
  'Microsoft.Network/privateDnsZones/virtualNetworkLinks': byState({
    virtualNetworkLinkState: {
      InProgress: ['settling', 'LinkInProgress', 'Azure is still linking the network.', WAIT],
    },
  }),
  'Microsoft.Network/dnsResolvers': byState({
    dnsResolverState: {
      Disconnected: [
        'broken',
        'ResolverDisconnected',
        'It is cut off from its virtual network.',
        'Delete the resolver and apply it again.',
      ],
    },
  }),
  'Microsoft.Network/expressRouteCircuits': byState({
    circuitProvisioningState: {
      Disabled: ['broken', 'CircuitDisabled', 'Microsoft has disabled the circuit.', 'Ask Azure support to enable it.'],
    },
    serviceProviderProvisioningState: {
      'NotProvisioned Provisioning Deprovisioning': [
        'notice',
        'NotProvisionedByProvider',
        'Its provider has not provisioned it, so it carries no traffic.',
        "Give the provider the circuit's service key.",
      ],
    },
  }),
  'Microsoft.Network/applicationGateways': byState({
    operationalState: {
      // Any PUT starts a stopped gateway, and with it the bill.
      'Stopped Stopping': ['stopped', 'Stopped', 'It is stopped.', 'Run az network application-gateway start.'],
      Starting: ['settling', 'Starting', 'It is starting.', WAIT],
    },
  }),
  'Microsoft.Network/customIPPrefixes': byState({
    commissionedState: {
      'ValidationFailed ProvisionFailed CommissionFailed': [
        'broken',
        'PrefixNotCommissioned',
        'Azure could not take the range over.',
        "Correct what the prefix's failedReason names.",
      ],
    },
  }),
  'Microsoft.Network/trafficManagerProfiles': byState({ 'monitorConfig.profileMonitorStatus': DEGRADED }),
  'Microsoft.Network/trafficManagerProfiles/azureEndpoints': TRAFFIC_ENDPOINT,
  'Microsoft.Network/trafficManagerProfiles/externalEndpoints': TRAFFIC_ENDPOINT,
  'Microsoft.Network/trafficManagerProfiles/nestedEndpoints': TRAFFIC_ENDPOINT,
  'Microsoft.ContainerService/managedClusters': CLUSTER,
  // A pool is started by a PUT, so unlike its cluster it still takes writes.
  'Microsoft.ContainerService/managedClusters/agentPools': byState({
    'powerState.code': {
      Stopped: [
        'broken',
        'Stopped',
        'It is stopped.',
        'Start it or its cluster, or set powerState.code to Stopped in the manifest.',
      ],
    },
  }),
  'Microsoft.ContainerService/fleets/updateRuns': byState({
    'status.status.state': {
      Failed: [
        'notice',
        'RunFailed',
        'The update run has failed.',
        'Mend the member that failed, and start the run again.',
      ],
    },
  }),
  'Microsoft.KubernetesConfiguration/fluxConfigurations': byState({
    complianceState: {
      'Non-Compliant Failed': [
        'notice',
        'NotCompliant',
        'Flux could not apply its source to the cluster.',
        'Look at its statuses: az k8s-configuration flux show.',
      ],
    },
  }),
};

const BY_TYPE = new Map(Object.entries(HEALTH).map(([type, health]) => [type.toLowerCase(), health]));

export function healthOf(id: string | undefined): Health | undefined {
  return BY_TYPE.get(parseArmId(id ?? '')?.type.toLowerCase() ?? '');
}
