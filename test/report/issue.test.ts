import { expect, test } from 'vitest'
import { issueBody } from '../../src/report/finding-markdown.ts'
import { project, room, sighting } from '../findings/fixtures.ts'
import { folder } from '../support/folder.ts'

test("an issue's body mentions nobody, and keeps code as it is", async () => {
  const found = sighting({ title: 'Ask @someone', detail: 'Install `@scope/tool`, says @team.' })
  const { latest } = await project(folder()).run([room({ sightings: [found] })])
  expect(issueBody([latest.findings[0]], latest).match(/.@\w+/g)).toEqual(['`@scope'])
})
