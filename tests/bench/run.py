"""Runs the benchmark, or some pieces or cases of it. It needs Linux and Go and, for the peers, Java 17."""

import argparse
import os
import sys
import time
from pathlib import Path

import cases as listed
import commands
import kafka_cases
import peer_cases
import report
import results as kept
from answers import Answers
from measuring import WORK, Case
from results import Result
from targets import outcomes

# A case that takes longer than this runs three times, unless it says how often.
LONG_SECONDS = 5.5

Pieces = dict[str, dict[str, Case]]


def runs_again(case: Case, result: Result) -> bool:
    done = len(result.samples)
    if case.runs is not None:
        return done < case.runs
    return done < 3 or bool(case.prints) or result.value <= LONG_SECONDS


def measure(cases: dict[str, Case], rounds: int) -> dict[str, Result]:
    """The cases take turns."""
    results = {name: Result(case.rows, case.prints or "s") for name, case in cases.items()}
    answers = Answers(cases.values())
    for turn in range(rounds):
        for name, case in cases.items():
            if not runs_again(case, results[name]):
                continue
            sample = case.measure()
            results[name].samples.append(sample)
            print(f"{turn + 1}/{rounds} {name}: {report.figure(sample)}", file=sys.stderr)
            if turn == 0 and not answers.accept(case):
                raise SystemExit(f"{name} gave another answer than {case.like.command}")
    for name, case in cases.items():
        if case.weighed:
            results[name].megabytes = case.peak_megabytes()
    return results


def measure_piece(piece: str, cases: dict[str, Case], rounds: int) -> dict[str, Result]:
    if piece != "kafka":
        return measure(cases, rounds)
    # The broker runs only for its own cases, so that it takes no time from the others.
    with kafka_cases.running() as served:
        return measure({name: served[name] for name in cases}, rounds)


def prepare(with_peers: bool) -> Pieces:
    """Builds the programs, and makes the inputs and environments that are missing."""
    WORK.mkdir(parents=True, exist_ok=True)
    commands.build()
    os.environ["TRANSOM_PYTHON"] = str(commands.worker_python())
    pieces = listed.pieces()
    if with_peers:
        pieces["built-ins"]["DuckDB"] = peer_cases.duckdb()
        pieces["peers"] = peer_cases.slow_peers()
        pieces["kafka"] = kafka_cases.cases(address="")
    return pieces


def choose(pieces: Pieces, names: list[str]) -> Pieces:
    unknown = set(names).difference(pieces, *pieces.values())
    if unknown:
        raise SystemExit(f"--list has no piece or case named {sorted(unknown)}")
    chosen = {
        piece: {name: case for name, case in cases.items() if piece in names or name in names}
        for piece, cases in pieces.items()
    }
    return {piece: cases for piece, cases in chosen.items() if cases}


def write(page: Path, pieces: Pieces) -> None:
    stored = kept.load()
    names = [name for cases in pieces.values() for name in cases]
    missing = [name for name in names if name not in stored]
    if missing:
        raise SystemExit(f"{page} is not written, since these have not been run: {missing}")
    report.write(page, {name: stored[name] for name in names})


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="pieces or cases; name both sides of a ratio")
    parser.add_argument("--list", action="store_true", help="set everything up, and print the pieces and their cases")
    parser.add_argument("--quick", action="store_true", help="one round with no peer to install, which is not kept")
    parser.add_argument("--rounds", type=int, default=5, help="the most times to run each case")
    parser.add_argument("--kept", action="store_true", help=f"run nothing, and report what {kept.FILE.name} holds")
    parser.add_argument("--write", type=Path, help="write this page from the kept figures, and a chart beside it")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    pieces = prepare(with_peers=not options.quick)
    if options.list:
        for piece, cases in pieces.items():
            print(piece, *cases, sep="\n    ")
        return
    results = {} if options.quick else kept.load()
    chosen = {} if options.kept else choose(pieces, options.names or list(pieces))
    for piece, cases in chosen.items():
        began = time.monotonic()
        measured = measure_piece(piece, cases, 1 if options.quick else options.rounds)
        print(f"{piece} took {time.monotonic() - began:.0f} s", file=sys.stderr)
        results |= measured
        if not options.quick:
            kept.save(measured)
    print(report.runs(results), report.table(outcomes(results)), sep="\n\n")
    if options.write:
        write(options.write, pieces)


if __name__ == "__main__":
    main()
