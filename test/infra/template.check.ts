import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { unzipSync } from 'fflate';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { readEvents } from '../../shared/api/events.ts';
import { BUS_CONNECTION, QUEUE_SETTINGS, readConfig, SETTING_NAMES } from '../../shared/config.ts';
import { QUEUES, TABLES, UNDELIVERED_QUEUE } from '../../shared/model/ports.ts';
import { FOLDER, packageFiles, writeFolder, zip } from '../../tools/package.ts';
import { compile, loopedNames, resourcesOf, ROOT } from './bicep.ts';

const GUID = '11111111-2222-3333-4444-555555555555';
const APP_ID = `/subscriptions/${GUID}/resourceGroups/rg/providers/Microsoft.Web/sites/app`;
const KEY = Buffer.alloc(32, 7).toString('base64');

const read = (path) => readFileSync(join(ROOT, path), 'utf8');
const scratch = mkdtempSync(join(tmpdir(), 'plumbline-infra-'));
afterAll(() => rmSync(scratch, { recursive: true }));

const { template, diagnostics } = compile(join(ROOT, 'infra/main.bicep'));
const resources = resourcesOf(template);
const ofType = (type) => resources.filter((resource) => resource.type === `Microsoft.${type}`);
const [site] = ofType('Web/sites');
const settings = ofType('Web/sites/config').find(({ name }) => name.includes("'appsettings'")).properties;
const workQueues = ofType('ServiceBus/namespaces/queues').find((queue) => loopedNames(queue).length > 0);

/** What Azure would put in place of the expressions that the settings hold. */
function deployedEnvironment(mode) {
  const values = {
    "[parameters('clientId')]": GUID,
    "[parameters('defaultSubscription')]": GUID,
    '[subscription().tenantId]': GUID,
    '[environment().name]': 'AzureUSGovernment',
    "[parameters('busHost')]": 'plumbline-a.servicebus.usgovcloudapi.net',
    "[parameters('storageEndpoints').table]": 'https://plumblinea.table.core.usgovcloudapi.net/',
    "[parameters('access').mode]": mode,
    "[resourceId('Microsoft.Web/sites', format('plumbline-{0}', parameters('suffix')))]": APP_ID,
    "[join(concat(parameters('ownResources'), flatten(parameters('ownRoleIds'))), ',')]": GUID,
    "[string(parameters('namespaces'))]": JSON.stringify(template.parameters.namespaces.defaultValue),
    "[string(parameters('resyncSeconds'))]": String(template.parameters.resyncSeconds.defaultValue),
    "[parameters('notifyWebhook')]": template.parameters.notifyWebhook.defaultValue,
    "[parameters('notifyTopic')]": template.parameters.notifyTopic.defaultValue,
  };
  const resolve = (value) => (value.includes('@Microsoft.KeyVault(') ? KEY : (values[value] ?? value));
  return Object.fromEntries(Object.entries(settings).map(([name, value]) => [name, resolve(value)]));
}

describe('bicep build', () => {
  test('gives no diagnostic', () => {
    expect(diagnostics).toBe('');
  });

  test('would give one for a misspelt property', () => {
    const file = join(scratch, 'wrong.bicep');
    const queue = "resource q 'Microsoft.ServiceBus/namespaces/queues@2021-11-01'";
    writeFileSync(file, `${queue} = {\n name: 'a/b'\n properties: { lockDurration: 'PT1M' }\n}\n`);
    expect(compile(file).diagnostics).toContain('lockDurration');
  });
});

