"""How long a small write waits behind other work."""

import time
import uuid


def longest_write_s(client, is_done):
    """Makes a token ten times a second, until the work is done."""
    longest = 0
    while not is_done():
        began = time.monotonic()
        client.create_token(uuid.uuid4().hex, "read")
        longest = max(longest, time.monotonic() - began)
        time.sleep(0.1)
    return longest
