"""The first program in every sandbox. It sets what bubblewrap doesn't, and then becomes the bot's command.

Usage: enter.py PROCESSES OPEN_FILES FILE_BYTES COMMAND...
"""

import ctypes
import errno
import os
import resource
import select
import signal
import struct
import sys

# Each pair holds a number on x86-64, and the same thing's number on ARM64.
MACHINES = ("x86_64", "aarch64")
_AUDIT_ARCH = (0xC000003E, 0xC00000B7)
_SOCKET = (41, 198)
_MISSING_CALLS = {
    # These hold memory that belongs to no process, so the limit would miss it.
    "memfd_create": (319, 279),
    "memfd_secret": (447, 447),
    "mq_open": (240, 180),
    "msgget": (68, 186),
    "semget": (64, 190),
    "shmget": (29, 194),
    # These reach the worker's keyring, or bubblewrap's own process, which has no filter.
    "add_key": (248, 217),
    "keyctl": (250, 219),
    "request_key": (249, 218),
    "pidfd_getfd": (438, 438),
    "process_vm_readv": (310, 270),
    "process_vm_writev": (311, 271),
    "ptrace": (101, 117),
    # These open large parts of the kernel that no bot needs.
    "bpf": (321, 280),
    "io_uring_setup": (425, 425),
    "perf_event_open": (298, 241),
    "syslog": (103, 116),
    "userfaultfd": (323, 282),
}
_IGNORED_CALLS = {
    # All its processes stay in one group, so that one signal pauses them.
    "setpgid": (109, 154),
    "setsid": (112, 157),
    # Waiting for a core is not charged, so it may not choose to wait.
    "sched_setattr": (314, 274),
    "sched_setscheduler": (144, 119),
    "setpriority": (141, 140),
}

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_CALL_AT, _ARCH_AT, _FIRST_ARGUMENT_AT = 0, 4, 16
_ALLOW, _FAIL_WITH = 0x7FFF0000, 0x00050000
_FIRST_X32_CALL = 0x40000000
_AF_UNIX = 1
_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER = 22, 2


def main() -> None:
    processes, open_files, file_bytes = map(int, sys.argv[1:4])
    command = sys.argv[4:]
    if _worker_has_died():
        sys.exit(1)
    _limit(resource.RLIMIT_CORE, 0)
    _limit(resource.RLIMIT_NOFILE, open_files)
    _limit(resource.RLIMIT_FSIZE, file_bytes)
    if processes:
        _limit(resource.RLIMIT_NPROC, processes)
    _filter_system_calls()
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the command would inherit that.
    try:
        os.execvp(command[0], command)
    except OSError as error:
        sys.exit(
            f"{command[0]!r} can't be run: {error.strerror}. The page /start lists this arena's programs."
        )


def _worker_has_died() -> bool:
    """Tell by the pipe for our output. bubblewrap misses a death that came before it asked to be told."""
    output = select.poll()
    output.register(sys.stderr, select.POLLERR)
    return bool(output.poll(0))


def _limit(kind: int, most: int) -> None:
    _, hard = resource.getrlimit(kind)
    most = most if hard == resource.RLIM_INFINITY else min(most, hard)
    resource.setrlimit(kind, (most, most))


def _filter_system_calls() -> None:
    """Install a seccomp filter, which every later process inherits."""
    steps = _filter_steps(MACHINES.index(os.uname().machine))
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    prctl = ctypes.CDLL(None, use_errno=True).prctl
    if prctl(_PR_SET_SECCOMP, ctypes.c_ulong(_SECCOMP_MODE_FILTER), program):
        sys.exit(f"The filter for system calls can't be set: {os.strerror(ctypes.get_errno())}.")


def _filter_steps(machine: int) -> list[tuple[int, int, int, int]]:
    """Write the filter in classic BPF: an operation, the steps to skip if true and if false, and a value."""
    missing = (_RETURN, 0, 0, _FAIL_WITH | errno.ENOSYS)
    steps = [(_LOAD, 0, 0, _ARCH_AT), (_IF_EQUAL, 1, 0, _AUDIT_ARCH[machine]), missing]
    steps += [(_LOAD, 0, 0, _CALL_AT), (_IF_AT_LEAST, 0, 1, _FIRST_X32_CALL), missing]
    for numbers in _MISSING_CALLS.values():
        steps += [(_IF_EQUAL, 0, 1, numbers[machine]), missing]
    for numbers in _IGNORED_CALLS.values():
        steps += [(_IF_EQUAL, 0, 1, numbers[machine]), (_RETURN, 0, 0, _FAIL_WITH | 0)]
    # The sandbox's own empty network doesn't cover every kind of socket, so only local ones can be made.
    steps += [(_IF_EQUAL, 0, 3, _SOCKET[machine]), (_LOAD, 0, 0, _FIRST_ARGUMENT_AT)]
    steps += [(_IF_EQUAL, 1, 0, _AF_UNIX), (_RETURN, 0, 0, _FAIL_WITH | errno.ENETUNREACH)]
    return [*steps, (_RETURN, 0, 0, _ALLOW)]


if __name__ == "__main__":
    main()
