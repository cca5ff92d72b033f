import { describe, expect, it } from 'vitest';
import { rule } from '../day-two/support.ts';
import { address, annotated, GROUP_ID, networkId, nsg } from '../support/manifests.ts';
import {
  answered,
  decide,
  found,
  ID,
  inDefault,
  MANIFEST,
  MISSING,
  NOW,
  OURS,
  settled,
  told,
  UNREADABLE,
  wantedOf,
  type Case,
} from './situation.ts';

const POLICY = 'serviceoperator.azure.com/reconcile-policy';
const DRIFTED = found({ idleTimeoutInMinutes: 4 });
const DELETING = { deleting: { at: 0, detach: false } };
const ADOPTED = { ...settled(), ownership: { ...OURS, origin: 'adopted' } };
const ACCOUNT = {
  id: `${GROUP_ID}/providers/Microsoft.Storage/storageAccounts/a`,
  manifest: inDefault({ ...address('a'), apiVersion: 'storage.azure.com/v1api20230101', kind: 'StorageAccount' }),
};
const NSG = { id: networkId('networkSecurityGroups/nsg'), manifest: inDefault(nsg()) };
const LOCKED = { locks: {} };

const operation = (purpose = 'update') => ({
  method: purpose === 'delete' ? 'DELETE' : 'PUT',
  id: ID,
  purpose,
  paths: ['properties.idleTimeoutInMinutes'],
  changes: [],
  eventsSeen: 0,
  startedAt: NOW,
  revision: 1,
});
const polling = {
  ...settled(),
  write: { is: 'polling', operation: operation(), poll: { url: '/op', style: 'status', failures: 0 } },
};
const deleted = { ...settled(), writtenAt: NOW, write: { is: 'verifying', written: operation('delete') } };
const poll = (body: object) => ({ status: 200, headers: {}, body });
const other = (more: object) => ({ key: 'default/x/Other/o', manifest: MANIFEST, ...more });
const holder = (more: object = {}) => ({
  citing: ['default/x/Other/o'],
  row: other({ progress: { ...settled(), holds: [ID.toLowerCase()] }, ...more }),
});
const needing = (state: string, more: object = {}) => ({
  resolved: {
    template: { inputs: [] },
    id: ID,
    wanted: {},
    complete: true,
    producers: [],
    secrets: new Map(),
    needs: [{ target: 'default/x/Other/o', name: 'default/x/Other/o', state, ...more }],
  },
});
const linked = { edges: ['default/x/Other/o'] };

