// A whole installation. docs/tasks/deployment.md gives the steps, which deploy this three times: before the
// key is written, before the code is deployed, and after.
targetScope = 'subscription'

import { actsAsApp, boundQueuesOf, identitiesToMake, withClientIds } from 'namespaces.bicep'
import { Access, Subscription } from 'types.bicep'

@description('Names this installation. Its resource group is plumbline-NAME.')
@minLength(1)
@maxLength(40)
param environmentName string

@description('A region that has Flex Consumption.')
param location string

@description('How callers sign in: with a function key, or with Entra ID.')
param access Access = { mode: 'key' }

@description('The setting PLUMBLINE_NAMESPACES: for each namespace its subscription, scopes, roles, identities and queues.')
param namespaces object = {}

@description('The subscriptions to manage and watch. The first is the default for resource groups.')
@minLength(1)
param subscriptions Subscription[] = [{ id: subscription().subscriptionId }]

@description('The settings of the app refer to the key, so they are left alone until it has been written.')
param keyExists bool = false

@description('Event Grid takes only a function that exists, so this is false until the code has been deployed.')
param subscribeToEvents bool = false

@description('More actions for the identities, such as Microsoft.Storage/storageAccounts/*.')
param extraActions string[] = []

@description('The only roles that manifests may assign. Empty: none.')
param assignableRoleIds string[] = [
  '4d97b98b-1d4f-4787-a291-c67834d212e7' // Network Contributor
  'b12aa53e-6015-4669-85d0-8515ebb3ae7f' // Private DNS Zone Contributor
  'f1a07417-d97a-45cb-824c-7a7467783830' // Managed Identity Operator
  '7f951dda-4ed3-4680-a7ca-43fe172d538d' // AcrPull
]

@description('Queues that a request may name as its replyTo.')
param replyQueues string[] = ['replies']

@description('An https URL that gets notifications, or a Key Vault reference to one. Leave it empty to use notifyTopic.')
@secure()
param notifyWebhook string = ''

@description('A Service Bus topic to make for notifications, with one subscription, all. Empty: none.')
param notifyTopic string = ''

@description('Who is told of alerts.')
param alertEmails string[] = []

@description('Use Standard_LRS in a region without availability zones.')
param storageSku 'Standard_ZRS' | 'Standard_GZRS' | 'Standard_LRS' = 'Standard_ZRS'

@minValue(1)
@maxValue(1000)
param maximumInstanceCount int = 40

@description('Instances that never stop, by scale group: http, or function:NAME. Each costs about 21 USD a month.')
param alwaysReady { *: int } = { http: 1 }

@description('How often a Ready object is compared with Azure.')
@minValue(60)
@maxValue(604800)
param resyncSeconds int = 3600

param tags object = {}

var suffix = uniqueString(subscription().id, environmentName)
var allTags = union(tags, { 'azd-env-name': environmentName })

// A subscription's system topic must be in that subscription.
var eventsGroupName = 'plumbline-${suffix}-events'
var eventSources = [
  for watched in subscriptions: watched.?topic == null
    ? subscriptionResourceId(watched.id, 'Microsoft.Resources/resourceGroups', eventsGroupName)
    : resourceId(watched.id, watched.topic!.resourceGroup, 'Microsoft.EventGrid/systemTopics', watched.topic!.name)
]

resource group 'Microsoft.Resources/resourceGroups@2022-09-01' = {
  name: 'plumbline-${environmentName}'
  location: location
  tags: allTags
}

module identity 'modules/identity.bicep' = {
  scope: group
  name: 'identity'
  params: { suffix: suffix, location: location, tags: allTags }
}

var wanted = identitiesToMake(namespaces)

module namespaceIdentities 'modules/namespace-identities.bicep' = {
  scope: group
  name: 'namespace-identities'
  params: { suffix: suffix, location: location, tags: allTags, wanted: wanted }
}

var made = toObject(namespaceIdentities.outputs.made, each => each.key)
var namespaceGrants = flatten(map(
  wanted,
  each => map(each.grants, grant => union(grant, { principalId: made[each.key].principalId }))
))

module storage 'modules/storage.bicep' = {
  scope: group
  name: 'storage'
  params: {
    suffix: suffix
    location: location
    tags: allTags
    sku: storageSku
    principalId: identity.outputs.principalId
  }
}

