import { barY, dot, plot, ruleX, ruleY, type PlotOptions } from '@observablehq/plot'
import type { VNode } from 'preact'
import { useLayoutEffect, useRef } from 'preact/hooks'
import { SEVERITIES } from '../../base/severity.ts'
import { dollars, oneLine } from '../../base/text.ts'
import { agentName, liftLine } from '../words.ts'
import { report } from './data.ts'
import { Badge, Section } from './parts.tsx'

const MOST_TICKS = 8
// With few runs, empty places keep the bars from filling the page.
const LEAST_RUNS = 12

export function TrendsPage(): VNode {
  const runs = report.trend.map((point, index) => ({ ...point, n: index + 1 }))
  const open = runs.flatMap((run) => SEVERITIES.map((severity) => ({ ...run, severity, amount: run.open[severity] })))
  const domain = Array.from({ length: Math.max(LEAST_RUNS, runs.length) }, (_, index) => index + 1)
  const ticks = runs.map(({ n }) => n).filter((n) => (runs.length - n) % Math.ceil(runs.length / MOST_TICKS) === 0)
  const x = { domain, ticks, label: 'Runs, oldest first' }
  const most = Math.max(1, ...runs.map((run) => Object.values(run.open).reduce((sum, amount) => sum + amount)))
  const { scenarios, agents } = report.numbers
  const lifts = scenarios.flatMap((score) => {
    const name = agents.length > 1 ? `${score.scenario} · ${agentName(score)}` : score.scenario
    return score.lift ? { ...score.lift, name, title: `${name}: ${liftLine(score)}` } : []
  })
  return (
    <>
      <Chart
        title="Open findings after each run"
        legend={SEVERITIES}
        options={{
          x,
          y: { label: null, grid: true, domain: [0, most], ticks: Math.min(most, 5), tickFormat: 'd' },
          color: { domain: SEVERITIES, range: SEVERITIES.map((severity) => `var(--${severity})`) },
          marks: [
            barY(open, { x: 'n', y: 'amount', fill: 'severity', title: (d) => `${d.run}: ${d.amount} ${d.severity}` }),
            ruleY([0]),
          ],
        }}
      />
      {lifts.length > 0 && (
        <Chart
          title="Lift over the baseline, with 95% intervals"
          options={{
            height: 70 + 28 * lifts.length,
            marginLeft: 150,
            x: { domain: [-1, 1], label: 'Points', grid: true, ticks: 4, tickFormat: (share) => `${share * 100}` },
            y: { label: null, tickFormat: (name) => oneLine(name, 22) },
            marks: [
              ruleX([0]),
              ruleY(lifts, { y: 'name', x1: 'low', x2: 'high', stroke: 'var(--accent)', strokeWidth: 2 }),
              dot(lifts, { y: 'name', x: 'value', fill: 'var(--accent)', r: 5, title: 'title' }),
            ],
          }}
        />
      )}
      <Chart
        title={report.scripted ? 'Simulated cost of each run' : 'Cost of each run'}
        options={{
          x,
          y: { label: null, grid: true, ticks: 4, tickFormat: dollars },
          marks: [
            barY(runs, {
              x: 'n',
              y: 'costUsd',
              fill: 'var(--accent)',
              title: (d) => `${d.run}: ${dollars(d.costUsd)}`,
            }),
            ruleY([0]),
          ],
        }}
      />
    </>
  )
}

function Chart({ title, legend, options }: { title: string; legend?: readonly string[]; options: PlotOptions }): VNode {
  const box = useRef<HTMLDivElement>(null)
  useLayoutEffect(() => {
    const sizes = { width: box.current?.clientWidth, height: 240, marginLeft: 56, marginBottom: 42 }
    box.current?.replaceChildren(plot({ ...sizes, style: { fontSize: '12px' }, ariaLabel: title, ...options }))
  }, [title, options])
  return (
    <Section title={title}>
      <div class="card">
        <p class="marks">
          {legend?.map((word) => (
            <Badge word={word} />
          ))}
        </p>
        <div ref={box} />
      </div>
    </Section>
  )
}
