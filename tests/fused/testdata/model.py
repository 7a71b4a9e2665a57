"""What a job must give if each function has its own copy of each row. Usage: JOB, as JSON."""

import json
import sys
from copy import deepcopy

import functions


def made(name, method):
    found = getattr(functions, name)
    return getattr(found(), method) if isinstance(found, type) else found


def run(job):
    steps = [(role, made(name, role)) for role, name in job["Steps"]]
    windows, rejected = {}, []

    def flow(at, row, time, key, line):
        if at == len(steps):
            last = time - time % job["Slide"]
            for start in range(last, time - job["Size"], -job["Slide"]):
                windows.setdefault((key, start), []).append(row)
            return
        role, function = steps[at]
        try:
            result = function(deepcopy(row))
            if role == "flat-map":
                result = [deepcopy(item) for item in result]
            time = int(result) if role == "time-fn" else time
        except (ArithmeticError, LookupError, TypeError, ValueError):
            rejected.append([line, {"value": row}])
            return
        kept = {"map": [deepcopy(result)], "flat-map": result, "filter": [row] if result else []}.get(role, [row])
        for each in kept:
            flow(at + 1, each, time, result if role == "key-fn" else key, line)

    with open("in.txt") as lines:
        for number, line in enumerate(lines, 1):
            flow(0, line.rstrip("\n"), None, None, number)
    results = [
        [key, start, *(fold(name, rows) for name in job["Aggregates"])] for (key, start), rows in windows.items()
    ]
    return {"Results": results, "Rejected": rejected}


def fold(name, rows):
    if name == "count()":
        return len(rows)
    aggregate = getattr(functions, name)()
    acc = aggregate.create_accumulator()
    for row in rows:
        acc = aggregate.add(deepcopy(row), acc)
    return aggregate.get_result(acc)


print(json.dumps(run(json.loads(sys.argv[1]))))
