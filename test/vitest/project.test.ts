import { expect, test } from 'vitest'
import { qualityLoop } from '../../src/vitest/project.ts'

test('inherits nothing from the root config, whose unit tests would hang in our runner under Vitest 5', () => {
  expect(qualityLoop({ product: { docs: ['README.md'] } })).toMatchObject({ extends: false, test: { include: [] } })
})
