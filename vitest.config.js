import { defineConfig } from 'vitest/config'

const shared = {
  tags: [{ name: 'versions', description: 'Its result depends on the version of the engine, Compose or Node.' }],
  maxConcurrency: 3,
  // Limits only end a test that hangs, so they leave room for a busy machine.
  testTimeout: 600_000,
  hookTimeout: 600_000,
}

export default defineConfig({
  test: {
    ...shared,
    // Three tests in each: they often wait for Docker, but each holds one of a stock daemon's 31 subnets.
    maxWorkers: 3,
    globalSetup: 'test/support/find-engine.ts',
    projects: [
      { test: { ...shared, name: 'unit', include: ['test/unit/**/*.test.ts'] } },
      // These keep their state in sandboxes, so one process can serve many files.
      { test: { ...shared, name: 'engine', include: ['test/{engine,drupal}/**/*.test.ts'], isolate: false } },
    ],
  },
})
