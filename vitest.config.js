import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: 'test/support/find-engine.ts',
    // Engine tests mostly wait for Docker, and each holds one of its few default subnets.
    maxWorkers: 2,
    maxConcurrency: 3,
    // Engine 20.10 now and then fails to remove a container that it has just killed. Nothing else is retried.
    retry: { count: 1, condition: /unable to remove filesystem/ },
    testTimeout: 180_000,
    hookTimeout: 120_000,
  },
})
