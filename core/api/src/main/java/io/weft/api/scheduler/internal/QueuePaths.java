package io.weft.api.scheduler.internal;

import io.weft.api.scheduler.QueueInfo;
import io.weft.api.scheduler.Setting;
import java.util.List;
import java.util.stream.Stream;

/** Names of queues. */
public final class QueuePaths {
  public static final int MAX_DEPTH = 16;
  private static final int MAX_LISTED = 10;

  private QueuePaths() {}

  /** A name that may or may not begin at the root. */
  public static String fromRoot(String name) {
    return name.equals(QueueInfo.ROOT) || name.startsWith(QueueInfo.ROOT + ".")
        ? name
        : QueueInfo.ROOT + "." + name;
  }

  /** The root's is empty. */
  public static String parentOf(String path) {
    return path.substring(0, Math.max(0, path.lastIndexOf('.')));
  }

  public static String lastPart(String path) {
    return path.substring(path.lastIndexOf('.') + 1);
  }

  /** A queue and then its ancestors. */
  public static Stream<String> upwards(String path) {
    return Stream.iterate(path, each -> !each.isEmpty(), QueuePaths::parentOf);
  }

  /** A user's or a group's name as one part of a path. */
  public static String asPart(String name) {
    return name.replace(".", "_dot_");
  }

  public static boolean isWellFormed(String path) {
    return Stream.of(path.split("\\.", -1))
        .allMatch(part -> !part.isEmpty() && part.equals(part.strip()));
  }

  /** The path of a queue that a file declares. */
  public static String child(String parent, String name, Setting where) {
    if (name.isBlank() || name.contains(".")) {
      throw where.refusal(
          "a queue's name is not empty and has no dot, unlike '"
              + name
              + "'; nest one queue in another instead");
    }
    return parent + "." + name.strip();
  }

  /** Some of them, for a message. */
  public static String list(Stream<String> paths) {
    List<String> some = paths.limit(MAX_LISTED + 1).toList();
    return some.size() > MAX_LISTED
        ? String.join(", ", some.subList(0, MAX_LISTED)) + " and more"
        : String.join(", ", some);
  }
}
