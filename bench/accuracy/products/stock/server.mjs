import { serve } from './serve.mjs'

const shelf = { 'BOLT-8': 120, 'NUT-8': 15 }

await serve('stock', {
  search: {
    description: 'Finds the SKU of a part by its name.',
    input: { name: { type: 'string' } },
    run: ({ name }) => Object.keys(shelf).filter((sku) => sku.startsWith(name.toUpperCase().slice(0, 3))),
  },
  level: {
    description: 'How many of a part are on the shelf. Takes the SKU, which search gives.',
    input: { part: { type: 'string' } },
    run({ part }) {
      if (!(part in shelf)) throw new Error(`404: ${part}`)
      return `${shelf[part]}`
    },
  },
  adjust: {
    description: 'Adds quantity to the level of a part. Use a negative number to take some out.',
    input: { part: { type: 'string' }, quantity: { type: 'number' } },
    run: ({ part, quantity }) => `${part}: ${(shelf[part] += quantity)}`,
  },
})
