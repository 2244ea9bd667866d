"""The table of ratios."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Target:
    """How many times better Aner should be than the best of some peers."""

    against: tuple[str, ...]
    must: float | None = None
    aim: float | None = None


@dataclass
class Row:
    """Figures of which less is better."""

    name: str
    aner: float
    peers: dict[str, float]
    target: Target
    unit: str = "seconds"
    threads: dict[str, int] = field(default_factory=dict)  # at which a peer did best

    def ratio(self, peer: str) -> float:
        return self.peers[peer] / self.aner

    def figure(self, value: float) -> str:
        scales = (("s", 1), ("ms", 1e-3), ("µs", 1e-6)) if self.unit == "seconds" else (("MiB", 2**20),)
        unit, scale = next((each for each in scales if value >= each[1]), scales[-1])
        return f"{rounded(value / scale)} {unit}"

    def cells(self) -> list[str]:
        rival = min(self.target.against, key=self.ratio)
        ratio, must, aim = self.ratio(rival), self.target.must, self.target.aim
        threads = f" ({self.threads[rival]})" if rival in self.threads else ""
        return [
            self.name,
            self.figure(self.aner),
            f"{rival}{threads} {self.figure(self.peers[rival])}",
            rounded(ratio),
            *("" if goal is None else f"{goal:.2g} {'met' if ratio >= goal else 'missed'}" for goal in (must, aim)),
            ", ".join(f"{peer} {rounded(self.ratio(peer))}" for peer in self.peers if peer != rival),
        ]


def rounded(value: float) -> str:
    return f"{value:.{2 if value < 10 else 1 if value < 100 else 0}f}"


def markdown(rows: list[Row]) -> str:
    heading = ["Workload", "Aner", "Peer (threads)", "Ratio", "Must reach", "Aim", "Other ratios"]
    lines = [heading, *(row.cells() for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)
