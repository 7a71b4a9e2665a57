from pyflink.datastream import AggregateFunction, StreamExecutionEnvironment


def main(scale=2):
    import math

    env = StreamExecutionEnvironment.get_execution_environment()
    start = 100

    class Sum(AggregateFunction):
        def create_accumulator(self):
            return start

        def add(self, value, acc):
            return acc + math.floor(value[1]) * scale

        def get_result(self, acc):
            return acc

    env.execute()


if __name__ == "__main__":
    main()
