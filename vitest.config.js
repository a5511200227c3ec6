import { defineConfig } from 'vitest/config'

const shared = {
  tags: [{ name: 'versions', description: 'Its result depends on the version of the engine, Compose or Node.' }],
  // Engine tests wait for Docker half of the time. Each holds one of a stock daemon's 31 subnets.
  maxWorkers: 3,
  maxConcurrency: 3,
  // Limits only end a test that hangs, so they leave room for a busy machine.
  testTimeout: 300_000,
  hookTimeout: 300_000,
}

export default defineConfig({
  test: {
    ...shared,
    globalSetup: 'test/support/find-engine.ts',
    projects: [
      { test: { ...shared, name: 'unit', include: ['test/unit/**/*.test.ts'] } },
      // These keep their state in sandboxes, so one process can serve many files.
      { test: { ...shared, name: 'engine', include: ['test/{engine,drupal}/**/*.test.ts'], isolate: false } },
    ],
  },
})
