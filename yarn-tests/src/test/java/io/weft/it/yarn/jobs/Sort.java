package io.weft.it.yarn.jobs;

import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.concurrent.locks.LockSupport;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.KeyValueTextInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.partition.InputSampler;
import org.apache.hadoop.mapreduce.lib.partition.TotalOrderPartitioner;

/** Sorts lines over three reducers. Its arguments are the input, the output and a gate. */
public final class Sort {
  private Sort() {}

  public static final class Gated extends Mapper<Text, Text, Text, Text> {
    @Override
    protected void setup(Context context) throws IOException {
      awaitGate(context.getConfiguration().get("gate"));
    }
  }

  /**
   * Leaves its pid and namespace in the gate's folder, and waits until that has a file named {@code
   * open}.
   */
  static void awaitGate(String gate) throws IOException {
    Object namespace = Files.readSymbolicLink(Paths.get("/proc/self/ns/pid"));
    new File(gate, ProcessHandle.current().pid() + " " + namespace).createNewFile();
    while (!new File(gate, "open").exists()) {
      LockSupport.parkNanos(50_000_000);
    }
  }

  public static void main(String[] args) throws Exception {
    Job job = Job.getInstance();
    job.setJobName("sort");
    job.setJarByClass(Sort.class);
    job.getConfiguration().set("gate", args[2]);
    job.setInputFormatClass(KeyValueTextInputFormat.class);
    job.setMapperClass(Gated.class);
    job.setOutputKeyClass(Text.class);
    job.setOutputValueClass(Text.class);
    job.setNumReduceTasks(3);
    job.setPartitionerClass(TotalOrderPartitioner.class);
    FileInputFormat.addInputPath(job, new Path(args[0]));
    FileOutputFormat.setOutputPath(job, new Path(args[1]));
    TotalOrderPartitioner.setPartitionFile(job.getConfiguration(), new Path(args[1] + ".cuts"));
    InputSampler.writePartitionFile(job, new InputSampler.RandomSampler<Text, Text>(0.5, 100));
    job.addCacheFile(URI.create(args[1] + ".cuts"));
    System.exit(job.waitForCompletion(true) ? 0 : 1);
  }
}
