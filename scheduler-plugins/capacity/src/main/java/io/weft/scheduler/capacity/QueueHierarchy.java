package io.weft.scheduler.capacity;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;

import io.weft.api.scheduler.QueueInfo;
import io.weft.api.scheduler.QueuePaths;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** The queues that a file declares, and the templates for the queues that are created on demand. */
final class QueueHierarchy {
  /** The configuration of a queue that remains from an earlier file. It has no guarantee. */
  private static final CapacityQueueConfig REMOVED_QUEUE = removedQueue();

  final Map<String, CapacityQueueConfig> declared;
  private final Map<String, List<String>> pathsByShortName;

  QueueHierarchy(Map<String, CapacityQueueConfig> declared) {
    this.declared = declared;
    this.pathsByShortName =
        declared.keySet().stream().collect(Collectors.groupingBy(QueuePaths::lastPart));
  }

  CapacityQueueConfig config(QueueInfo queue) {
    return config(queue.path(), !queue.children().isEmpty());
  }

  CapacityQueueConfig leafConfig(String path) {
    return config(path, false);
  }

  private CapacityQueueConfig config(String path, boolean asParent) {
    CapacityQueueConfig config = declared.get(path);
    return config != null ? config : templateFor(path, asParent).orElse(REMOVED_QUEUE);
  }

  /** Returns the template for an undeclared queue, or empty if no such queue may be created. */
  Optional<CapacityQueueConfig> templateFor(String path, boolean asParent) {
    List<String> undeclared =
        QueuePaths.upwards(path).takeWhile(each -> !declared.containsKey(each)).toList();
    CapacityQueueConfig.AutoCreationTemplates templates =
        undeclared.isEmpty()
            ? null
            : requireNonNull(
                    declared.get(QueuePaths.parentOf(undeclared.get(undeclared.size() - 1))))
                .templates;
    if (templates == null || undeclared.size() > templates.maxDepth()) {
      return Optional.empty();
    }
    return Optional.ofNullable(
        asParent
            ? templates.parent()
            : undeclared.size() == 1 ? templates.leaf() : templates.nestedLeaf());
  }

  /**
   * Finds an existing queue by its full path, or by its short name if no other queue has that name.
   */
  Optional<String> find(String name, Predicate<String> exists) {
    if (name.contains(".") || name.equals(QueueInfo.ROOT)) {
      return Optional.of(name).filter(exists);
    }
    List<String> found =
        requireNonNullElseGet(
            pathsByShortName.get(name),
            () ->
                declared.keySet().stream()
                    .filter(parent -> requireNonNull(declared.get(parent)).templates != null)
                    .map(parent -> parent + "." + name)
                    .filter(exists)
                    .toList());
    return found.size() == 1 ? Optional.of(found.get(0)) : Optional.empty();
  }

  /**
   * Turns a name such as {@code eng.etl} into a full path. As in a mapping rule, the first part may
   * be the unique short name of any queue.
   */
  Optional<String> expand(String name, Predicate<String> exists) {
    int dot = name.indexOf('.');
    return dot < 0
        ? find(name, exists)
        : find(name.substring(0, dot), exists).map(first -> first + name.substring(dot));
  }

  /** Whether an app can be put into the queue: the queue is a leaf, or may be created as a leaf. */
  boolean takesApps(String path, boolean create, Predicate<String> exists) {
    CapacityQueueConfig config = declared.get(path);
    if (config != null) {
      return !config.isParent();
    }
    return QueuePaths.isWellFormed(path)
        && path.startsWith(QueueInfo.ROOT + ".")
        && (create || exists.test(path))
        && templateFor(path, false).isPresent();
  }

  String describeLeaves() {
    return QueuePaths.list(
        declared.entrySet().stream()
            .filter(each -> each.getValue().children.isEmpty())
            .map(each -> each.getKey() + (each.getValue().isParent() ? ".*" : "")));
  }

  private static CapacityQueueConfig removedQueue() {
    CapacityQueueConfig config = new CapacityQueueConfig();
    config.capacity = new Capacity.Percentage(0);
    return config;
  }
}