describe('the next action', () => {
  it.each<[string, Case, string]>([
    ['an edge is written before its target is trusted', { answers: needing('ready') }, 'link'],
    ['a hold that has no edge is given one', { progress: { ...settled(), holds: [NSG.id.toLowerCase()] } }, 'link'],
    [
      'a dependency that is not Ready is waited for',
      { progress: linked, answers: needing('unready') },
      'Waiting WaitingForDependency',
    ],
    ['an id is claimed before it is read', { progress: { claimed: false } }, 'claim'],
    [
      'an id that another object manages is left alone',
      { progress: { claimed: false }, done: { manager: 'default/x/Other/o' } },
      'Stalled AlreadyManaged',
    ],
    ['what is missing is created', { answers: { read: MISSING } }, 'PUT'],
    ['what cannot be read is not', { answers: { read: UNREADABLE } }, 'Retrying Timeout'],
    ['nor is anything during a pause', { answers: { read: MISSING, pause: { message: 'Paused.' } } }, 'Paused Paused'],
    ['nor before its turn', { answers: { turn: { at: NOW + 5000, epoch: 0, kind: 'write' } } }, 'Waiting Paced'],
    [
      'nor what is only read',
      { manifest: annotated(MANIFEST, { [POLICY]: 'skip' }), answers: { read: MISSING } },
      'Waiting WaitingForAzure',
    ],
    ...[
      ['a data store that our unanswered DELETE may have taken is made again', NOW, 'PUT'],
      ['but not one that goes long after that DELETE', NOW - 60_000, 'Stalled DeletedOutside'],
    ].map(([name, lateDeletionDeadline, expected]) => [
      name,
      {
        ...ACCOUNT,
        progress: { ...settled(), ownership: { ...OURS, lateDeletionDeadline } },
        answers: { read: MISSING },
      },
      expected,
    ]),
    ['what matches is Ready', { progress: settled(), answers: { read: found() } }, 'Ready Succeeded'],
    ['drift is repaired', { progress: settled(), answers: { read: DRIFTED } }, 'PUT'],
    [
      'or reported',
      {
        manifest: annotated(MANIFEST, { 'plumbline.dev/drift': 'report' }),
        progress: settled(),
        answers: { read: DRIFTED },
      },
      'Ready Drifted',
    ],
    [
      'a Failed resource is written again',
      { progress: settled(), answers: { read: found({ provisioningState: 'Failed' }) } },
      'PUT',
    ],
    [
      "another's operation is waited out",
      { progress: settled(), answers: { read: found({ provisioningState: 'Updating' }) } },
      'Applying OperationInProgress',
    ],
    [
      'a fixed field is not sent',
      { progress: settled(), answers: { read: found({}, { location: 'eastus' }) } },
      'Stalled FixedFieldChanged',
    ],
    [
      'a writer who undid four repairs is left for now',
      {
        progress: { ...settled(), conflict: { paths: ['properties'], repairs: 4, lastAt: NOW } },
        answers: { read: DRIFTED },
      },
      'Stalled FieldConflict',
    ],
    [
      'another identity is looked at twice',
      { progress: settled(), answers: { read: found({ resourceGuid: 'second' }) } },
      'Waiting Confirming',
    ],
    ['a parent takes its lock before it is changed', { ...NSG, progress: { ownership: OURS, exists: true } }, 'lock'],
    [
      'and waits in line for it',
      { ...NSG, progress: { ownership: OURS, exists: true }, done: { locks: { inLineFor: NSG.id, borrowed: [] } } },
      'Waiting WaitingForTurn',
    ],
    [
      'a data store that has gone is not made anew',
      { ...ACCOUNT, progress: settled(ACCOUNT.manifest), answers: { read: MISSING } },
      'Stalled DeletedOutside',
    ],
    [
      'unless this request asks for it',
      {
        ...ACCOUNT,
        row: { retry: { revision: 1, recreate: true } },
        progress: settled(ACCOUNT.manifest),
        answers: { read: MISSING },
      },
      'PUT',
    ],
    [
      'a running operation is polled',
      { progress: polling, answers: { call: poll({ status: 'InProgress' }) } },
      'Applying Updating',
    ],
    [
      'one that ended well is checked by a read',
      { progress: polling, answers: { call: poll({ status: 'Succeeded' }), read: found() } },
      'Ready Succeeded',
    ],
    [
      "one that failed gives Azure's code",
      { progress: polling, answers: { call: poll({ status: 'Failed', error: { code: 'QuotaExceeded' } }) } },
      'Stalled QuotaExceeded',
    ],
  ])('%s', (_, given, expected) => expect(told(decide(given))).toBe(expected));
});

describe('a child that is not in Azure, and whose parent is failing', () => {
  const answers = {
    ...needing('ready', { hasFailed: true, readable: true }),
    read: MISSING,
    summary: { state: 'found', provisioningState: 'Failed' },
  };

  it.each([
    ['after a write that failed', { is: 'idle' }],
    ['after a write that succeeded', { is: 'verifying', written: { ...operation(), staleReads: 3 } }],
  ])('waits for the parent %s, and leaves it to its back-off', (_, write) => {
    const first = decide({ progress: { ...settled(), ...linked, exists: false, write }, answers });
    const second = decide({ progress: { ...first.progress, outbox: undefined }, answers });
    expect([told(first), told(second)]).toEqual(['Waiting WaitingForDependency', 'Waiting WaitingForDependency']);
    expect(second.progress.outbox).toBeUndefined();
  });
});

it.each([
  ['names it', { waitingFor: ['default/network.azure.com/NetworkSecurityGroupsSecurityRule/web'] }, undefined, 1, 1],
  ['is in its first step', {}, { until: NOW }, 0, 1],
  ['waits for another', { waitingFor: ['default/x/Other/o'] }, { until: NOW }, 1, 0],
])('a child that goes with a parent that %s wakes it only if needed', (_, state, lease, revision, wakes) => {
  const parent = other({ ...DELETING, revision: 1, lease, progress: { ...settled(), armId: NSG.id, revision, state } });
  const { progress, action } = decide({
    manifest: inDefault(rule('web', 100)),
    id: `${NSG.id}/securityRules/web`,
    row: DELETING,
    progress: settled(),
    answers: { claimant: parent },
  });
  expect([action.state.reason, progress.outbox?.wake?.length ?? 0]).toEqual(['WaitingForParent', wakes]);
});

