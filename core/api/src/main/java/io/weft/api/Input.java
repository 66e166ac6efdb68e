package io.weft.api;

/**
 * Selects the outputs of an earlier group of tasks that a task reads.
 *
 * @param group the name of the earlier group
 * @param sameIndex whether to read only from the task that has the same index as the reading task
 * @param path the one file or folder to take from each task, or empty for all outputs. In the path,
 *     {@value #INDEX} stands for the reading task's index.
 */
public record Input(String group, boolean sameIndex, String path) {
  public static final String INDEX = "${WEFT_INDEX}";

  public Input {
    Checks.identifier("an input's group", group);
    path = path.isEmpty() ? path : Checks.relativePath("an input", path);
  }

  /**
   * Reads up to three parts, separated by slashes: the group's name; a star for all of its tasks,
   * or {@value #INDEX} for the task with the same index; and a path.
   */
  public static Input parse(String text) {
    String[] parts = text.strip().split("/", 3);
    Checks.require(
        parts.length == 1 || parts[1].equals("*") || parts[1].equals(INDEX),
        "'" + text + "' is not an input; write GROUP, GROUP/" + INDEX + " or GROUP/*/PATH");
    return new Input(
        parts[0], parts.length > 1 && parts[1].equals(INDEX), parts.length > 2 ? parts[2] : "");
  }

  @Override
  public String toString() {
    return group + "/" + (sameIndex ? INDEX : "*") + (path.isEmpty() ? "" : "/" + path);
  }
}
