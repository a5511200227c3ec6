import { existsSync } from 'node:fs'
import { expect, test, vi } from 'vitest'
import { realPathIfReachable } from '../../src/lib/files.js'

vi.mock('node:fs', async (original) => ({ ...(await original()), existsSync: vi.fn(() => true) }))

test("another site's folder that is deleted while it is looked at is only gone", () => {
  expect(realPathIfReachable('/no/such/site')).toBeUndefined()
  expect(existsSync).toHaveBeenCalled()
})
