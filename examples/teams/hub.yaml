# The hub: a network and a private DNS zone, with its half of each peering and a link to each spoke.
# docs/tasks/teams.md gives the steps. Change the subscription ids here and in namespaces.json.
apiVersion: resources.azure.com/v1api20200601
kind: ResourceGroup
metadata:
  name: hub-network
  namespace: hub
spec:
  location: westeurope
---
apiVersion: network.azure.com/v1api20240301
kind: VirtualNetwork
metadata:
  name: hub
  namespace: hub
spec:
  owner: { name: hub-network }
  location: westeurope
  addressSpace:
    addressPrefixes: [10.0.0.0/16]
---
apiVersion: network.azure.com/v1api20240601
kind: PrivateDnsZone
metadata:
  name: blob
  namespace: hub
spec:
  owner: { name: hub-network }
  azureName: privatelink.blob.core.windows.net
  location: global
---
apiVersion: network.azure.com/v1api20240301
kind: VirtualNetworksVirtualNetworkPeering
metadata:
  name: to-web
  namespace: hub
spec:
  owner: { name: hub }
  allowVirtualNetworkAccess: true
  remoteVirtualNetwork:
    reference:
      armId: /subscriptions/22222222-2222-2222-2222-222222222222/resourceGroups/web-network/providers/Microsoft.Network/virtualNetworks/web
---
apiVersion: network.azure.com/v1api20240601
kind: PrivateDnsZonesVirtualNetworkLink
metadata:
  name: web
  namespace: hub
spec:
  owner: { name: blob }
  location: global
  registrationEnabled: false
  virtualNetwork:
    reference:
      armId: /subscriptions/22222222-2222-2222-2222-222222222222/resourceGroups/web-network/providers/Microsoft.Network/virtualNetworks/web
---
apiVersion: network.azure.com/v1api20240301
kind: VirtualNetworksVirtualNetworkPeering
metadata:
  name: to-data
  namespace: hub
spec:
  owner: { name: hub }
  allowVirtualNetworkAccess: true
  remoteVirtualNetwork:
    reference:
      armId: /subscriptions/33333333-3333-3333-3333-333333333333/resourceGroups/data-network/providers/Microsoft.Network/virtualNetworks/data
---
apiVersion: network.azure.com/v1api20240601
kind: PrivateDnsZonesVirtualNetworkLink
metadata:
  name: data
  namespace: hub
spec:
  owner: { name: blob }
  location: global
  registrationEnabled: false
  virtualNetwork:
    reference:
      armId: /subscriptions/33333333-3333-3333-3333-333333333333/resourceGroups/data-network/providers/Microsoft.Network/virtualNetworks/data
