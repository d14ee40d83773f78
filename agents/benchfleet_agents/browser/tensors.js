// The tensors of a `bind` command and of an `outputs` event.

const ARRAYS = {
  float16: Uint16Array, float32: Float32Array, float64: Float64Array, bool: Uint8Array,
  int8: Int8Array, int16: Int16Array, int32: Int32Array, int64: BigInt64Array,
  uint8: Uint8Array, uint16: Uint16Array, uint32: Uint32Array, uint64: BigUint64Array,
};

export function makeTensor({ name, dtype, shape, data }) {
  const count = shape.reduce((product, size) => product * size, 1);
  if (dtype === "string") {
    const words = JSON.parse(new TextDecoder().decode(data));
    return new ort.Tensor(dtype, Array.from({ length: count }, (_, at) => words[at % words.length]), shape);
  }
  if (!ARRAYS[dtype]) throw new Error(`onnxruntime-web has no ${dtype} tensors, which ${name} needs`);
  const values = new ARRAYS[dtype](count);
  const bytes = new Uint8Array(values.buffer);
  for (let at = 0; data.length && at < bytes.length; at += data.length) {
    bytes.set(data.subarray(0, bytes.length - at), at);
  }
  return new ort.Tensor(dtype, values, shape);
}

export function describeOutputs(names, tensors, maxBytes) {
  let total = 0;
  return names.map((name) => {
    const { type: dtype, dims: shape, data } = tensors[name];
    if (!ARRAYS[dtype]) return { name };
    if ((total += data.byteLength) > maxBytes) {
      throw new Error(`${name} takes its outputs past the limit of ${maxBytes / 2 ** 20} MB`);
    }
    const bytes = new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
    let text = "";
    for (let at = 0; at < bytes.length; at += 8192) text += String.fromCharCode(...bytes.subarray(at, at + 8192));
    return { name, dtype, shape, data: btoa(text) };
  });
}