describe('the next action for an object that is being removed', () => {
  const rule = { id: `${NSG.id}/securityRules/theirs`, name: 'theirs' };
  const withRule = { ...NSG, done: LOCKED, answers: { read: found({ securityRules: [rule] }, { id: NSG.id }) } };
  const account = {
    ...ACCOUNT,
    progress: settled(ACCOUNT.manifest),
    answers: { read: found({ primaryEndpoints: {} }, { id: ACCOUNT.id }) },
  };

  it.each<[string, Case, string]>([
    ['what we made is deleted', { answers: { read: found() } }, 'DELETE'],
    ['what we never made is only forgotten', { progress: {} }, 'Gone Deleted'],
    ['what was adopted is left', { progress: ADOPTED }, 'Gone Detached'],
    [
      'unless its policy is manage',
      { manifest: annotated(MANIFEST, { [POLICY]: 'manage' }), progress: ADOPTED, answers: { read: found() } },
      'DELETE',
    ],
    ['what cannot be read is not deleted', { answers: { read: UNREADABLE } }, 'Retrying Timeout'],
    ['what is missing has gone', { answers: { read: MISSING } }, 'Gone Deleted'],
    [
      'but not so soon after a write',
      { progress: { ...settled(), writtenAt: NOW }, answers: { read: MISSING } },
      'Waiting Confirming',
    ],
    [
      'a write that may yet land is waited out',
      { progress: { ...settled(), lateWriteDeadline: NOW + 1 } },
      'Waiting Confirming',
    ],
    ['an object that stays holds it', { answers: holder() }, 'Waiting InUse'],
    ['one that is going goes first', { answers: holder(DELETING) }, 'Waiting WaitingForDependants'],
    [
      'its successor comes first',
      {
        row: { successors: ['default/x/Other/o'] },
        progress: { ...settled(), ...linked },
        answers: { heir: other({ progress: { state: {}, readyGenerations: [] } }) },
      },
      'Waiting WaitingForReplacement',
    ],
    [
      "a replacement that is still there later is another's",
      {
        progress: { ...settled(), ownership: { ...OURS, recheckAt: NOW } },
        answers: { read: found({ resourceGuid: 'second' }) },
      },
      'Gone Detached',
    ],
    ["another's child holds it", { ...withRule, progress: settled(NSG.manifest) }, 'Stalled NotEmpty'],
    [
      'a member that we made does not',
      { ...withRule, progress: { ownership: { ...OURS, members: { [rule.id.toLowerCase()]: 0 } } } },
      'DELETE',
    ],
    ['data needs consent', account, 'Stalled DeletionNeedsConsent'],
    ['and goes with it', { ...account, row: { deleting: { at: 0, consent: true } } }, 'DELETE'],
    ['a DELETE counts once the resource is missing', { progress: deleted, answers: { read: MISSING } }, 'Gone Deleted'],
    ['and not while Azure shows it', { progress: deleted, answers: { read: found() } }, 'Waiting Confirming'],
    [
      'though the last step had a clock that was ahead',
      {
        progress: { ...deleted, state: { phase: 'Waiting', reason: 'Confirming' }, generation: 1, since: NOW + 5000 },
        answers: { read: found() },
      },
      'Waiting Confirming',
    ],
  ])('%s', (_, given, expected) => {
    expect(told(decide({ progress: settled(), ...given, row: { ...DELETING, ...given.row } }))).toBe(expected);
  });
});

