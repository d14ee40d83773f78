"""ONNX's operators, by what they do with their operands."""

from enum import StrEnum

from benchfleet_worker.inputs.graph import Node


class Effect(StrEnum):
    BRANCH = "which branch runs"
    TRIPS = "how often a loop runs"
    LENGTH = "a sequence's length"
    PART = "how much of a tensor is used"
    SIZE = "a tensor's size"
    SELECTION = "how many items are kept"


def _operands(text: str) -> dict[str, tuple[int, ...]]:
    """`Op:12` stands for inputs 1 and 2 of Op."""
    return {op: tuple(map(int, digits)) for op, digits in (word.split(":") for word in text.split())}


RECURRENT = {"RNN", "GRU", "LSTM", "DynamicQuantizeLSTM", "AttnLSTM"}
# From the operators' schemas, ONNX Runtime's own included.
DECIDING = {
    Effect.BRANCH: _operands("If:0 DecoderAttention:89"),
    Effect.TRIPS: _operands("Loop:01 BeamSearch:1234 WhisperBeamSearch:1234 GreedySearch:12 Sampling:12"),
    Effect.LENGTH: dict.fromkeys(RECURRENT, (4,))
    | _operands(
        "ReverseSequence:1 Attention:6 MultiHeadAttention:8 GroupQueryAttention:56 SparseAttention:78 "
        "DecoderMaskedMultiHeadAttention:7 DecoderMaskedSelfAttention:6 PackedAttention:4 "
        "PackedMultiHeadAttention:5 PagedAttention:56 RemovePadding:1"
    ),
    Effect.PART: _operands("Slice:1234 DynamicSlice:123"),
    Effect.SIZE: _operands(
        "Reshape:1 Expand:1 ConstantOfShape:0 Tile:1 Range:012 Resize:23 Upsample:1 Pad:13 "
        "TopK:1 OneHot:1 Split:1 SplitToSequence:1 Squeeze:1 Unsqueeze:1 AffineGrid:1 "
        "CenterCropPad:1 Col2Im:12 MaxUnpool:2 DFT:12 STFT:13 MelWeightMatrix:01 HannWindow:0 "
        "HammingWindow:0 BlackmanWindow:0 CropAndResize:3 ConvTransposeWithDynamicPads:2 "
        "RelativePositionBias:12 ReduceSum:1 ReduceMean:1 ReduceMax:1 ReduceMin:1 ReduceProd:1 ReduceL1:1 "
        "ReduceL2:1 ReduceLogSum:1 ReduceLogSumExp:1 ReduceSumSquare:1"
    ),
    Effect.SELECTION: _operands("NonZero:0 Compress:1 NonMaxSuppression:234"),
}
SHAPE_ONLY = {"Shape", "Size", "SequenceLength", "EyeLike", "RandomNormalLike", "RandomUniformLike"}
LAYER_WORDS = ("Conv", "MatMul", "Gemm", "Einsum", "Attention", "Embed", "Classifier", "Regressor")
OTHER_LAYERS = {"TreeEnsemble", "BeamSearch", "WhisperBeamSearch", "GreedySearch", "Sampling", "MoE", "QMoE"}
COMPARISONS = {"Less", "LessOrEqual", "Greater", "GreaterOrEqual"}
CASTS = {"Identity", "Cast", "CastLike", "DequantizeLinear", "QuantizeLinear", "DynamicQuantizeLinear"}
REARRANGING = CASTS | {"Reshape", "Squeeze", "Unsqueeze", "Flatten", "Expand", "Tile", "Transpose"}
PICKING = REARRANGING | {"Gather", "GatherElements", "TopK", "Slice", "Split", "ArrayFeatureExtractor"}
KEEPING_AXES = CASTS | {
    *("Add", "Sub", "Mul", "Div", "Relu", "LeakyRelu", "Gelu", "Tanh", "Sigmoid", "Log", "Clip", "Dropout"),
    *("LayerNormalization", "BatchNormalization", "InstanceNormalization", "Softmax"),
}
RISING = PICKING | {"ReduceSum", "ReduceMax", "ReduceMin", "CumSum"}


def effect_of(node: Node, index: int) -> Effect | None:
    if (node.op, len(node.inputs), index) == ("Resize", 2, 1):  # Until opset 11, it had only its scales.
        return Effect.SIZE
    return next((effect for effect, ops in DECIDING.items() if index in ops.get(node.op, ())), None)
