package io.weft.api.scheduler;

import java.util.List;
import java.util.stream.Stream;

/**
 * Works with queue paths. A path is the names from the root down to a queue, joined by dots, such
 * as {@code root.eng.etl}.
 */
public final class QueuePaths {
  /** The most parts that a path may have, the root included. */
  public static final int MAX_DEPTH = 16;

  private static final int MAX_LISTED = 10;

  private QueuePaths() {}

  /** Puts {@code root.} in front of a name, unless the name already begins at the root. */
  public static String fromRoot(String name) {
    return name.equals(QueueInfo.ROOT) || name.startsWith(QueueInfo.ROOT + ".")
        ? name
        : QueueInfo.ROOT + "." + name;
  }

  /** Returns the parent's path, or an empty string for the root. */
  public static String parentOf(String path) {
    return path.substring(0, Math.max(0, path.lastIndexOf('.')));
  }

  /** Returns the queue's own name: {@code etl} for {@code root.eng.etl}. */
  public static String lastPart(String path) {
    return path.substring(path.lastIndexOf('.') + 1);
  }

  /** Returns the path itself, then its parent, and so on up to the root. */
  public static Stream<String> upwards(String path) {
    return Stream.iterate(path, each -> !each.isEmpty(), QueuePaths::parentOf);
  }

  /**
   * Makes a user's or a group's name usable as one part of a path. As in Hadoop, {@code ann.lee}
   * becomes {@code ann_dot_lee}.
   */
  public static String escape(String name) {
    return name.replace(".", "_dot_");
  }

  /** Whether every part of the path is non-empty and has no spaces around it. */
  public static boolean isWellFormed(String path) {
    return Stream.of(path.split("\\.", -1))
        .allMatch(part -> !part.isEmpty() && part.equals(part.strip()));
  }

  /**
   * Returns the path of a queue that a file declares inside {@code parent}.
   *
   * @param where the declaration, whose file and line an error names
   * @throws io.weft.api.Refusal if the name is blank or has a dot
   */
  public static String child(String parent, String name, Setting where) {
    if (name.isBlank() || name.contains(".")) {
      throw where.refusal(
          "a queue's name is not empty and has no dot, unlike '"
              + name
              + "'; nest one queue in another instead");
    }
    return parent + "." + name.strip();
  }

  /** Joins paths for a message. A long list is cut short, and ends in "and more". */
  public static String list(Stream<String> paths) {
    List<String> some = paths.limit(MAX_LISTED + 1).toList();
    return some.size() > MAX_LISTED
        ? String.join(", ", some.subList(0, MAX_LISTED)) + " and more"
        : String.join(", ", some);
  }
}