module deadLetters 'modules/dead-letter-storage.bicep' = {
  scope: group
  name: 'dead-letter-storage'
  params: { suffix: suffix, location: location, tags: allTags }
}

module bus 'modules/service-bus.bicep' = {
  scope: group
  name: 'service-bus'
  params: {
    suffix: suffix
    location: location
    tags: allTags
    notifyTopic: notifyTopic
    boundQueues: filter(boundQueuesOf(namespaces), name => name != 'requests')
    replyQueues: union(replyQueues, map(boundQueuesOf(namespaces), name => 'replies${skip(name, length('requests'))}'))
    principalId: identity.outputs.principalId
  }
}

module vault 'modules/key-vault.bicep' = {
  scope: group
  name: 'key-vault'
  params: { suffix: suffix, location: location, tags: allTags, principalId: identity.outputs.principalId }
}

module monitoring 'modules/monitoring.bicep' = {
  scope: group
  name: 'monitoring'
  params: {
    suffix: suffix
    location: location
    tags: allTags
    alertEmails: alertEmails
    busId: bus.outputs.id
    principalId: identity.outputs.principalId
  }
}

module app 'modules/function-app.bicep' = {
  scope: group
  name: 'function-app'
  params: {
    suffix: suffix
    location: location
    tags: allTags
    access: access
    namespaces: withClientIds(namespaces, made)
    defaultSubscription: subscriptions[0].id
    maximumInstanceCount: maximumInstanceCount
    alwaysReady: alwaysReady
    resyncSeconds: resyncSeconds
    notifyWebhook: notifyWebhook
    notifyTopic: notifyTopic
    ownResources: concat([group.id, identity.outputs.principalId, identity.outputs.clientId], eventSources)
    ownRoleIds: [for (managed, at) in subscriptions: rights[at].outputs.roleIds]
    identityId: identity.outputs.id
    namespaceIdentityIds: map(namespaceIdentities.outputs.made, each => each.id)
    clientId: identity.outputs.clientId
    principalId: identity.outputs.principalId
    storageEndpoints: storage.outputs.endpoints
    packageContainerUrl: storage.outputs.packageContainerUrl
    busHost: bus.outputs.host
    keyExists: keyExists
    keysUrl: vault.outputs.keysUrl
    insightsConnectionString: monitoring.outputs.connectionString
  }
}

module rights 'modules/subscription-rights.bicep' = [
  for managed in subscriptions: {
    scope: subscription(managed.id)
    name: 'plumbline-${suffix}-rights'
    params: {
      suffix: suffix
      principalId: identity.outputs.principalId
      actsAsApp: actsAsApp(namespaces)
      namespaceGrants: filter(namespaceGrants, grant => split(grant.scope, '/')[2] =~ managed.id)
      resourceGroups: managed.?resourceGroups ?? []
      extraActions: extraActions
      assignableRoleIds: assignableRoleIds
    }
  }
]

module events 'modules/subscription-events.bicep' = [
  for watched in subscriptions: {
    scope: subscription(watched.id)
    name: 'plumbline-${suffix}-events'
    params: {
      suffix: suffix
      location: location
      tags: allTags
      ownGroupName: eventsGroupName
      existingTopic: watched.?topic
      subscribe: subscribeToEvents
      functionId: app.outputs.eventFunctionId
      storageId: deadLetters.outputs.id
      deadLetterContainer: deadLetters.outputs.container
      actionGroupId: monitoring.outputs.actionGroupId
    }
  }
]

output AZURE_RESOURCE_GROUP string = group.name
output PLUMBLINE_APP_NAME string = app.outputs.name
output PLUMBLINE_APP_ID string = app.outputs.id
output PLUMBLINE_PRINCIPAL_ID string = identity.outputs.principalId
output PLUMBLINE_SERVER string = app.outputs.url
output PLUMBLINE_SCOPE string = access.mode == 'entra' ? 'api://${access.clientId}' : ''
output PLUMBLINE_BUS_HOST string = bus.outputs.host
output PLUMBLINE_KEYS_ID string = vault.outputs.keysId
output PLUMBLINE_CLOUD string = environment().name
