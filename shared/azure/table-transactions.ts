// The same request as the SDK's `submitTransaction`, which a test holds it to. That method runs its whole pipeline
// once for each entity, and so takes as long as the service does to write them.
import { randomUUID } from 'node:crypto';
import { RestError } from '@azure/core-rest-pipeline';
import type { TableClient } from '@azure/data-tables';
import { bodyOf, errorCodeIn, selectorOf, send, urlOf, type EntityWrite } from './table-entities.ts';

const INSERT = [
  'Content-Type: application/json;odata=nometadata',
  'Accept: application/json;odata=minimalmetadata',
  'DataServiceVersion: 3.0',
  'Prefer: return-no-content',
];
const REPLACE = ['Content-Type: application/json', 'DataServiceVersion: 3.0', 'Accept: application/json'];

/** Writes all or none, and answers the new ETags in order. */
export async function putEntities(client: TableClient, writes: readonly EntityWrite[]): Promise<string[]> {
  const [batch, changeset] = [`batch_${randomUUID()}`, `changeset_${randomUUID()}`];
  const part = [`--${changeset}`, 'content-type: application/http', 'content-transfer-encoding: binary', ''];
  const lines = [
    ...[`--${batch}`, `content-type: multipart/mixed; boundary=${changeset}`, '', ''],
    ...writes.flatMap((write) => [...part, ...headOf(client, write), '', '', bodyOf(write)]),
    ...[`--${changeset}--`, `--${batch}--`, ''],
  ];
  const headers = {
    accept: 'application/json',
    'accept-charset': 'UTF-8',
    'content-type': `multipart/mixed; boundary=${batch}`,
    dataserviceversion: '3.0;',
    maxdataserviceversion: '3.0;NetFx',
  };
  const answer = (await send(client, 'POST', '$batch', headers, lines.join('\r\n'))).bodyAsText ?? '';

  const refusal = /^HTTP\/1\.1 ([3-5]\d\d)/m.exec(answer)?.[1];
  if (refusal) {
    const details = { code: errorCodeIn(answer), statusCode: Number(refusal) };
    throw new RestError(`The table service answered ${refusal} in a transaction.`, details);
  }
  const etags = answer.match(/(?<=^ETag: ).+/gim) ?? [];
  if (etags.length !== writes.length) throw new Error('The table service answered without an ETag for each row.');
  return etags;
}

function headOf(client: TableClient, { keys, condition }: EntityWrite): string[] {
  if (condition === null) return [`POST ${urlOf(client, client.tableName)} HTTP/1.1`, ...INSERT];
  const url = urlOf(client, client.tableName + selectorOf(keys));
  return [`PUT ${url} HTTP/1.1`, ...REPLACE, ...(condition === undefined ? [] : [`If-Match: ${condition}`])];
}
