import { existsSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { isObject, type JsonObject } from '../../shared/model/json.ts';
import { asRecorded } from './as-recorded.ts';

const body = z.custom<JsonObject>(isObject);
const pairsSchema = z.array(
  z.object({ id: z.string(), apiVersion: z.string(), request: body, settled: body.nullish() }),
);

/** What ASO sent to Azure for one manifest, and Azure's answer once it was done. */
export type Pair = z.infer<typeof pairsSchema>[number];

export interface Manifests {
  name: string;
  text: string;
}

export interface SampleSet extends Manifests {
  pairs: Pair[];
  /** How `text` differs from the file. */
  changes: string[];
}

export interface Corpus {
  sets: SampleSet[];
  templates: Manifests[];
  trafficFolder: string | undefined;
}

/** A corpus may lack any of its three parts, but not all. */
export async function readCorpus(folder: string): Promise<Corpus> {
  const [samples, traffic, capz] = [join(folder, 'aso/samples'), join(folder, 'aso/traffic'), join(folder, 'capz')];
  const setNames = (await namesIn(samples)).filter((name) => existsSync(join(samples, name, 'manifests.yaml')));
  const templateNames = (await namesIn(capz)).filter((name) => /\.ya?ml$/.test(name));
  const trafficFolder = existsSync(traffic) ? traffic : undefined;
  if (setNames.length + templateNames.length === 0 && !trafficFolder)
    throw new Error(
      `${folder} holds none of aso/samples, aso/traffic and capz. docs/reference/conformance.md gives the layout.`,
    );

  const sets = setNames.map(async (name) => {
    const pairs = await readPairs(join(samples, name, 'expected.json'));
    const text = await readFile(join(samples, name, 'manifests.yaml'), 'utf8');
    return {
      name,
      pairs,
      ...asRecorded(
        text,
        pairs.map(({ id }) => id),
      ),
    };
  });
  const templates = templateNames.map(async (name) => ({ name, text: await readFile(join(capz, name), 'utf8') }));
  return { sets: await Promise.all(sets), templates: await Promise.all(templates), trafficFolder };
}

async function namesIn(folder: string): Promise<string[]> {
  return existsSync(folder) ? (await readdir(folder)).sort() : [];
}

async function readPairs(path: string): Promise<Pair[]> {
  if (!existsSync(path)) return [];
  try {
    return pairsSchema.parse(JSON.parse(await readFile(path, 'utf8')));
  } catch (cause) {
    throw new Error(`${path} is not a JSON list of {id, apiVersion, request, settled}.`, { cause });
  }
}
