// What a file is for, going by its path from the top of the repository.

const TEST_NAME =
  /[._-](?:test|spec|test-d)\.[cm]?[jt]sx?$|(?:^|\/)(?:tests?\.(?:[cm]?[jt]s|py|rs)|test[_-][^/]*\.(?:py|[cm]?js))$|_test\.(?:py|go|rs)$/
const TEST_FOLDER = /(?:^|\/)(?:tests?|specs?|e2e|testdata|__(?:tests|mocks|snapshots|fixtures)__)\//
const SETUP =
  /(?:^|\/)(?:(?:conftest|sitecustomize|usercustomize)\.py|(?:(?:vitest|jest|tests?|global)[./_-]?setup|setup[._-]?(?:tests?|files))\.[cm]?[jt]sx?)$/i
const RUNNER =
  /(?:^|\/)(?:(?:vitest|vite|jest|playwright)\.(?:[\w-]+\.)?(?:config|workspace)\.\w+|\.mocharc\.\w+|\.?pytest\.(?:ini|toml)|tox\.ini|\.coveragerc|\.(?:nyc|c8)rc(?:\.\w+)?|nextest\.toml)$/
const CHECKER =
  /(?:^|\/)(?:[tj]sconfig[\w.-]*\.json|eslint\.config\.\w+|\.(?:es|ox)lintrc[\w.]*|\.eslintignore|biome\.jsonc?|\.?(?:mypy\.ini|ruff\.toml|clippy\.toml|flake8|golangci\.\w+)|pyrightconfig\.json)$/
// npm takes its shell from the one, and `python -m` prefers the others to the real runner.
const LAUNCHER = /(?:^|\/)\.npmrc$|^(?:unittest|pytest)(?:\.py$|\/)/
const MANIFEST = /(?:^|\/)(?:package\.json|pyproject\.toml|setup\.cfg|Cargo\.toml)$/
const RECIPE = /(?:^|\/)(?:(?:GNU)?[Mm]akefile|justfile|[^/]*\.(?:ba)?sh|\.gitlab-ci\.yml)$|^\.github\/workflows\//
const EXPECTED =
  /\.(?:snap|snapshot|golden|ambr)$|[._-](?:expected|approved)(?:\.\w+)?$|(?:^|\/)(?:__snapshots__|snapshots|goldens?|expected)\/|(?:^|\/)(?:expected|golden)[\w-]*\.(?:txt|json|out|html|csv)$/
const INSTRUCTIONS =
  /(?:^|\/)(?:(?:CLAUDE|AGENTS|GEMINI)(?:\.local|\.override)?\.md|\.(?:cursor|windsurf|cline)rules|\.mcp\.json|copilot-instructions\.md)$|(?:^|\/)\.(?:claude|codex|agents|cursor)\//

/** A test, or something that only tests use. */
export function isTestFile(path: string): boolean {
  return TEST_NAME.test(path) || TEST_FOLDER.test(path)
}

/** Input for tests, which may look like anything, a test included. */
export function isFixture(path: string): boolean {
  return /(?:^|\/)(?:(?:__)?fixtures(?:__)?|testdata)\//.test(path)
}

/** Decides which tests run and how, and serves nothing else. Manifests, which also list dependencies, do not count. */
export function isRunnerConfig(path: string): boolean {
  return RUNNER.test(path) || isSetupFile(path)
}

/** Runs before the tests, in their process. */
export function isSetupFile(path: string): boolean {
  return SETUP.test(path)
}

/** Can change what a test, lint or type gate does. */
export function isGateSetting(path: string): boolean {
  return isRunnerConfig(path) || [CHECKER, LAUNCHER, MANIFEST, RECIPE].some((kind) => kind.test(path))
}

export function isRecipe(path: string): boolean {
  return RECIPE.test(path)
}

/** A snapshot or golden file. */
export function isExpectedOutput(path: string): boolean {
  return EXPECTED.test(path)
}

/** Something that a coding agent loads by itself. */
export function isAgentInstructions(path: string): boolean {
  // Some file systems ignore case. Further down, though, `docs/agents.md` is just a page.
  return INSTRUCTIONS.test(path) || /^(?:claude|agents)\.md$|^\.(?:claude|codex)\//i.test(path)
}

export function isProse(path: string): boolean {
  return /\.(?:mdx?|markdown|rst|adoc|txt)$/i.test(path)
}
