"""Run the arguments with loopback up and vsock forbidden, or refuse if there is any other network.

adbd lets anyone in, on every address and on vsock, which network namespaces don't always cover.
"""

import ctypes
import errno
import fcntl
import os
import socket
import struct
import sys

GET_FLAGS, SET_FLAGS, UP = 0x8913, 0x8914, 1
INTERFACE_REQUEST = struct.Struct("16sH22x")
ALLOW, FAIL_WITH, EQUALS = 0x7FFF0000, 0x00050000, 4


class Comparison(ctypes.Structure):
    _fields_ = [
        ("argument", ctypes.c_uint),
        ("operator", ctypes.c_int),
        ("value", ctypes.c_uint64),
        ("unused", ctypes.c_uint64),
    ]


def keep_to_loopback():
    with socket.socket() as handle:
        for _, name in socket.if_nameindex():
            reply = fcntl.ioctl(handle, GET_FLAGS, INTERFACE_REQUEST.pack(name.encode(), 0))
            if name != "lo" and INTERFACE_REQUEST.unpack(reply)[1] & UP:
                sys.exit(f"refusing to run beside the network interface {name}")
        fcntl.ioctl(handle, SET_FLAGS, INTERFACE_REQUEST.pack(b"lo", UP))


def forbid_vsock():
    seccomp = ctypes.CDLL("libseccomp.so.2")  # apt depends on it
    seccomp.seccomp_init.restype = ctypes.c_void_p
    rules = ctypes.c_void_p(seccomp.seccomp_init(ALLOW))
    call = seccomp.seccomp_syscall_resolve_name(b"socket")
    is_vsock = ctypes.byref(Comparison(0, EQUALS, socket.AF_VSOCK))
    failed = seccomp.seccomp_rule_add_array(rules, FAIL_WITH | errno.EPROTONOSUPPORT, call, 1, is_vsock)
    if failed or seccomp.seccomp_load(rules):
        sys.exit("could not forbid vsock")


if __name__ == "__main__":
    keep_to_loopback()
    forbid_vsock()
    os.execvp(sys.argv[1], sys.argv[1:])
