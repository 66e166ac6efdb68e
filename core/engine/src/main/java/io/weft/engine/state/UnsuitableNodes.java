package io.weft.engine.state;

import io.weft.api.Image;
import io.weft.api.Task;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The nodes whose platform an app's images lack. Nothing here is journaled, since one failed launch
 * tells it again.
 */
public final class UnsuitableNodes {
  /** A tag may name another image in each version of a service. */
  private record Key(String image, int version) {
    static Key of(Image image, @Nullable Task task) {
      return new Key(image.name(), task == null ? 0 : task.version());
    }
  }

  private static final int MAX_IMAGES = 100;

  private final Map<Key, Set<String>> byImage = new HashMap<>();
  private long changes;

  /** The task is null for a master. */
  Set<String> of(@Nullable Image image, @Nullable Task task) {
    return image == null ? Set.of() : byImage.getOrDefault(Key.of(image, task), Set.of());
  }

  /** Does nothing once too many images are noted. */
  public void add(Image image, @Nullable Task task, String node) {
    Set<String> nodes = new TreeSet<>(of(image, task));
    if ((!nodes.isEmpty() || byImage.size() < MAX_IMAGES) && nodes.add(node)) {
      byImage.put(Key.of(image, task), Set.copyOf(nodes));
      changes++;
    }
  }

  public void remove(Image image, @Nullable Task task) {
    byImage.remove(Key.of(image, task));
    changes++;
  }

  public void clear() {
    byImage.clear();
    changes++;
  }

  /** A counter that rises with each change. */
  public long changes() {
    return changes;
  }
}
