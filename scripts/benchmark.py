"""cushrink's benchmark. Prints Markdown; docs/benchmark.md explains each table.

scripts/benchmark.py programs              the eight crashes of cases/programs
scripts/benchmark.py --cvise 10 NAME...    with C-Vise beside it, for ten times as long
"""

from __future__ import annotations

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import benchmark_clients
import benchmark_cvise
import benchmark_jobs
import benchmark_planted
import benchmark_plot
import benchmark_rescue
import benchmark_slices
import benchmark_wrong_code
from generated_inputs import longer_polynomial

ROOT = Path(__file__).resolve().parents[1]
CUSHRINK = ROOT / "build/cushrink"
CRASHES = ("crash", "verifier", "internal-error")
Report = dict[str, Any]


def case_at(folder: Path) -> Report:
    case: Report = json.loads((folder / "case.json").read_text())
    return case


def folders_for(name: str) -> list[Path]:
    """The cases of a suite, the bundled case of this name, or any folder with a case.json."""
    if (Path(name) / "case.json").exists():
        return [Path(name).resolve()]
    found = []
    for folder in sorted((ROOT / "cases").glob("*/*/")):
        if not (folder / "case.json").exists() or folder.parent.name in ("not-bugs", "apps"):
            continue
        case = case_at(folder)
        own = case["kind"] in CRASHES or folder.parent.name in ("hard", "other", "libraries", "triton")
        suite = folder.parent.name if own else "kinds"
        if suite == "small" and case["stage"] == "ptxas":
            suite = "kinds"
        if case["kind"] != "wrong-code" and name in (suite, folder.name):
            found.append(folder)
    return found


def reduce(folder: Path, options: list[str]) -> Report:
    """cushrink's report, with the size of the text over time as "curve"."""
    case = case_at(folder)
    options = [*options, *case.get("options", [])]
    if case["kind"] == "diagnostic" and "--match" not in options:
        options += ["--match", case["message"]]
    with tempfile.TemporaryDirectory() as output, tempfile.TemporaryFile() as result:
        environment = None
        if "conda" in case:
            folder, environment = benchmark_clients.prepared(folder, case, Path(output) / "client")
            options += (
                ["--timeout", "60" if case.get("stage") == "triton" else "10"]
                if case["kind"] == "hang"
                else []
            )
        elif "--toolkit" not in options:
            options += ["--toolkit", case["toolkit"]]
        words = [
            str(CUSHRINK),
            "reduce",
            "--json",
            "-v",
            "-o",
            output,
            *options,
        ]
        start = time.monotonic()
        curve = []
        log = []
        with subprocess.Popen(
            [*words, "--", *case["command"]],
            cwd=folder,
            env=environment,
            stdout=result,
            stderr=subprocess.PIPE,
        ) as running:
            for line in running.stderr or []:
                log.append(line.decode())
                if size := re.match(r"  [a-z-]+ +([\d,]+) tokens", log[-1]):
                    curve.append((time.monotonic() - start, int(size[1].replace(",", ""))))
        if running.returncode != 0:
            sys.exit(f"{folder.name} was not reduced:\n{''.join(log[-20:])}")
        result.seek(0)
        report: Report = json.load(result)
    report["curve"] = [(0.0, report["stats"]["tokens_before"]), *curve]
    return report


def failing_compile(folder: Path, report: Report) -> float:
    """Seconds of the user's command with the machine to itself, since cushrink's own run of it has company."""
    case = case_at(folder)
    if "conda" in case or case["command"][0] != "nvcc" or case["kind"] in ("hang", "out-of-memory"):
        return float(report["stats"]["failing_compile_seconds"])
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(folder, Path(scratch) / "case"))
        return timed(report["toolkit"]["path"], *case["command"][1:], folder=copy)


