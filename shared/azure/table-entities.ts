// Calls sent raw through the SDK's pipeline, which signs them. The typed methods spend as much CPU on mapping as
// on the call itself.
import {
  createDefaultHttpClient,
  createHttpHeaders,
  createPipelineRequest,
  RestError,
  type HttpMethods,
  type PipelineResponse,
} from '@azure/core-rest-pipeline';
import type { TableClient } from '@azure/data-tables';
import type { Condition } from '../model/ports.ts';
import type { Properties } from './table-rows.ts';

/** Escaped, so they hold no quote. */
export interface EntityKeys {
  partitionKey: string;
  rowKey: string;
}

export interface EntityWrite {
  keys: EntityKeys;
  properties: Properties;
  condition: Condition;
}

export interface Entity {
  rowKey: string;
  properties: Record<string, unknown>;
  etag: string;
}

export interface Page {
  entities: Entity[];
  /** What to add to the query for the page after this one. */
  next?: Record<string, string>;
}

const CONTINUATIONS = ['NextPartitionKey', 'NextRowKey'];
const HTTP = createDefaultHttpClient();
const BINARY = 'Edm.Binary';
const HEADERS = {
  accept: 'application/json;odata=minimalmetadata',
  dataserviceversion: '3.0',
  'x-ms-version': '2019-02-02',
};
const JSON_BODY = { 'content-type': 'application/json;odata=nometadata' };

export async function getEntity(client: TableClient, keys: EntityKeys): Promise<Entity> {
  const response = await send(client, 'GET', client.tableName + selectorOf(keys), {});
  const properties = withBytes(JSON.parse(response.bodyAsText ?? '') as Entity['properties']);
  return { rowKey: keys.rowKey, properties, etag: etagOf(response) };
}

export async function queryEntities(client: TableClient, query: Record<string, string>): Promise<Page> {
  const search = Object.entries(query).map(([name, value]) => `${name}=${encodeURIComponent(value)}`);
  const { bodyAsText, headers } = await send(client, 'GET', `${client.tableName}()?${search.join('&')}`, {});
  const { value } = JSON.parse(bodyAsText ?? '') as { value: { RowKey: string; 'odata.etag': string }[] };
  const next = CONTINUATIONS.flatMap((name) => {
    const token = headers.get(`x-ms-continuation-${name}`);
    return token ? [[name, token] as const] : [];
  });
  return {
    entities: value.map((each) => ({ rowKey: each.RowKey, properties: withBytes(each), etag: each['odata.etag'] })),
    next: next.length > 0 ? Object.fromEntries(next) : undefined,
  };
}

function withBytes(properties: Entity['properties']): Entity['properties'] {
  for (const [name, value] of Object.entries(properties)) {
    if (properties[`${name}@odata.type`] === BINARY) properties[name] = Buffer.from(String(value), 'base64');
  }
  return properties;
}

/** Answers the new ETag. */
export async function putEntity(client: TableClient, write: EntityWrite): Promise<string> {
  const { keys, condition } = write;
  if (condition === null) {
    const headers = { ...JSON_BODY, prefer: 'return-no-content' };
    return etagOf(await send(client, 'POST', client.tableName, headers, bodyOf(write)));
  }
  const headers = condition === undefined ? JSON_BODY : { ...JSON_BODY, 'if-match': condition };
  return etagOf(await send(client, 'PUT', client.tableName + selectorOf(keys), headers, bodyOf(write)));
}

export async function deleteEntity(client: TableClient, keys: EntityKeys, etag = '*'): Promise<void> {
  await send(client, 'DELETE', client.tableName + selectorOf(keys), { 'if-match': etag });
}

export function bodyOf({ keys, properties }: EntityWrite): string {
  const entity: Record<string, string> = { PartitionKey: keys.partitionKey, RowKey: keys.rowKey };
  for (const [name, value] of Object.entries(properties)) {
    entity[name] = typeof value === 'string' ? value : Buffer.from(value).toString('base64');
    if (typeof value !== 'string') entity[`${name}@odata.type`] = BINARY;
  }
  // Azurite takes these two for the end of a line, and then fails every later transaction.
  return JSON.stringify(entity).replaceAll('\u2028', '\\u2028').replaceAll('\u2029', '\\u2029');
}

export function selectorOf({ partitionKey, rowKey }: EntityKeys): string {
  return `(PartitionKey='${encodeURIComponent(partitionKey)}',RowKey='${encodeURIComponent(rowKey)}')`;
}

export function urlOf(client: TableClient, resource: string): string {
  return `${client.url.replace(/\/?(\?.*)?$/, '')}/${resource}`;
}

/** The client's own URL has a query when its connection string holds a signature. */
function signedUrlOf(client: TableClient, resource: string): string {
  const [, signature] = client.url.split('?');
  return urlOf(client, signature ? `${resource}${resource.includes('?') ? '&' : '?'}${signature}` : resource);
}

/** Throws a `RestError` for a refusal, as the typed methods do. */
export async function send(
  client: TableClient,
  method: HttpMethods,
  resource: string,
  headers: Record<string, string>,
  body?: string,
): Promise<PipelineResponse> {
  const request = createPipelineRequest({
    url: signedUrlOf(client, resource),
    method,
    body,
    headers: createHttpHeaders({ ...HEADERS, ...headers }),
    allowInsecureConnection: client.url.startsWith('http:'),
  });
  const response = await client.pipeline.sendRequest(HTTP, request);
  if (response.status < 300) return response;
  const code = response.headers.get('x-ms-error-code') ?? errorCodeIn(response.bodyAsText ?? '');
  throw new RestError(`The table service answered ${response.status}.`, { code, statusCode: response.status });
}

export function errorCodeIn(body: string): string | undefined {
  return /"code":\s*"(\w+)"/.exec(body)?.[1];
}

function etagOf({ headers }: PipelineResponse): string {
  const etag = headers.get('etag');
  if (!etag) throw new Error('The table service answered without an ETag.');
  return etag;
}
