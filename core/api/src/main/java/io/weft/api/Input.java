package io.weft.api;

/**
 * Some outputs of an app's earlier tasks.
 *
 * @param group the tasks' name
 * @param sameIndex whether it is only the task with the reader's own index
 * @param path the one file or folder to take from each, or empty for all; {@value #INDEX} in it
 *     stands for the reader's index
 */
public record Input(String group, boolean sameIndex, String path) {
  public static final String INDEX = "${WEFT_INDEX}";

  public Input {
    Checks.identifier("an input's group", group);
    path = path.isEmpty() ? path : Checks.relativePath("an input", path);
  }

  /** Reads a group's name. After slashes may follow a star or {@value #INDEX}, and then a path. */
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
