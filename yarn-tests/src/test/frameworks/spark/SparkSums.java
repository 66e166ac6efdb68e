import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import scala.Tuple2;

/** Sums 0 to 9999 by their last digit. Its arguments are the output and a gate, as Sort has one. */
public final class SparkSums {
  public static void main(String[] args) {
    String gate = args[1];
    try (JavaSparkContext spark = new JavaSparkContext(new SparkConf())) {
      spark
          .parallelize(IntStream.range(0, 10_000).boxed().toList(), 4)
          .mapToPair(number -> new Tuple2<>(number % 10, number))
          .reduceByKey(Integer::sum, 2)
          .map(
              sum -> {
                Path namespace = Files.readSymbolicLink(Path.of("/proc/self/ns/pid"));
                new File(gate, ProcessHandle.current().pid() + " " + namespace).createNewFile();
                while (!new File(gate, "open").exists()) {
                  LockSupport.parkNanos(50_000_000);
                }
                return sum._1() + " " + sum._2();
              })
          .saveAsTextFile(args[0]);
    }
  }
}
