name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: { node-version: 24, cache: npm }
      # The tests start throw-away servers from these programs.
      - run: sudo apt-get update && sudo apt-get install --yes postgresql redis-server
      - run: npm ci
      - run: npm run check
      - run: npm test
