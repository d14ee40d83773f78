// The worker thread that answers commands. It is a classic script, as every onnxruntime-web release is one.

// Before the runtime loads, since it keeps the functions that it finds.
const printed = [];
for (const level of ["debug", "log", "info", "warn", "error"]) {
  console[level] = (...parts) => printed.push(parts.join(" ").replace(/\x1b\[[\d;]*m/g, ""));
}

let model;
const commands = {
  async load(request) {
    const { Model } = await import("./model.js");
    model = new Model(request, printed);
    return { event: "loaded", ...(await model.load()) };
  },
  async bind({ inputs }) {
    model.bind(inputs);
    return { event: "ready" };
  },
  async run({ blocks }) {
    const { runBlock } = await import("./timing.js");
    const run = () => model.run();
    const ran = [];
    for (const block of blocks) {
      if (block.marked) postMessage({ event: "began" });
      ran.push(await runBlock(run, block));
      if (block.marked) postMessage({ event: "ended" });
    }
    await model.requireSoundGpu();
    return ran;
  },
  async outputs({ max_bytes: maxBytes }) {
    const { describeOutputs } = await import("./tensors.js");
    const made = await model.run();
    await model.requireSoundGpu();
    return { event: "outputs", outputs: describeOutputs(model.session.outputNames, made, maxBytes) };
  },
  report: async () => ({ event: "report" }),
};
const FAILURES = { load: "can't load the model", bind: "can't feed the model", run: "the model failed to run" };
FAILURES.outputs = FAILURES.run;

function answer(events) {
  if (printed.length) postMessage({ log: `${printed.splice(0).slice(-200).join("\n")}\n` });
  for (const event of [events].flat()) postMessage(event);
}

onmessage = ({ data: request }) =>
  commands[request.command](request).then(answer, (error) =>
    answer({ event: "error", message: `${FAILURES[request.command]}: ${error?.message ?? error}` }),
  );
