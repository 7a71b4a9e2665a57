"""Runs the benchmark. It needs Linux and Go and, for the peers, Java 17."""

import argparse
import os
import sys
from contextlib import nullcontext
from pathlib import Path

import cases as listed
import kafka_cases
import report
from measuring import WORK, Case
from targets import targets

# A case that takes longer than this runs at most three times.
LONG_SECONDS = 5.5
WEIGHED = ("tumbling", "tumbling, ten times", "many keys", "Kafka", "Kafka, a fifth")


def measure(cases: dict[str, Case], rounds: int) -> None:
    answers: dict[str, list[float]] = {}
    for turn in range(rounds):
        for name, case in cases.items():
            is_long = not case.prints and turn >= 3 and case.value > LONG_SECONDS
            if turn >= (case.runs or rounds) or is_long:
                continue
            case.measure()
            print(f"{turn + 1}/{rounds} {name}: {report.figure(case.samples[-1])}", file=sys.stderr)
            if turn == 0 and case.answer:
                values = case.last_values()
                if case.answer not in answers:
                    workload, rows = case.answer.split()
                    reference = listed.transom(workload, "avg", rows=int(rows))
                    reference.measure()
                    answers[case.answer] = reference.last_values()
                if not case.agrees_with(values, answers[case.answer]):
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
    cases: dict[str, Case] = {}
    megabytes: dict[str, float] = {}
    # The broker runs only for its own cases, so that it takes no time from the others.
    parts = [lambda: nullcontext(listed.own_cases(python) | ({} if options.quick else listed.peer_cases()))]
    for part in parts if options.quick else [*parts, kafka_cases.running]:
        with part() as found:
            chosen = {name: case for name, case in found.items() if name in (options.only or found)}
            measure(chosen, options.rounds or (1 if options.quick else 5))
            megabytes |= {name: chosen[name].peak_megabytes() for name in WEIGHED if name in chosen}
            cases |= chosen
    print(report.runs(cases), megabytes, sep="\n")
    if options.only:
        return
    megabytes |= {name: case.peak_megabytes() for name, case in listed.memory_cases().items()}
    results = list(targets(cases, megabytes))
    print(report.table(results))
    if options.write:
        report.write(options.write, cases, results)


if __name__ == "__main__":
    main()
