// The timing loop, as in timing.py.

const STEADY_RATIO = 0.96;
const MOST_RUNS_TO_DOUBLE = 250000;

async function timeRuns(run, minRuns, minTimeS, maxRuns, gapS = 0) {
  const elapsed = [];
  let ended = performance.now();
  let due = ended;
  const deadline = ended + minTimeS * 1000;
  while (elapsed.length < maxRuns && (ended < deadline || elapsed.length < minRuns)) {
    const started = performance.now();
    await run();
    ended = performance.now();
    if (started < due) continue;
    elapsed.push(ended - started);
    due += gapS * 1000;
  }
  return elapsed.map(toMicroseconds);
}

// The clock's readings carry rounding noise far below its tick.
export const toMicroseconds = (ms) => Math.round(ms * 1000) / 1000;

const fastest = (runs) => runs.reduce((best, ms) => Math.min(best, ms));

async function warmUp(run, plan) {
  const deadline = performance.now() + (plan.warmup_max_s ?? 0) * 1000;
  let runs = await timeRuns(run, plan.warmup_runs, plan.warmup_s, Infinity);
  while (runs.length > 1 && runs.length <= MOST_RUNS_TO_DOUBLE && performance.now() < deadline) {
    const half = Math.ceil(runs.length / 2);
    if (fastest(runs.slice(half)) >= STEADY_RATIO * fastest(runs.slice(0, half))) break;
    runs = runs.concat(await timeRuns(run, 1, (deadline - performance.now()) / 1000, runs.length));
  }
  return runs;
}

export async function measure(run, plan) {
  const warmup = await warmUp(run, plan);
  const minRuns = Math.max(plan.min_runs, 1);
  const samples = await timeRuns(run, minRuns, plan.min_time_s, plan.max_runs, plan.sample_gap_s ?? 0);
  return { first_run_ms: warmup[0] ?? samples[0], warmup_ms: warmup, samples_ms: samples };
}

export function timerResolutionMs() {
  const steps = [];
  for (let last = performance.now(); steps.length < 100; ) {
    const now = performance.now();
    if (now > last) steps.push(now - last);
    last = now;
  }
  return toMicroseconds(Math.min(...steps));
}
