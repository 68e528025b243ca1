"""What `make bench` prints."""

from tests.bench.measure import Sample

MEMORY_LIMIT_MB = 300
INSTANT_S = 0.1
CLEARLY_MORE = 1.5  # single runs of the same work differ by less
MEMORY_NOISE_MB = 64


def excesses(small: Sample, large: Sample, factor: int) -> list[str]:
    """What `factor` times the rows cost beyond that many times the time and the same memory."""
    grown_mb = max(small.peak_mb * CLEARLY_MORE, small.peak_mb + MEMORY_NOISE_MB)
    found = {
        "TIME": large.seconds > max(small.seconds * factor * CLEARLY_MORE, INSTANT_S),
        "MEMORY": large.peak_mb > grown_mb,
    }
    return [name for name, is_exceeded in found.items() if is_exceeded]


class Report:
    def __init__(self) -> None:
        self._case = ""
        self._met = 0
        self._missed: list[str] = []

    def case(self, title: str, samples: dict[str, Sample]) -> None:
        """Print a group of measurements; the targets that follow belong to it."""
        self._case = title
        print(f"\n{title:<46}{'seconds':>9}{'peak MB':>9}")
        for name, sample in samples.items():
            print(f"  {name:<44}{sample.seconds:>9.3f}{sample.peak_mb:>9.0f}", flush=True)

    def growth(
        self, title: str, pairs: dict[str, tuple[Sample, Sample]], factor: int, most_lines: int
    ) -> None:
        """Print the slowest actions and all flagged ones, small against `factor` times as large."""
        self._case = title
        slowest = sorted(pairs, key=lambda name: pairs[name][1].seconds, reverse=True)[:most_lines]
        flags = {name: excesses(*pair, factor) for name, pair in pairs.items()}
        print(f"\n{title}\n{'':<30}  small s  large s  ratio  CPU s   small MB  large MB  ratio")
        rest = []
        for name, (small, large) in pairs.items():
            if name not in slowest and not flags[name]:
                rest.append(large)
                continue
            times = f"{small.seconds:>9.2f}{large.seconds:>9.2f}"
            times += f"{large.seconds / small.seconds:>7.1f}{large.cpu_s:>7.2f}"
            peaks = f"{small.peak_mb:>11.0f}{large.peak_mb:>10.0f}"
            peaks += f"{large.peak_mb / small.peak_mb:>7.1f}"
            print(f"  {name:<28}{times}{peaks}  {' '.join(flags[name])}".rstrip())
        if rest:
            seconds, peak_mb = max(s.seconds for s in rest), max(s.peak_mb for s in rest)
            print(f"  {f'{len(rest)} others, at most':<37}{seconds:>9.2f}{peak_mb:>35.0f}")
        ratios = [b.seconds / a.seconds for a, b in pairs.values() if b.seconds > INSTANT_S]
        over = sum(ratio > factor for ratio in ratios)
        print(f"  {over} of {len(pairs)} took over {factor} times the time", end="")
        print(f"; the most was {max(ratios, default=0):.1f}")
        self.at_most("actions flagged", sum(map(bool, flags.values())), 0)

    def at_most(self, what: str, value: float, limit: float) -> None:
        self._target(what, value, f"at most {limit:.3g}", value <= limit)

    def at_least(self, what: str, value: float, limit: float) -> None:
        self._target(what, value, f"at least {limit:.3g}", value >= limit)

    def memory_target(self, granary: Sample) -> None:
        self.at_most("granary's peak MB", granary.peak_mb, MEMORY_LIMIT_MB)

    def summary(self) -> None:
        print(f"\n{self._met} targets met, {len(self._missed)} missed")
        for target in self._missed:
            print(f"  {target}")

    def _target(self, what: str, value: float, goal: str, met: bool) -> None:
        print(f"  {'met' if met else 'MISSED':<7}{what:<37}{value:>9.3f}  {goal}", flush=True)
        if met:
            self._met += 1
        else:
            self._missed.append(f"{self._case}: {what} is {value:.3f}, wanted {goal}")