describe('the template agrees with the code', () => {
  test('on queues and tables', () => {
    expect(loopedNames(workQueues).toSorted()).toEqual(Object.values(QUEUES).toSorted());
    const tables = ofType('Storage/storageAccounts/tableServices/tables').flatMap(loopedNames);
    expect(tables.toSorted()).toEqual(TABLES.toSorted());
  });

  test('on the queue for undelivered requests, which the app sends to, doctor peeks at and an alert watches', () => {
    const { variables, resources: inBus } = template.resources.bus.properties.template;
    expect(variables.undeliveredQueue).toBe(UNDELIVERED_QUEUE);
    for (const expression of [inBus.undelivered.name, variables.sendsTo, inBus.peeking.scope])
      expect(expression).toContain("variables('undeliveredQueue')");
    expect(inBus.sending.dependsOn).toContain('undelivered');
    const { queueAlerts } = template.resources.monitoring.properties.template.variables;
    expect(queueAlerts).toContainEqual(expect.objectContaining({ metric: 'ActiveMessages', queue: UNDELIVERED_QUEUE }));
  });

  test.each(['key', 'entra'])('on settings, with %s access', (mode) => {
    const config = readConfig(deployedEnvironment(mode));
    expect(config).toMatchObject({
      access: { mode },
      appId: APP_ID,
      identity: { type: 'managed', clientId: GUID },
      arm: { endpoint: 'https://management.usgovcloudapi.net' },
      metrics: { signsIn: true },
    });
  });

  test('on having no setting that nothing reads', () => {
    const forHost = new RegExp(`^(AzureWebJobsStorage|${BUS_CONNECTION})__`);
    expect(SETTING_NAMES).toEqual(expect.arrayContaining(Object.keys(settings).filter((name) => !forHost.test(name))));
    expect(settings[`${BUS_CONNECTION}__credential`]).toBe('managedidentity');
  });

  test('on locks, leases and time-outs', () => {
    const { lockDuration, maxDeliveryCount } = workQueues.variables.workProperties;
    const lockMs = Number(/^PT(\d+)S$/.exec(lockDuration)?.[1]) * 1000;
    expect({ lockMs, maxDeliveryCount }).toEqual(QUEUE_SETTINGS);

    const host = JSON.parse(read('host.json'));
    const toMs = (span) => span.split(':').reduce((total, part) => total * 60 + Number(part), 0) * 1000;
    const { leaseMs } = readConfig(deployedEnvironment('key')).timing;
    expect(lockMs).toBeGreaterThan(leaseMs);
    expect(toMs(host.functionTimeout)).toBeGreaterThan(leaseMs);
    expect(toMs(host.extensions.serviceBus.maxAutoLockRenewalDuration)).toBeGreaterThan(toMs(host.functionTimeout));
  });

  test('on the events that it understands', () => {
    const [{ variables }] = ofType('EventGrid/systemTopics/eventSubscriptions');
    const subject = `/subscriptions/${GUID}/resourceGroups/rg`;
    const events = readEvents(variables.eventTypes.map((eventType) => ({ eventType, subject })));
    expect(events).toHaveLength(variables.eventTypes.length);
    expect(new Set(events.map(({ action }) => action))).toEqual(new Set(['write', 'delete', 'action']));
  });

  test('on the log event of a stalled object', () => {
    const [{ variables }] = ofType('Insights/scheduledQueryRules');
    const event = /\.event\) == "([\w.]+)"/.exec(variables.logAlerts.map(({ query }) => query).join('\n'))?.[1];
    const sources = readdirSync(join(ROOT, 'shared/reconcile'), { recursive: true, encoding: 'utf8' })
      .filter((name) => name.endsWith('.ts'))
      .map((name) => read(join('shared/reconcile', name)));
    expect(sources.some((source) => source.includes(`'${event}'`))).toBe(true);
  });
});

describe('the installation is locked down', () => {
  test('no service takes a shared key, and the template asks for none', () => {
    expect(ofType('Storage/storageAccounts').map(({ properties }) => properties.allowSharedKeyAccess)).toEqual([
      false,
      false,
    ]);
    expect(ofType('ServiceBus/namespaces')[0].properties.disableLocalAuth).toBe(true);
    expect(ofType('Insights/components')[0].properties.DisableLocalAuth).toBe(true);
    expect(JSON.stringify(template)).not.toMatch(/listKeys|AccountKey|SharedAccessKey/i);
    expect(site.properties.httpsOnly).toBe(true);
  });

  test('a deployment cannot replace the key, nor anyone purge it', () => {
    expect(ofType('KeyVault/vaults/secrets')).toEqual([]);
    expect(ofType('KeyVault/vaults')[0].properties.enablePurgeProtection).toBe(true);
  });

  test('the app is told its group, its identity, its roles and the topic of each subscription', () => {
    const { ownResources, ownRoleIds } = template.resources.app.properties.parameters;
    expect(ownResources.value).toMatch(/resourceGroups.*environmentName.*principalId.*clientId.*'eventSources'/);
    expect(ownRoleIds.copy[0].input).toContain('outputs.roleIds');
    const [eventSources] = template.variables.copy;
    expect(eventSources.input).toMatch(/'eventsGroupName'.*Microsoft.EventGrid\/systemTopics/);
    expect(readConfig(deployedEnvironment('key')).own).toEqual([GUID]);
  });

  test('the identity cannot grant itself more', () => {
    const [{ variables }] = ofType('Authorization/roleDefinitions');
    expect(variables.actions.filter((action) => /^(\*$|Microsoft\.Authorization)/.test(action))).toEqual([]);
    const ownerContributorAndAdministrators = /8e3af657|b24988ac|18d7d88d|f58310d9/;
    expect(template.parameters.assignableRoleIds.defaultValue.join()).not.toMatch(ownerContributorAndAdministrators);
  });
});

