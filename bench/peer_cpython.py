"""The scalar workloads in plain Python, on local variables, which are its fastest."""

import platform

from peer import Job


def version() -> str:
    return platform.python_version()


def loop(passes: int) -> Job:
    def work() -> float:
        total, x = 0, 0.0
        for i in range(passes):  # faster in Python than a while loop
            total = (total + i * 3) % 1_000_003
            x = x * 0.999 + 1.5
        return total + x

    return Job(work, float)


def fibonacci(n: int) -> int:
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def fib(n: int) -> Job:
    return Job(lambda: fibonacci(n), float)
