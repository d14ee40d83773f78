// A model's inputs. The webgl backend and older releases don't list them, so there they are read from the file.

// By ONNX's TensorProto.DataType.
const DTYPES = [
  "undefined", "float32", "uint8", "int8", "uint16", "int16", "int32", "int64", "string", "bool", "float16",
  "float64", "uint32", "uint64", "complex64", "complex128", "bfloat16",
];
// Field numbers in onnx.proto.
const GRAPH = 7, GRAPH_INPUT = 11, NAME = 1, TYPE = 2, TENSOR_TYPE = 1, ELEMENT = 1, SHAPE = 2;
const DIM = 1, DIM_VALUE = 1, DIM_PARAM = 2;

// Every value of one field of a protocol buffer: numbers, or bytes for strings and messages.
function field(bytes, wanted) {
  const values = [];
  let at = 0;
  function varint() {
    let value = 0n;
    for (let shift = 0n; ; shift += 7n) {
      value |= BigInt(bytes[at] & 127) << shift;
      if (!(bytes[at++] & 128)) return Number(BigInt.asIntN(64, value));
    }
  }
  while (at < bytes.length) {
    const tag = varint();
    let value = tag & 7 ? null : varint();
    if (tag & 7) {
      const length = { 1: 8, 5: 4 }[tag & 7] ?? varint();
      value = bytes.subarray(at, (at += Math.max(length, 0)));
    }
    if (tag >> 3 === wanted) values.push(value);
  }
  return values;
}

const first = (bytes, ...path) => path.reduce((inner, number) => inner && field(inner, number)[0], bytes);
const text = (bytes) => new TextDecoder().decode(bytes);

function fromFile(bytes, name) {
  const input = field(first(bytes, GRAPH) ?? [], GRAPH_INPUT).find((each) => text(first(each, NAME)) === name);
  if (!input) throw new Error("this backend or release can't list an .ort model's inputs; give the .onnx");
  const tensor = first(input, TYPE, TENSOR_TYPE);
  const shape = first(tensor, SHAPE);
  return {
    name,
    isTensor: Boolean(tensor),
    type: DTYPES[first(tensor, ELEMENT)] ?? "unknown",
    shape: shape && field(shape, DIM).map((dim) => first(dim, DIM_VALUE) ?? text(first(dim, DIM_PARAM))),
  };
}

export function describeInputs(session, bytes, backend) {
  const listed = backend === "webgl" ? null : session.inputMetadata;
  return (listed ?? session.inputNames.map((name) => fromFile(bytes, name))).map((input) => {
    if (!input.isTensor) throw new Error(`input '${input.name}' is no tensor, and only tensors can be given`);
    const unknown = (size) => size === "" || size === -1 || size === 2 ** 32 - 1;
    const shape = input.shape?.map((size) => (unknown(size) ? null : size)) ?? null;
    if (backend === "webgl" && !shape?.every((size) => typeof size === "number")) {
      const found = `input '${input.name}' is [${shape?.map((size) => size ?? "?").join(", ")}]`;
      throw new Error(`webgl runs only fixed shapes, and ${found}. Export it with fixed sizes, or use webgpu.`);
    }
    return { name: input.name, dtype: input.type, shape };
  });
}
