"""A bare GenAI loop. Its arguments: FOLDER PROMPT_TOKENS NEW_TOKENS THREADS. It prints both median rates."""

import json
import random
import sys
import time
from statistics import median

import onnxruntime_genai as og

REQUESTS = 5


def main() -> None:
    folder, (prompt_tokens, new_tokens, threads) = sys.argv[1], map(int, sys.argv[2:])
    config = og.Config(folder)
    config.overlay(json.dumps({"model": {"decoder": {"session_options": {"intra_op_num_threads": threads}}}}))
    model = og.Model(config)
    prompt = [random.randrange(3, 200) for _ in range(prompt_tokens)]
    params, length = og.GeneratorParams(model), prompt_tokens + 1 + new_tokens
    params.set_search_options(do_sample=False, min_length=length, max_length=length)
    rates = []
    for _ in range(1 + REQUESTS):
        generator = og.Generator(model, params)
        began = time.perf_counter()
        generator.append_tokens(prompt)
        generator.generate_next_token()
        first = time.perf_counter()
        while not generator.is_done():
            generator.generate_next_token()
        rates.append((prompt_tokens / (first - began), new_tokens / (time.perf_counter() - first)))
        del generator
    print(*map(median, zip(*rates[1:], strict=True)))


if __name__ == "__main__":
    main()