describe('ownership after a read', () => {
  const noIdentity = { ...OURS, identity: undefined };
  const plain = found({ resourceGuid: undefined });
  const creating = { ...noIdentity, is: 'creating', sent: [wantedOf(MANIFEST)], recheckAt: NOW };

  it.each<[string, object, Case, object]>([
    [
      'what is found first is adopted',
      { is: 'unknown' },
      { answers: { read: found() } },
      { is: 'known', origin: 'adopted', identity: 'first' },
    ],
    [
      'a creation is stored before it is sent',
      { is: 'unknown' },
      { answers: { read: MISSING } },
      { is: 'creating', origin: 'created' },
    ],
    [
      'a second one remembers the body that Azure accepted, and that has not shown yet',
      { ...noIdentity, since: NOW, existed: false },
      { progress: { exists: false, writtenAt: NOW, sent: { tags: { version: 'first' } } }, answers: { read: MISSING } },
      { is: 'creating', sent: [{ tags: { version: 'first' } }, wantedOf(MANIFEST)] },
    ],
    [
      'but not if it has an identity to be known by',
      { ...OURS, since: NOW, existed: false },
      { progress: { exists: false, writtenAt: NOW, sent: { tags: { version: 'first' } } }, answers: { read: MISSING } },
      { is: 'creating', sent: [wantedOf(MANIFEST)] },
    ],
    [
      'what is there after a deletion that Azure attested is adopted, if it shows no identity',
      { ...noIdentity, recheckAt: NOW },
      {
        progress: { write: { is: 'verifying', written: { ...operation('delete'), attested: true } } },
        answers: { read: plain },
      },
      { origin: 'adopted' },
    ],
    ['what looks as we sent it is ours', creating, { answers: { read: found() } }, { is: 'known', origin: 'created' }],
    ['what does not is adopted', creating, { answers: { read: DRIFTED } }, { origin: 'adopted' }],
    [
      'what is seen missing is lost',
      noIdentity,
      { answers: { read: MISSING, pause: { message: '' } } },
      { is: 'lost' },
    ],
    [
      "but not what Azure's clock shows to be just made, whatever the clock of the step that made it",
      { ...noIdentity, since: NOW - 10_000 },
      { progress: { exists: false, writtenAt: NOW - 40_000 }, answers: { read: MISSING, pause: { message: '' } } },
      { is: 'known' },
    ],
    [
      'what appears after that is adopted',
      { ...noIdentity, is: 'lost', recheckAt: NOW },
      { answers: { read: plain } },
      { origin: 'adopted' },
    ],
    [
      'unless it has our identity',
      { ...OURS, is: 'lost' },
      { answers: { read: found() } },
      { is: 'known', origin: 'created' },
    ],
    [
      'a deletion that Azure reported ends it',
      { ...noIdentity, recheckAt: NOW },
      { row: { event: { count: 1, deleted: { [GROUP_ID]: 1 } } }, answers: { read: plain } },
      { origin: 'adopted' },
    ],
    [
      'it also ends the unanswered recreation of a data store, whatever that looks like',
      { ...creating, identity: 'former', sent: [{}] },
      { ...ACCOUNT, row: { event: { count: 1, deleted: { [GROUP_ID]: 1 } } }, answers: { read: found() } },
      { origin: 'adopted' },
    ],
    [
      'one from before we made it does not',
      { ...noIdentity, since: 2 },
      { row: { event: { count: 1, deleted: { [GROUP_ID]: 1 } } }, answers: { read: plain } },
      { origin: 'created' },
    ],
  ])('%s', (_, ownership, given, expected) => {
    const progress = { ...settled(), ...given.progress, ownership };
    expect(decide({ ...given, progress }).progress.ownership).toMatchObject(expected);
  });
});

describe("the state after Azure's answer to a creation", () => {
  const error = (status: number, code?: string) => ({ status, body: code && { error: { code } } });
  const running = {
    status: 201,
    headers: { 'azure-asyncoperation': '/op' },
    body: found({ provisioningState: 'Updating' }).body,
  };

  it.each<[string, object, string, string]>([
    ['done at once', { status: 200, body: found().body }, 'verifying', 'known'],
    ['running', running, 'polling', 'known'],
    ['refused', error(400, 'InvalidParameter'), 'idle', 'unknown'],
    ['a time-out', error(0, 'Timeout'), 'sent', 'creating'],
    ["a proxy's 404", error(404), 'sent', 'creating'],
    ['an empty 200', { status: 200 }, 'sent', 'creating'],
    ["another resource's body", { status: 200, body: found({}, { id: `${ID}2` }).body }, 'sent', 'creating'],
  ])('%s', (_, response, write, ownership) => {
    const { progress } = answered({ answers: { read: MISSING } }, response);
    expect([progress.write.is, progress.ownership.is]).toEqual([write, ownership]);
  });
});

it.each([
  ['a creation must not replace anything', {}, MISSING, { 'if-none-match': '*' }],
  ['an update is for the version that was read', settled(), DRIFTED, { 'if-match': 'v1' }],
])('%s', (_, progress, read, headers) => {
  expect(decide({ progress, answers: { read } }).action.request.headers).toMatchObject(headers);
});

describe('an update that Azure answers with 201', () => {
  const stamped = (createdAt: string) =>
    found({ resourceGuid: undefined, idleTimeoutInMinutes: 4 }, { systemData: { createdAt } });
  const STAMPED = { ...OURS, identity: `systemdata=${NOW}` };

  it.each<[string, object, any, any, string]>([
    ['with another identity has made it anew', OURS, DRIFTED, found({ resourceGuid: 'second' }), 'recreate'],
    ['with the same identity has not', OURS, DRIFTED, found(), 'repair'],
    [
      'with a creation time that each write may set has not',
      STAMPED,
      stamped('2026-01-01T00:00:00Z'),
      stamped('2026-01-02T00:00:00Z'),
      'repair',
    ],
  ])('%s', (_, ownership, read, { body }, purpose) => {
    const { progress } = answered({ progress: { ...settled(), ownership }, answers: { read } }, { status: 201, body });
    expect(progress.write.written.purpose).toBe(purpose);
  });
});
