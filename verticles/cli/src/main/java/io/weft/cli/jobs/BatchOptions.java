package io.weft.cli.jobs;

import static java.util.Objects.requireNonNullElse;

import io.weft.api.Ask;
import io.weft.api.FileRef;
import io.weft.api.Refusal;
import io.weft.api.TaskFiles;
import io.weft.api.TaskRules;
import io.weft.cli.options.Converters;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of {@code weft run} for retries, failures, parallelism and the tasks' files. */
final class BatchOptions {
  @Option(
      names = "--retry-on",
      paramLabel = "CAUSE",
      split = ",",
      description = "Retry only after these causes or exit codes.")
  List<String> retryOn = new ArrayList<>();

  @Option(
      names = "--retry-delay",
      paramLabel = "TIME",
      converter = Converters.Time.class,
      description = "The first pause between retries. Later ones double, up to ten times that.")
  @Nullable Duration retryDelay;

  @Option(
      names = "--max-parallel",
      paramLabel = "N",
      description = "How many tasks may be under way at once.")
  int maxParallel = Ask.MAX_COUNT;

  @Option(
      names = "--max-failures",
      paramLabel = "N",
      description = "End the job once more tasks than this have failed.")
  @Nullable Integer maxFailures;

  @Option(names = "--fail-fast", description = "End the job at the first failure, as a gang does.")
  boolean failFast;

  @Option(names = "--speculate", description = "Start a copy of a straggler on another node.")
  boolean speculate;

  @Option(
      names = "--output",
      paramLabel = "PATH",
      description = "A file or folder that each task leaves, for 'weft fetch'.")
  List<String> outputs = new ArrayList<>();

  @Option(
      names = "--fetch",
      paramLabel = "FOLDER",
      description = "Write the outputs into this folder at the end.")
  @Nullable Path fetchTo;

  @Option(
      names = "--checkpoint",
      paramLabel = "PATH",
      description = "A file or folder that a task's next attempt gets back.")
  @Nullable String checkpoint;

  TaskFiles files(@Nullable FileRef items) {
    return new TaskFiles(List.of(), outputs, checkpoint, items);
  }

  TaskRules rules(boolean gang, int retries) {
    if (retries == 0 && !retryOn.isEmpty()) {
      throw Refusal.invalid("--retry-on needs --retries too");
    }
    if (retries == 0 && retryDelay != null) {
      throw Refusal.invalid("--retry-delay needs --retries too");
    }
    return new TaskRules(
            maxParallel,
            failFast ? 0 : requireNonNullElse(maxFailures, gang ? 0 : Ask.MAX_COUNT),
            retryOn,
            speculate)
        .withRetryDelay(retryDelay);
  }
}