describe('the package', () => {
  let files;
  let functions;

  beforeAll(async () => {
    files = unzipSync(zip(await packageFiles()));
    const folder = join(scratch, 'app');
    await writeFolder(folder, files);
    // Loading opens no connection, and no trigger is fired.
    const env = {
      PLUMBLINE_MODE: 'local',
      PLUMBLINE_ACCESS: 'key',
      PLUMBLINE_SECRET_KEYS: KEY,
      PLUMBLINE_ARM_ENDPOINT: 'http://127.0.0.1:1',
      PLUMBLINE_TABLE_CONNECTION: `AccountName=a;AccountKey=${KEY};TableEndpoint=http://127.0.0.1:1/a`,
      ServiceBus: 'Endpoint=sb://127.0.0.1:1;SharedAccessKeyName=k;SharedAccessKey=v;UseDevelopmentEmulator=true',
      AZURE_SUBSCRIPTION_ID: GUID,
    };
    const entry = join(folder, JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')).main);
    const command = ['--import', 'tsx', 'test/infra/list-functions.ts', entry];
    functions = JSON.parse(execFileSync(process.execPath, command, { cwd: ROOT, env, encoding: 'utf8' }));
  });

  const triggeredBy = (type) => functions.filter((trigger) => trigger.type === type);

  test('holds the app and its page, and neither the sandbox nor the CLI', () => {
    expect(Object.keys(files)).toEqual(
      expect.arrayContaining(['host.json', 'dist/web/index.html', 'dist/functions/NOTICES.txt']),
    );
    const code = Object.values<Uint8Array>(files).map((bytes) => Buffer.from(bytes).toString());
    expect(code.some((text) => /^\/\/ shared\//m.test(text))).toBe(true);
    expect(code.flatMap((text) => text.match(/^\/\/ (sandbox|cli|node_modules\/azurite)\/.*/gm) ?? [])).toEqual([]);
  });

  test('loads by itself, and has the functions that the template names', () => {
    expect(triggeredBy('eventGridTrigger').map(({ name }) => name)).toEqual([site.variables.eventFunctionName]);
    const listeners = triggeredBy('serviceBusTrigger');
    expect(listeners.map(({ queueName }) => queueName).toSorted()).toEqual(
      [...loopedNames(workQueues), `${QUEUES.requests}/$deadletterqueue`].toSorted(),
    );
    for (const { connection } of listeners) expect(settings).toHaveProperty(`${connection}__fullyQualifiedNamespace`);
    const [timer] = triggeredBy('timerTrigger');
    expect(JSON.stringify(ofType('Insights/scheduledQueryRules')[0].variables)).toContain(`${timer.name} Successes`);
  });

  test('runs on Node 22 on Flex Consumption', () => {
    expect(site.properties.functionAppConfig.runtime).toEqual({ name: 'node', version: '22' });
    expect(ofType('Web/serverfarms')[0].sku.name).toBe('FC1');
  });
});

test('azd finds its service, scripts and parameters', () => {
  const project = parse(read('azure.yaml'));
  const [[name, service]] = Object.entries<any>(project.services);
  expect(site.tags).toContain(`'azd-service-name', '${name}'`);
  expect(service.dist).toBe(FOLDER);

  const scripts = [...read('azure.yaml').matchAll(/run: npm run ([\w-]+)/g)].map((match) => match[1]);
  expect(Object.keys(JSON.parse(read('package.json')).scripts)).toEqual(expect.arrayContaining(scripts));
  const { parameters } = JSON.parse(read('infra/main.parameters.json'));
  expect(Object.keys(template.parameters)).toEqual(expect.arrayContaining(Object.keys(parameters)));
});

test('the manual lists every parameter', () => {
  const manual = read('docs/tasks/deployment.md');
  expect(Object.keys(template.parameters).filter((name) => !manual.includes(`\`${name}\``))).toEqual([]);
});
