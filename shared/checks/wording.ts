import { listed as listedUpTo } from '../model/collections.ts';

const MAX_QUOTED_LENGTH = 300;
const MAX_LISTED = 16;

export function quote(text: string): string {
  return JSON.stringify(text.length > MAX_QUOTED_LENGTH ? `${text.slice(0, MAX_QUOTED_LENGTH)}…` : text);
}

export function listed(items: readonly string[]): string {
  return listedUpTo(items, MAX_LISTED);
}

/** `64,000` */
export function figure(value: number | bigint): string {
  return value.toLocaleString('en-US');
}

/** `1 address`, `2 addresses` */
export function counted(count: number, noun: string): string {
  return `${figure(count)} ${noun}${count === 1 ? '' : noun.endsWith('s') ? 'es' : 's'}`;
}
