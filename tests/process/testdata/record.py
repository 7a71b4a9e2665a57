"""Writes flink.json: random rows, and what Scripted.java gives for them on Flink. It needs apache-flink and a JDK.

PyFlink hands a timer to Java some time after the call that set it, so one that is due at once may miss a watermark.
"""

import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
CONFORMANCE = HERE.parent.parent / "conformance"
ORDERS = ["set", "set", "set", "delete", "count", "clear", "chain", "aside", "say"]
BOUND = 15


def draw_rows():
    draw = random.Random(7)
    times = [1000 + 4 * at - draw.randrange(25) for at in range(250)]
    return [
        [draw.choice("abcd"), t, draw.choice(ORDERS), t // 10 * 10 + 10 * draw.randrange(-4, 8) + draw.choice([0, 2])]
        for t in times
    ]


def run(rows):
    import engines
    import pyflink
    from pyflink.common import Configuration
    from pyflink.datastream import DataStream, StreamExecutionEnvironment
    from pyflink.java_gateway import get_gateway

    with tempfile.TemporaryDirectory() as scratch:
        libraries = Path(pyflink.__file__).parent / "lib" / "*"
        # The harness packs all the classes of that folder.
        subprocess.check_call(["javac", "-cp", libraries, "-d", f"{scratch}/classes", HERE / "Scripted.java"])
        engines.prepare(CONFORMANCE, Path(scratch))
        config = Configuration()
        for option, value in engines.SETTINGS.items():
            config.set_string(option, value)
        env = StreamExecutionEnvironment.get_execution_environment(config)
        case = {"columns": [["key"], ["time"]], "time": "time", "out_of_orderness_ms": BOUND, "rows": rows}
        source = engines.harness().source(env._j_stream_execution_environment, json.dumps(case))
        both = DataStream(get_gateway().jvm.oracle.Scripted.after(source))
        answer = {"main": [], "aside": []}
        with both.execute_and_collect() as lines:
            for output, _, line in (each.partition(" ") for each in lines):
                answer[output].append(line)
        return answer


if __name__ == "__main__":
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(CONFORMANCE / "oracle"))
    drawn = draw_rows()
    parts = {"rows": drawn, **run(drawn)}
    lists = (f'"{name}": [\n' + ",\n".join(map(json.dumps, items)) + "\n]" for name, items in parts.items())
    (HERE / "flink.json").write_text("{\n" + ",\n".join(lists) + "\n}\n")
