"""Runs the benchmark. It needs Linux and Go and, for the peers, Java 17."""

import argparse
import os
import sys
from pathlib import Path

import cases as listed
import report
from measuring import WORK, Case, agree, last_values
from targets import targets


def measure(cases: dict[str, Case], rounds: int) -> None:
    answers: dict[str, list[float]] = {}
    for turn in range(rounds):
        for name, case in cases.items():
            if turn >= (case.runs or rounds):
                continue
            case.measure()
            print(f"{turn + 1}/{rounds} {name}: {report.figure(case.samples[-1])}", file=sys.stderr)
            if turn == 0 and case.answer:
                values = last_values()
                if case.answer not in answers:
                    workload, rows = case.answer.split()
                    listed.transom(workload, "avg", rows=int(rows)).measure()
                    answers[case.answer] = last_values()
                if not agree(values, answers[case.answer]):
                    raise SystemExit(f"{name} gave another answer than the built-in avg")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one round, with no peer to install")
    parser.add_argument("--only", nargs="+", metavar="CASE", help="time these cases alone")
    parser.add_argument("--rounds", type=int, help="how many times to run each case")
    parser.add_argument("--write", type=Path, help="write this page, and a chart beside it")
    options = parser.parse_args()
    WORK.mkdir(parents=True, exist_ok=True)
    listed.build()
    python = listed.environment("worker", "cloudpickle", "grpcio", "numpy", "protobuf", "pyarrow")
    os.environ["TRANSOM_PYTHON"] = str(python)
    cases = listed.own_cases(python) | ({} if options.quick else listed.peer_cases())
    cases = {name: cases[name] for name in options.only or cases}
    measure(cases, options.rounds or (1 if options.quick else 5))
    print(report.runs(cases))
    if options.only:
        return
    weighed = listed.memory_cases() | {name: cases[name] for name in ("tumbling", "tumbling, ten times", "many keys")}
    results = list(targets(cases, {name: case.peak_megabytes() for name, case in weighed.items()}))
    print(report.table(results))
    if options.write:
        report.write(options.write, cases, results)


if __name__ == "__main__":
    main()
