// The timing loop, as in timing.py.

async function timeRuns(run, minRuns, minTimeS, maxRuns) {
  const elapsed = [];
  let ended = performance.now();
  const deadline = ended + minTimeS * 1000;
  while (elapsed.length < maxRuns && (ended < deadline || elapsed.length < minRuns)) {
    const started = performance.now();
    await run();
    ended = performance.now();
    elapsed.push(ended - started);
  }
  return elapsed.map(toMicroseconds);
}

// The clock's readings carry rounding noise far below its tick.
export const toMicroseconds = (ms) => Math.round(ms * 1000) / 1000;

export async function measure(run, plan) {
  const warmup = await timeRuns(run, plan.warmup_runs, plan.warmup_s, Infinity);
  const samples = await timeRuns(run, Math.max(plan.min_runs, 1), plan.min_time_s, plan.max_runs);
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
