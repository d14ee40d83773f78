"""What the fuzz tests share. FUZZ_EXAMPLES=5000 runs each on that many fresh random inputs."""

import os
import re
import signal
from contextlib import contextmanager

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 0))
fuzzing = settings(
    max_examples=EXAMPLES or 40,
    derandomize=not EXAMPLES,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)

# No path here leads out of a test's folder: nothing starts with a slash or a tilde, or climbs.
NUMBERS = [
    *["0", "-1", "-0", "0.0", "1e999", "-1e999", "1e-999", "1e308", "nan", "inf", "NaN", "Infinity", "1_0"],
    *["0x10", "1.", ".5", "1,5", "1,234", "2147483648", str(2**64), "9" * 400, "9" * 5000, "²", "٣", "①"],
]
MARKS = [
    *"\0\t\n\r\x1b\x85\u2028\ufeff\xa0İß\U0001f600 \"'`\\,;:=|[]{}()<>&*!%#@?-+._x",
    *["", "\r\n", "null", "true", "[]", "{}", '""', "\\ud800", "\\u0000", "[" * 2000, "a" * 300],
]
_TOKEN = re.compile(r"\d+(?:\.\d+)?|[^\W\d]+|\s+|.", re.DOTALL)
_RUN_CHARS = 60_000


@st.composite
def mutated(draw, samples, words=()):
    """A sample with a few of its tokens or lines changed. Long runs also draw one out to a great length."""
    random = draw(st.randoms(use_true_random=True))
    tokens = _TOKEN.findall(random.choice(samples)) or [""]
    for _ in range(random.randint(1, 3)):
        at = random.randrange(len(tokens))
        numbers = [index for index, token in enumerate(tokens) if token[:1].isdigit()]
        junk = random.choice(random.choice([MARKS, NUMBERS, words or MARKS, tokens]))
        match random.randrange(7):
            case 0 | 1 if numbers:
                tokens[random.choice(numbers)] = random.choice(NUMBERS)
            case 2:
                tokens[at] = junk
            case 3:
                tokens[at : at + random.choice([1, 3, 20, len(tokens)])] = [""]
            case 4:
                tokens.insert(random.randrange(len(tokens)), "".join(tokens[at : at + random.randint(1, 30)]))
            case _:
                tokens.insert(at, junk)
    if EXAMPLES and random.random() < 0.04:
        at = random.randrange(len(tokens))
        unit = (
            random.choice(["".join(tokens[at : at + random.randint(1, 6)]), *random.sample(MARKS, 1)]) or " "
        )
        tokens.insert(at, unit * (_RUN_CHARS // len(unit)) + random.choice(["", "!"]))
    return "".join(tokens)


@st.composite
def damaged(draw, samples, within=None):
    """A binary sample with a few fields overwritten, in its first `within` bytes, and perhaps cut short."""
    random = draw(st.randoms(use_true_random=True))
    content = bytearray(random.choice(samples))
    for _ in range(random.randint(1, 4)):
        at, size = random.randrange(min(within or len(content), len(content))), random.choice([1, 1, 2, 4, 8])
        content[at : at + size] = random.choice([b"\0" * size, b"\xff" * size, random.randbytes(size)])
    return bytes(content[: random.randrange(len(content))] if random.random() < 0.1 else content)


class Hang(BaseException):
    pass


@contextmanager
def survived(*own_errors, cpu_s=10):
    """Only these errors may come out, with a message that can be printed.

    The bound is on CPU time, and is there to end a hang: sound code needs a small fraction of it.
    """

    def give_up(*_):
        raise Hang(f"still busy after {cpu_s} s of CPU time")

    earlier = signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, cpu_s)
    try:
        yield
    except own_errors as error:
        assert len(str(error).encode().split()) > 2
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, earlier)
