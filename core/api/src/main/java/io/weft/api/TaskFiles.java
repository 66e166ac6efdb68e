package io.weft.api;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The files that pass between an app's tasks. Paths are relative to the working directory, and each
 * may be a file or a folder.
 *
 * @param inputs the outputs of other tasks, which are put under {@code inputs/GROUP/INDEX/} before
 *     the task starts; see {@link Input}
 * @param outputs the paths that the cluster keeps if the task succeeds
 * @param checkpoint the path that the cluster keeps if the task does not succeed, and restores for
 *     the next attempt, or null
 * @param each a text file with one line for each task, or null. A task finds its line in {@code
 *     WEFT_ITEM}.
 */
public record TaskFiles(
    List<Input> inputs, List<String> outputs, @Nullable String checkpoint, @Nullable FileRef each) {
  public static final TaskFiles NONE = new TaskFiles(List.of(), List.of(), null, null);
  private static final int MAX_PATHS = 100;

  public TaskFiles {
    Checks.range("the number of inputs", inputs.size(), 0, MAX_PATHS);
    Checks.range("the number of outputs", outputs.size(), 0, MAX_PATHS);
    Checks.require(
        each == null || (each.url() == null && !each.unpack()),
        "the text with a line for each task must be a plain local file");
    inputs = List.copyOf(inputs);
    outputs =
        outputs.stream().map(path -> Checks.relativePath("an output", path)).distinct().toList();
    checkpoint = checkpoint == null ? null : Checks.relativePath("the checkpoint", checkpoint);
  }
}
