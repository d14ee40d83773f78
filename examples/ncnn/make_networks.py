"""Writes the .param files in this folder, from the tables in the MobileNet papers.

v1 is arXiv:1704.04861, table 1, and v2 is arXiv:1801.04381, table 2. Batch normalisation is taken as folded
into each convolution's bias.
"""

from pathlib import Path

RELU, RELU6, LINEAR = "9=1", "9=3 -23310=2,0.0,6.0", ""
CLASSES = 1000
V1_BLOCKS = [(64, 1), (128, 2), (128, 1), (256, 2), (256, 1), (512, 2), *[(512, 1)] * 5, (1024, 2), (1024, 1)]
"""Channels and stride."""
V2_STAGES = [
    (1, 16, 1, 1),
    (6, 24, 2, 2),
    (6, 32, 3, 2),
    (6, 64, 4, 2),
    (6, 96, 3, 1),
    (6, 160, 3, 2),
    (6, 320, 1, 1),
]
"""Expansion, channels, repeats and the first block's stride."""


class Network:
    def __init__(self, quantised: bool = False) -> None:
        self.lines = ["Input image 0 1 image 0=224 1=224 2=3"]
        self.blobs, self.top, self.channels = 1, "image", 3
        self.quantised = quantised

    def add(self, kind: str, params: str = "", also: str | None = None) -> None:
        name = f"{kind.lower()}{len(self.lines)}"
        bottoms = [self.top, also] if also else [self.top]
        self.lines.append(f"{kind} {name} {len(bottoms)} 1 {' '.join([*bottoms, name, *params.split()])}")
        self.blobs, self.top = self.blobs + 1, name

    def branch(self) -> str:
        """In ncnn a blob has one reader, so a shortcut needs a Split."""
        name = f"split{len(self.lines)}"
        self.lines.append(f"Split {name} 1 2 {self.top} {name}a {name}b")
        self.blobs, self.top = self.blobs + 2, f"{name}a"
        return f"{name}b"

    def convolve(self, channels: int, kernel: int, stride: int, activation: str, last: bool = False) -> None:
        weights = channels * self.channels * kernel**2
        # Above 100, the layer's output stays in 8 bits for the next one.
        int8 = f"8={2 if last else 102}" if self.quantised else ""
        shape = f"0={channels} 1={kernel} 3={stride} 4={kernel // 2}"
        self.add("Convolution", f"{shape} 5=1 6={weights} {int8} {activation}")
        self.channels = channels

    def depthwise(self, stride: int, activation: str) -> None:
        channels, int8 = self.channels, "8=101" if self.quantised else ""
        shape = f"0={channels} 1=3 3={stride} 4=1"
        self.add("ConvolutionDepthWise", f"{shape} 5=1 6={channels * 9} 7={channels} {int8} {activation}")

    def classify(self) -> str:
        self.add("Pooling", "0=1 4=1")
        self.add("InnerProduct", f"0={CLASSES} 1=1 2={CLASSES * self.channels} {'8=2' * self.quantised}")
        self.add("Softmax")
        return "\n".join(["7767517", f"{len(self.lines)} {self.blobs}", *self.lines, ""])


def mobilenet_v1(quantised: bool) -> str:
    net = Network(quantised)
    net.convolve(32, 3, 2, RELU)
    for number, (channels, stride) in enumerate(V1_BLOCKS, 1):
        net.depthwise(stride, RELU)
        net.convolve(channels, 1, 1, RELU, last=number == len(V1_BLOCKS))
    return net.classify()


def mobilenet_v2() -> str:
    net = Network()
    net.convolve(32, 3, 2, RELU6)
    for expansion, channels, repeats, first_stride in V2_STAGES:
        for stride in [first_stride, *[1] * (repeats - 1)]:
            shortcut = net.branch() if stride == 1 and channels == net.channels else None
            if expansion > 1:
                net.convolve(net.channels * expansion, 1, 1, RELU6)
            net.depthwise(stride, RELU6)
            net.convolve(channels, 1, 1, LINEAR)
            if shortcut:
                net.add("BinaryOp", "0=0", also=shortcut)
    net.convolve(1280, 1, 1, RELU6)
    return net.classify()


NETWORKS = {
    "mobilenet_v1.param": mobilenet_v1(quantised=False),
    "mobilenet_v1_int8.param": mobilenet_v1(quantised=True),
    "mobilenet_v2.param": mobilenet_v2(),
}

if __name__ == "__main__":
    for file_name, text in NETWORKS.items():
        Path(__file__).with_name(file_name).write_text(text)
