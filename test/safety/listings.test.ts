// A list that was not read whole must not pass for a short one.
import { expect, it } from 'vitest';
import { readListing } from '../../shared/arm/answers.ts';

const page = (body: unknown, status = 200) => ({ status, headers: {}, body });
const FIRST = page({ value: [1], nextLink: '/next' });

it.each([
  ['two pages', page({ value: [2] }), [1, 2]],
  ['a second page that fails', page({ value: [] }, 500), undefined],
  ['a second page with no list', page({}), undefined],
  ['a second page that is HTML', page('<html></html>'), undefined],
  ['pages without end', FIRST, undefined],
])('reads a listing of %s', async (_, next, items) => {
  const send = async ({ url }): Promise<any> => (url === '/next' ? next : FIRST);
  expect(await readListing({ send }, '/things', '2024-01-01')).toEqual(items);
});
