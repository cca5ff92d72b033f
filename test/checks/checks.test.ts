import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { CHECKS } from '../../shared/checks/index.ts';
import { UNKNOWN } from '../../shared/model/values.ts';
import * as addresses from './address-cases.ts';
import * as clusters from './aks-cluster-cases.ts';
import * as outbound from './aks-outbound-cases.ts';
import * as versions from './aks-version-cases.ts';
import { estate } from './estate.ts';
import * as balancers from './load-balancer-cases.ts';
import * as networks from './network-cases.ts';

const TABLES = Object.entries({ ...outbound, ...clusters, ...versions, ...addresses, ...networks, ...balancers });
const CASES = TABLES.flatMap(([, cases]) => cases);

describe.each(TABLES)('%s', (_subject, cases) => {
  test.each(cases.map((one) => [one.reason, one] as const))('%s', (_reason, { gives, says = [], ...given }) => {
    const { problems } = estate(given).check();
    expect(problems.map(({ code, severity }) => (severity === 'error' ? code : `${code}?`))).toEqual(gives);
    for (const words of says) expect(Object.values(problems[0]).join('\n')).toContain(words);
    for (const { message, fix } of problems) {
      expect(`${message} ${fix}`).toMatch(/^\S.+\. \S.+[.?]$/);
      expect(`${message} ${fix}`).not.toMatch(/undefined|NaN|\[object/);
    }
  });
});

test('every code is given by some case', () => {
  const given = new Set(CASES.flatMap(({ gives }) => gives.map((code) => code.replace('?', ''))));
  expect([...given].sort()).toEqual(Object.keys(CHECKS).sort());
});

test('the manual lists every code, and no other', () => {
  const manual = readFileSync(new URL('../../docs/reference/checks.md', import.meta.url), 'utf8');
  const listed = [...manual.matchAll(/^\| `(\w+)`/gm)].map((match) => match[1]);
  expect(listed.sort()).toEqual(Object.keys(CHECKS).sort());
});

function placesIn(value, path: any[] = []) {
  const inside = typeof value === 'object' && value !== null ? Object.entries(value) : [];
  return [{ path, value }, ...inside.flatMap(([step, item]) => placesIn(item, [...path, step]))];
}

function withValue(objects, at, path, value) {
  const copy = JSON.parse(JSON.stringify(objects));
  path.slice(0, -1).reduce((holder, step) => holder[step], copy[at].body)[path.at(-1)] = value;
  return copy;
}

const errorCodes = (given) =>
  estate(given)
    .check()
    .problems.filter(({ severity }) => severity === 'error')
    .map(({ code }) => code);

test('a text that is not known yet never causes an error', () => {
  for (const given of CASES.filter(({ declared }) => declared.length < 10)) {
    const before = errorCodes(given);
    for (const [at, object] of given.declared.entries()) {
      for (const { path } of placesIn(object.body).filter(({ value }) => typeof value === 'string')) {
        const after = errorCodes({ ...given, declared: withValue(given.declared, at, path, UNKNOWN) });
        expect(
          after.filter((code) => !before.includes(code)),
          `${given.reason}: ${path.join('.')}`,
        ).toEqual([]);
      }
    }
  }
});

test('an Azure that cannot be read never causes an error in what Plumbline has seen running', () => {
  for (const given of CASES.filter(({ gives }) => gives.every((code) => code.endsWith('?')))) {
    const runs = (object) => given.azure?.some(({ id }) => id === object.id) ?? false;
    const declared = given.declared.map((object) => ({ ...object, exists: object.exists || runs(object) }));
    expect(errorCodes({ ...given, declared, offline: true }), given.reason).toEqual([]);
  }
});

test('no body, declared or live, makes a check throw', () => {
  const junk = fc.oneof(
    fc.jsonValue({ maxDepth: 2 }),
    fc.constantFrom(null, [null], [[]], {}, '', '/', -1, 1.5, 1e308, UNKNOWN),
  );
  const property = fc.property(fc.constantFrom(...CASES), fc.nat(), fc.nat(), junk, (given, which, where, value) => {
    const objects = [...given.declared, ...(given.azure ?? [])];
    const at = which % objects.length;
    const places = placesIn(objects[at].body).slice(1);
    fc.pre(places.length > 0);
    const changed = withValue(objects, at, places[where % places.length].path, value);
    const count = given.declared.length;
    const { problems } = estate({ ...given, declared: changed.slice(0, count), azure: changed.slice(count) }).check();
    return problems.every(({ code }) => Object.hasOwn(CHECKS, code));
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});
