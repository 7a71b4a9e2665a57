from pyflink.common import Types
from pyflink.datastream import StreamExecutionEnvironment

env = StreamExecutionEnvironment.get_execution_environment().set_parallelism(1)
numbers = env.from_collection([1, 2, 3], Types.INT())
doubled = numbers.map(lambda n: 2 * n, Types.INT())
doubled.print("first")
print("runtime", env.execute("first").get_net_runtime() >= 0)

doubled.print("second")
client = env.execute_async("second")
print("result", client.get_job_execution_result().result().get_all_accumulator_results())

numbers.print("with the collection")
with doubled.execute_and_collect() as results:
    print(next(results), list(results))

numbers.map(lambda n: 1 // (n - n)).print()
try:
    env.execute()
except Exception as error:
    print("caught", "ZeroDivisionError" in str(error))
print(doubled.execute_and_collect(limit=1))
