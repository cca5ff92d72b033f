// What Azurite never does: lose an answer, fail for a moment, or send an empty page.
import { describe, expect, it } from 'vitest';
import { TableStore } from '../../shared/azure/table-store.ts';
import { recordingServer, sendJson } from '../support/servers.ts';

const ROW = { table: 'objects', partition: 'p', key: 'k' } as const;

const lost = (response) => response.destroy();
const written = (response) => response.writeHead(204, { etag: 'new' }).end();
const odata = (code: string) => ({ 'odata.error': { code, message: { value: code } } });
const refused = (status: number, code: string) => (response) => sendJson(response, status, odata(code));
const staleEtag = refused(412, 'UpdateConditionNotSatisfied');
const staleInTransaction = (response) => {
  const part = `\r\nHTTP/1.1 412 Precondition Failed\r\n\r\n${JSON.stringify(odata('UpdateConditionNotSatisfied'))}\r\n`;
  response
    .writeHead(202, { 'content-type': 'multipart/mixed' })
    .end(`--changesetresponse_1${part}--changesetresponse_1--`);
};

async function storeThatAnswers(...answers) {
  const { url, calls } = await recordingServer((response) =>
    answers[Math.min(calls.length, answers.length) - 1](response),
  );
  const connectionString = `DefaultEndpointsProtocol=http;AccountName=a;AccountKey=a2V5;TableEndpoint=${url}/a`;
  return { store: new TableStore({ connectionString }), calls };
}

describe('a condition that fails', () => {
  const cases = [
    ['an update', (store) => store.put(ROW, 1, 'old'), staleEtag, undefined],
    ['an insert', (store) => store.put(ROW, 1, null), refused(409, 'EntityAlreadyExists'), undefined],
    ['a removal', (store) => store.remove(ROW, 'old'), staleEtag, false],
    [
      'a transaction',
      (store) =>
        store.putAll(
          'objects',
          'p',
          ['k', 'l'].map((key) => ({ key, value: 1, condition: 'old' })),
        ),
      staleInTransaction,
      0,
    ],
  ] as const;

  it.each(cases)('is the answer to %s at the first try', async (_case, write, refusal, answer) => {
    expect(await write((await storeThatAnswers(refusal)).store)).toBe(answer);
  });

  it.each(cases)(
    'is an error for %s whose first answer was lost, as it may have been made',
    async (_case, write, refusal) => {
      const { store, calls } = await storeThatAnswers(lost, refusal);
      await expect(write(store)).rejects.toThrow(/UpdateConditionNotSatisfied|EntityAlreadyExists/);
      expect(calls).toHaveLength(2);
    },
  );
});

it('rides out a passing fault', async () => {
  const { store } = await storeThatAnswers(refused(503, 'ServerBusy'), lost, written);
  expect(await store.put(ROW, 1, 'old')).toBe('new');
});

it.each([
  ['a lasting outage', refused(503, 'ServerBusy'), /ServerBusy/, 4],
  ['a missing role', refused(403, 'AuthorizationPermissionMismatch'), /AuthorizationPermissionMismatch/, 1],
  ['a 404 from something else', (response) => response.writeHead(404).end(), /HTTP 404/, 1],
])('does not take %s for an absent row', async (_case, answer, error, tries) => {
  const { store, calls } = await storeThatAnswers(answer);
  await expect(store.get(ROW)).rejects.toThrow(error);
  expect(calls).toHaveLength(tries);
});

it('lists on after an empty page', async () => {
  const more = { 'x-ms-continuation-NextPartitionKey': 'p', 'x-ms-continuation-NextRowKey': 'k' };
  const { store } = await storeThatAnswers(
    (response) => sendJson(response, 200, { value: [] }, more),
    (response) => sendJson(response, 200, { value: [{ 'odata.etag': 'e', RowKey: 'k', json: '1' }] }),
  );
  expect(await store.list('objects', 'p', { limit: 1 })).toEqual([{ key: 'k', value: 1, etag: 'e' }]);
});
