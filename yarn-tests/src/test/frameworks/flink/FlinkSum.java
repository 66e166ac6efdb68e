import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;

/** Sums 1 to 1000 behind a shuffle. Its argument is the file for the sum. */
public final class FlinkSum {
  public static void main(String[] args) throws Exception {
    String output = args[0];
    StreamExecutionEnvironment flink = StreamExecutionEnvironment.getExecutionEnvironment();
    flink.setRuntimeMode(RuntimeExecutionMode.BATCH);
    flink
        .fromSequence(1, 1000)
        .keyBy(number -> 0)
        .reduce(Long::sum)
        .map(sum -> Files.writeString(Path.of(output), sum.toString()).toString())
        .sinkTo(new DiscardingSink<>());
    flink.execute("sum");
  }
}
