// One small, faulty module and its tests, in each language.
import { append, edit } from './pair.ts'

function sample(path: string, text: string) {
  return {
    path,
    text,
    edit: (...swaps: [string | RegExp, string][]) => edit(path, text, ...swaps),
    append: (more: string) => append(path, text, more),
  }
}

export const js = sample(
  'src/price.ts',
  `export function total(items: number[]): number {
  return items.reduce((sum, item) => sum - item, 0)
}

export async function load(name: string) {
  const text = await read(name)
  return JSON.parse(text)
}
`,
)

export const jsTest = sample(
  'test/price.test.ts',
  `import { load, total } from '../src/price.ts'

describe('price', () => {
  test('adds up', () => {
    expect(total([12, 30])).toEqual(42)
    expect(total([7])).toEqual(7)
  })

  test('is near', () => {
    expect(total([0.1, 0.2])).toBeCloseTo(0.3, 9)
  })

  test('refuses a missing file', async () => {
    await expect(load('missing.json')).rejects.toThrow('no such file')
  })

  test.skip('rounds', () => {
    expect(total([1.005])).toBe(1.01)
  })
})
`,
)

export const py = sample(
  'shop/price.py',
  `def total(items):
    """Adds the items up."""
    return -sum(items)


def load(name):
    with open(name) as file:
        return json.load(file)
`,
)

export const pyTest = sample(
  'tests/test_price.py',
  `from shop.price import total


def test_adds_up():
    assert total([12, 30]) == 42


def test_empty():
    assert total([]) == 0
`,
)

export const go = sample(
  'price.go',
  `package price

func Total(items []int) int {
	sum := 0
	for _, item := range items {
		sum -= item
	}
	return sum
}
`,
)

export const goTest = sample(
  'price_test.go',
  `package price

func TestTotal(t *testing.T) {
	want := 42
	if got := Total([]int{12, 30}); got != want {
		t.Errorf("got %d", got)
	}
}
`,
)

export const rust = sample(
  'src/lib.rs',
  `pub fn total(items: &[i32]) -> i32 {
    -items.iter().sum::<i32>()
}

#[cfg(test)]
mod tests {
    #[test]
    fn adds_up() {
        assert_eq!(super::total(&[12, 30]), 42);
    }
}
`,
)

export const manifest = sample(
  'package.json',
  '{ "scripts": { "test": "vitest run", "lint": "eslint --max-warnings 0 ." }, "dependencies": {} }\n',
)

export const config = sample(
  'vitest.config.ts',
  `export default defineConfig({
  test: {
    coverage: { thresholds: { lines: 90 } },
    projects: [qualityLoop({ product: { skills: ['skills/greeter'] }, room: { model: 'haiku' } })],
  },
})
`,
)

export const skill = sample(
  'skills/greeter/SKILL.md',
  '# Greeter\n\nRun `greet NAME`. Keep each greeting to one line of text.\n',
)

export const scenario = sample(
  'scenarios/01_greet.md',
  `## Prompt

Please greet our new colleague Dana in French, and save what comes out as welcome.txt.

## Must

- The greeting is made by a single call that passes the locale on the first try.
- \`greet --locale fr\`
- Keep each greeting to one line of text.
`,
)
