// What the parameter `namespaces` asks the template to make. docs/reference/security.md describes the parameter.

func identitiesOf(entry object) array => items(entry.?identities ?? {})

func isToBeMade(identity object) bool => identity.value != 'app' && !contains(identity.value, 'clientId')

func scopesOf(entry object) array => entry.?scopes ?? ['/subscriptions/${entry.subscription}']

func usesAllowedTo(namespace string, namespaces object) array =>
  filter(
    flatten(map(items(namespaces), owner => owner.value.?allow ?? [])),
    allowed => contains(allowed.to, namespace) && allowed.use != 'other'
  )

@export()
@description('Each with its grants. An `access` is manage, read, or the name of a use in uses.json.')
func identitiesToMake(namespaces object) array =>
  flatten(map(
    items(namespaces),
    namespace =>
      map(filter(identitiesOf(namespace.value), identity => isToBeMade(identity)), identity => {
        key: '${namespace.key}/${identity.key}'
        namespace: namespace.key
        grants: union(
          map(identity.value.?scopes ?? scopesOf(namespace.value), scope => { scope: scope, access: 'manage' }),
          map(namespace.value.?citeScopes ?? [], scope => { scope: scope, access: 'read' }),
          map(usesAllowedTo(namespace.key, namespaces), allowed => { scope: allowed.on, access: allowed.use })
        )
      })
  ))

@export()
@description('The setting PLUMBLINE_NAMESPACES. `made` has the new identities by their keys.')
func withClientIds(namespaces object, made object) object =>
  toObject(
    items(namespaces),
    namespace => namespace.key,
    namespace =>
      contains(namespace.value, 'identities')
        ? shallowMerge([
            namespace.value
            {
              identities: toObject(
                identitiesOf(namespace.value),
                identity => identity.key,
                identity =>
                  isToBeMade(identity) ? { clientId: made['${namespace.key}/${identity.key}'].clientId } : identity.value
              )
            }
          ])
        : namespace.value
  )

func allIdentities(namespaces object) array => flatten(map(items(namespaces), each => identitiesOf(each.value)))

@export()
@description('Whether any namespace acts as the app, which otherwise needs no right over what is managed.')
func actsAsApp(namespaces object) bool =>
  empty(allIdentities(namespaces)) || contains(map(allIdentities(namespaces), identity => identity.value), 'app')

@export()
func boundQueuesOf(namespaces object) array => union(flatten(map(items(namespaces), each => each.value.?queues ?? [])), [])