def row(*cells: object) -> None:
    print("| " + " | ".join(str(cell) for cell in cells) + " |", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    print("|---" + "|---:" * (len(cells) - 1) + "|")


def print_case(name: str, report: Report) -> None:
    stats = report["stats"]
    cpu = stats["cpu_seconds"]
    total = sum(cpu.values())
    row(
        name,
        f"{stats['tokens_before']:,}",
        report["repro"]["tokens"],
        stats["tests"],
        f"{stats['seconds']:.1f}",
        f"{report['compiles']:.1f}",
        f"{total / stats['seconds']:.1f}",
        " / ".join(f"{100 * cpu[part] / total:.0f}" for part in ("compiler", "clang", "cushrink")),
        f"{sum(stats['peak_bytes'].values()) / 2**20:,.0f}",
    )


def print_passes(reports: list[Report]) -> None:
    heading("Pass", "Tests", "Tokens removed", "Seconds")
    tallies = [report["stats"]["passes"] for report in reports]
    for name in sorted({name for tally in tallies for name in tally}):
        tests, removed, seconds = (
            sum(t[name][key] for t in tallies if name in t) for key in ("tests", "tokens_removed", "seconds")
        )
        row(name, tests, f"{removed:,}", f"{seconds:.1f}")


def print_sweeps(reports: dict[Path, Report]) -> None:
    heading("Case", "Sweep, seconds", "Checks on the original, seconds", "Toolkits that contradict case.json")
    for folder, report in reports.items():
        case = case_at(folder)
        results = {cell["toolkit"].rsplit(".", 1)[0]: cell["result"] for cell in report["sweep"]}
        wrong = [
            release
            for release, result in results.items()
            if (release in case.get("fails_on", []) and not result.endswith("-failure"))
            or (release in case.get("compiles_on", []) and result != "compiles")
        ]
        stats = report["stats"]
        row(
            folder.name,
            f"{stats['sweep_seconds']:.1f}",
            f"{stats['workaround_seconds']:.1f}",
            " ".join(wrong) or "none",
        )


def longer_case(scratch: Path) -> Path:
    folder = scratch / "long-polynomial-x10"
    shutil.copytree(ROOT / "cases/programs/long-polynomial", folder)
    (folder / "input.cu").write_text(longer_polynomial((folder / "input.cu").read_text(), 10))
    return folder


def scaling_with_jobs(scratch: Path) -> None:
    """The time of the passes with a cicc that sleeps. Each run is repeated until it meets no new text."""
    folder = ROOT / "cases/programs/cub-packet-verifier"
    real = Path(benchmark_cvise.nvcc_of(CUSHRINK, case_at(folder)["toolkit"]))
    toolkit = benchmark_jobs.sleeping_toolkit(real, scratch).parents[1]
    misses = scratch / "cache/misses"
    heading("Jobs", "Tokens", "Tests", "Seconds in passes", "Tests that ran the real cicc")
    for jobs in (1, 2, 16):
        for _ in range(4):
            misses.write_text("")
            report = reduce(folder, ["--no-sweep", "-j", str(jobs), "--toolkit", str(toolkit)])
            (scratch / "cache/warm").touch()
            if len(misses.read_text()) < report["stats"]["tests"] / 20:
                break
        seconds = sum(tally["seconds"] for tally in report["stats"]["passes"].values())
        row(
            jobs,
            report["repro"]["tokens"],
            report["stats"]["tests"],
            f"{seconds:.1f}",
            len(misses.read_text()),
        )


def timed(*words: object, folder: Path | None = None) -> float:
    start = time.monotonic()
    subprocess.run([str(word) for word in words], cwd=folder, capture_output=True, check=False)
    return time.monotonic() - start


def nightly(scratch: Path) -> None:
    """What the launcher adds, and how long 1,000 recorded failures of three bugs take to group."""
    plain = statistics.median(timed("true") for _ in range(100))
    launched = statistics.median(timed(CUSHRINK, "launch", "--", "true") for _ in range(100))
    records = scratch / "records"
    for name in ("switch-unreachable-default", "constexpr-ctor-late-friend", "float16-pointer-member"):
        folder = ROOT / "cases/small" / name
        command = [benchmark_cvise.nvcc_of(CUSHRINK, "13.0"), *case_at(folder)["command"][1:]]
        timed(CUSHRINK, "launch", "-o", records, "--", *command, folder=folder)
    originals = [json.loads(path.read_text()) for path in records.glob("*.failure.json")]
    timed(CUSHRINK, "batch", "--no-sweep", "-o", scratch / "night", records)
    for number in range(len(originals), 1000):
        record = originals[number % len(originals)]
        record["command"]["inputs"] = [f"file{number}.cu"]
        (records / f"{number}.failure.json").write_text(json.dumps(record))
    seconds = timed(CUSHRINK, "batch", "--no-sweep", "-o", scratch / "night", records)
    counts = json.loads((scratch / "night/summary.json").read_text())["counts"]
    print(f"\nThe launcher adds {1000 * (launched - plain):.1f} ms.")
    print(f"{counts['failures']:,} failures are grouped into {counts['bugs']} known bugs in {seconds:.1f} s.")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "names",
        nargs="*",
        help="programs, small, kinds, hard, other, capture, scaling, jobs, nightly, libraries, planted, triton, or cases",
    )
    parser.add_argument("--sweep", action="store_true", help="sweep too, and time that")
    parser.add_argument("--passes", action="store_true", help="show the tests and gains of each pass")
    parser.add_argument(
        "--cvise", type=float, metavar="FACTOR", help="then give C-Vise this many times cushrink's time"
    )
    parser.add_argument("--svg", type=Path, help="with --cvise, draw size against time here")
    parser.add_argument(
        "--slices", nargs="+", metavar="DATABASE", help="only check the slices of each compile_commands.json"
    )
    parser.add_argument(
        "--keep", default="", metavar="DIR", help="with --slices, keep the rejected texts here"
    )
    parser.add_argument("--wrong-code", action="store_true", help="the wrong-code cases, which need a GPU")
    parser.add_argument("--rescue", action="store_true", help="rescue the cases instead of reducing them")
    arguments = parser.parse_args()
    if arguments.rescue:
        names = arguments.names or ["programs", "small"]
        benchmark_rescue.print_table(CUSHRINK, [folder for name in names for folder in folders_for(name)])
        return
    if arguments.wrong_code:
        benchmark_wrong_code.print_table(CUSHRINK, ROOT / "cases", arguments.names)
        return
    if arguments.slices:
        benchmark_slices.print_slices(arguments.slices, arguments.keep and os.path.abspath(arguments.keep))
        return

    reports: dict[Path, Report] = {}
    with tempfile.TemporaryDirectory() as scratch:
        folders = [
            folder for name in arguments.names or ["programs", "small"] for folder in folders_for(name)
        ]
        folders += benchmark_planted.write_cases(ROOT / "cases/planted", Path(scratch), arguments.names)
        folders += [longer_case(Path(scratch))] if "scaling" in arguments.names else []
        if folders:
            heading(
                "Case",
                "Tokens before",
                "After",
                "Tests",
                "Seconds",
                "In failing compiles",
                "Cores busy",
                "CPU %: compiler / Clang / own",
                "Peak MB",
            )
        for folder in folders:
            report = reports[folder] = reduce(folder, [] if arguments.sweep else ["--no-sweep"])
            report["compiles"] = report["stats"]["seconds"] / failing_compile(folder, report)
            print_case(folder.name, report)
        if reports:
            tokens = statistics.geometric_mean(report["repro"]["tokens"] for report in reports.values())
            seconds = statistics.median(report["stats"]["seconds"] for report in reports.values())
            compiles = statistics.geometric_mean(report["compiles"] for report in reports.values())
            print(
                f"\nGeometric means {tokens:.0f} tokens and {compiles:.1f} failing compiles; median {seconds:.1f} s."
            )
        if arguments.sweep:
            print_sweeps(reports)
        if arguments.passes:
            print_passes(list(reports.values()))
        if arguments.cvise:
            heading("Case", "cushrink, tokens", "Seconds", "C-Vise, tokens", "Seconds")
            panels = {}
            for folder, report in reports.items():
                seconds = report["stats"]["seconds"]
                curve = benchmark_cvise.run(CUSHRINK, folder, case_at(folder), arguments.cvise * seconds)
                row(
                    folder.name,
                    report["repro"]["tokens"],
                    f"{seconds:.1f}",
                    f"{curve[-1][1]:,}",
                    f"{curve[-1][0]:.0f}",
                )
                panels[folder.name] = {"cushrink": report["curve"], "C-Vise": curve}
            if arguments.svg:
                arguments.svg.write_text(benchmark_plot.draw(panels))
        if "capture" in arguments.names:
            benchmark_clients.print_overheads(CUSHRINK, Path(scratch))
        if "jobs" in arguments.names:
            scaling_with_jobs(Path(scratch))
        if "nightly" in arguments.names:
            nightly(Path(scratch))


if __name__ == "__main__":
    main()
