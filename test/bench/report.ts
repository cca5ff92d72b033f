import { availableParallelism, cpus, totalmem, type } from 'node:os';

export interface Row {
  measure: string;
  target: string;
  result: string;
  met: boolean;
}

export interface Report {
  rows: Row[];
  /** Markdown, by the name of its place in docs/reference/performance.md. */
  details?: Record<string, string>;
}

export const figure = (value: number, digits = 0) =>
  value.toLocaleString('en-US', { minimumFractionDigits: digits, maximumFractionDigits: digits });

export const seconds = (ms: number) => `${figure(ms / 1000, 1)} s`;

/** Nearest rank. */
export const percentile = (values: number[], share: number) =>
  values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1];

const line = (cells: string[]) => `| ${cells.join(' | ')} |`;

export function table(head: string[], body: string[][]): string {
  return [head, head.map(() => '---'), ...body].map(line).join('\n');
}

export function machine(): string {
  const memoryGb = figure(totalmem() / 2 ** 30);
  return `${availableParallelism()} cores (${cpus()[0].model}), ${memoryGb} GB, ${type()}, Node ${process.versions.node}`;
}

/** `earlier` is the cells of a table whose rows stay, unless they have been measured again. */
export function targets(rows: Row[], earlier: string[][] = []): string {
  const fresh = rows.map(({ measure, target, result, met }) => [measure, target, result, met ? 'met' : '**missed**']);
  const byMeasure = new Map([...earlier, ...fresh].map((cells) => [cells[0], cells]));
  return `${table(['Measure', 'Target', 'Result', 'Verdict'], [...byMeasure.values()])}\n\nMeasured on ${machine()}.`;
}

function placeOf(page: string, name: string) {
  const opening = `<!-- bench:${name} -->`;
  const start = page.indexOf(opening);
  const end = page.indexOf('<!-- /bench -->', start);
  if (start < 0 || end < 0) throw new Error(`The page has no place marked ${opening}.`);
  return { start: start + opening.length, end };
}

/** The page with these results in its marked places. A partial run keeps the other rows, if they are of this machine. */
export function rewritten(page: string, { rows, details }: Report, { partial }: { partial: boolean }): string {
  const { start, end } = placeOf(page, 'targets');
  const old = partial ? page.slice(start, end).trim() : '';
  if (old && !old.includes(machine())) throw new Error('The other rows are from another machine. Run every part.');
  const earlier = old
    .split('\n')
    .filter((text) => text.startsWith('|'))
    .slice(2)
    .map((text) =>
      text
        .slice(1, -1)
        .split('|')
        .map((cell) => cell.trim()),
    );

  return Object.entries({ targets: targets(rows, earlier), ...details }).reduce((text, [name, markdown]) => {
    const place = placeOf(text, name);
    return `${text.slice(0, place.start)}\n\n${markdown}\n\n${text.slice(place.end)}`;
  }, page);
}
