// Prints types.txt from schema.d.ts of the package schema-dts, whose path is the argument.
// @ts-check
import {readFileSync} from 'node:fs'

console.log('# Each type of schema.org that has subtypes, and those. Written by generate.mjs; schema.org is under CC BY-SA 3.0.')
for (const [, type, union] of readFileSync(process.argv[2], 'utf8').matchAll(/^export type ([A-Z][A-Za-z0-9]*) = (.*);/gm)) {
  const subtypes = union.split(' | ').filter(name => /^_?[A-Z0-9][A-Za-z0-9]*$/.test(name) && !name.endsWith('Leaf'))
  if (union.includes(`${type}Leaf`) && subtypes.length) console.log(type, subtypes.join(' ').replaceAll('_', ''))
}
