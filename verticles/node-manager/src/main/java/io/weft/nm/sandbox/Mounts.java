package io.weft.nm.sandbox;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Which of the host's paths a container sees. Of the rules above a path, the nearest holds. What a
 * container sees keeps its path.
 */
final class Mounts {
  /** What becomes of a path, and of all beneath it. */
  enum Rule {
    HIDE,
    READ,
    WRITE,
    /** As {@link #WRITE}, and device files can be opened. */
    DEVICES
  }

  /** A folder comes before all that lies beneath it. */
  private final SortedMap<Path, Rule> rules = new TreeMap<>();

  private final Map<Path, Rule> given;

  /** {@code given} says what holds without a further mount, for the root and any other path. */
  Mounts(Map<Path, Rule> given) {
    this.given = given;
  }

  /** Hides wherever the path leads, if it exists. */
  void hide(Path path) {
    try {
      // Most paths are absent, and an exception for each would slow every launch.
      if (Files.exists(path)) {
        rules.put(path.toRealPath(), Rule.HIDE);
      }
    } catch (IOException gone) {
      // What the node cannot reach, none of its containers can.
    }
  }

  void show(Path path, Rule rule) {
    rules.put(path, rule);
  }

  /** Like {@link #show}, for a path that may lead through links. What is hidden stays so. */
  void showThroughLinks(Path path, Rule rule) throws IOException {
    Path real = path.toRealPath();
    if (shows(path)) {
      show(real, rule);
      return;
    }
    for (Path below : List.copyOf(rules.keySet())) {
      if (below.startsWith(real) && rules.get(below) == Rule.HIDE) {
        rules.put(path.resolve(real.relativize(below)), Rule.HIDE);
      }
    }
    show(path, rule);
  }

  boolean shows(Path path) {
    return ruleAt(path) != Rule.HIDE;
  }

  /** The rules that change anything, in the order in which to mount them. */
  SortedMap<Path, Rule> needed() {
    SortedMap<Path, Rule> needed = new TreeMap<>(rules);
    needed
        .entrySet()
        .removeIf(
            mount ->
                mount.getValue()
                    == given.getOrDefault(mount.getKey(), ruleAt(mount.getKey().getParent())));
    return needed;
  }

  private Rule ruleAt(@Nullable Path path) {
    for (Path above = path; above != null; above = above.getParent()) {
      Rule rule = rules.getOrDefault(above, given.get(above));
      if (rule != null) {
        return rule;
      }
    }
    return Rule.HIDE;
  }
}
