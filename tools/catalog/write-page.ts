import { writeFileSync } from 'node:fs';
import { kindsPage } from './kinds-page.ts';

writeFileSync(new URL('../../docs/reference/kinds.md', import.meta.url), kindsPage());
