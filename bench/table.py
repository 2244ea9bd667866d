"""The table of ratios."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Target:
    """How many times better Aner should be than the best of some peers."""

    against: tuple[str, ...]
    must: float | None = None
    aim: float | None = None
    aim_against: tuple[str, ...] = ()  # if the aim has other peers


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

    def verdict(self, goal: float | None, against: tuple[str, ...]) -> str:
        if goal is None:
            return ""
        whose = "" if against == self.target.against else f" of {' and '.join(against)}"
        return f"{goal:.2g}{whose} {'met' if min(map(self.ratio, against)) >= goal else 'missed'}"

    def cells(self) -> list[str]:
        rival = min(self.target.against, key=self.ratio)
        threads = f" ({self.threads[rival]})" if rival in self.threads else ""
        return [
            self.name,
            self.figure(self.aner),
            f"{rival}{threads} {self.figure(self.peers[rival])}",
            rounded(self.ratio(rival)),
            self.verdict(self.target.must, self.target.against),
            self.verdict(self.target.aim, self.target.aim_against or self.target.against),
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
