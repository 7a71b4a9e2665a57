package oracle;

import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;
import org.apache.flink.util.OutputTag;

/** The twin of scripted.py. Each line of its output starts with "main " or "aside ". */
public final class Scripted extends KeyedProcessFunction<String, String, String> {
    private static final OutputTag<String> ASIDE = new OutputTag<>("aside", Types.STRING);
    private transient ValueState<Long> count, chain;

    public static DataStream<String> after(DataStream<String> rows) {
        SingleOutputStreamOperator<String> processed = rows.keyBy(row -> fields(row)[0], Types.STRING).process(new Scripted());
        return processed.union(processed.getSideOutput(ASIDE));
    }

    private static String[] fields(String row) {
        return row.replaceAll("[\\[\\]\"]", "").split(",");
    }

    @Override
    public void open(OpenContext context) {
        count = getRuntimeContext().getState(new ValueStateDescriptor<>("count", Types.LONG));
        chain = getRuntimeContext().getState(new ValueStateDescriptor<>("chain", Types.LONG));
    }

    @Override
    public void processElement(String row, Context ctx, Collector<String> out) throws Exception {
        long number = Long.parseLong(fields(row)[3]);
        switch (fields(row)[2]) {
            case "set" -> ctx.timerService().registerEventTimeTimer(number);
            case "delete" -> ctx.timerService().deleteEventTimeTimer(number);
            case "count" -> count.update(counted() + 1);
            case "clear" -> count.clear();
            case "chain" -> chain.update(number % 5 + 1);
            case "aside" -> ctx.output(ASIDE, "aside " + describe("row", ctx));
            default -> out.collect("main " + describe("row", ctx));
        }
    }

    @Override
    public void onTimer(long timestamp, OnTimerContext ctx, Collector<String> out) throws Exception {
        Long left = chain.value();
        if (left != null) {
            ctx.timerService().registerEventTimeTimer(timestamp + (left == 3 ? -25 : 10));
            chain.update(left > 1 ? left - 1 : null);
        }
        if (timestamp % 3 != 0) {
            out.collect("main " + describe("timer", ctx));
        }
    }

    private long counted() throws Exception {
        return count.value() == null ? 0 : count.value();
    }

    private String describe(String cause, Context ctx) throws Exception {
        long watermark = ctx.timerService().currentWatermark();
        return ctx.getCurrentKey() + " " + cause + " at " + ctx.timestamp() + " under " + watermark + ": " + counted();
    }
}
