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

/** The queues that a file declares, and those that they may create. */
final class Layout {
  /** What a queue has that only an earlier file knew. */
  private static final Plan LEFT_OVER = leftOver();

  final Map<String, Plan> declared;
  private final Map<String, List<String>> byLastPart;

  Layout(Map<String, Plan> declared) {
    this.declared = declared;
    this.byLastPart =
        declared.keySet().stream().collect(Collectors.groupingBy(QueuePaths::lastPart));
  }

  Plan plan(QueueInfo queue) {
    Plan plan = declared.get(queue.path());
    return plan != null
        ? plan
        : created(queue.path(), !queue.children().isEmpty()).orElse(LEFT_OVER);
  }

  Plan leafPlan(String path) {
    Plan plan = declared.get(path);
    return plan != null ? plan : created(path, false).orElse(LEFT_OVER);
  }

  /** The template for a queue that is not declared, if it may be created. */
  Optional<Plan> created(String path, boolean asParent) {
    List<String> above =
        QueuePaths.upwards(path).takeWhile(each -> !declared.containsKey(each)).toList();
    Plan.Templates templates =
        above.isEmpty()
            ? null
            : requireNonNull(declared.get(QueuePaths.parentOf(above.get(above.size() - 1))))
                .templates;
    if (templates == null || above.size() > templates.depth()) {
      return Optional.empty();
    }
    return Optional.ofNullable(
        asParent
            ? templates.middle()
            : above.size() == 1 ? templates.leaf() : templates.deepLeaf());
  }

  /** A queue that exists, by its path or by a last part that only it has. */
  Optional<String> find(String name, Predicate<String> exists) {
    if (name.contains(".") || name.equals(QueueInfo.ROOT)) {
      return Optional.of(name).filter(exists);
    }
    List<String> found =
        requireNonNullElseGet(
            byLastPart.get(name),
            () ->
                declared.keySet().stream()
                    .filter(parent -> requireNonNull(declared.get(parent)).templates != null)
                    .map(parent -> parent + "." + name)
                    .filter(exists)
                    .toList());
    return found.size() == 1 ? Optional.of(found.get(0)) : Optional.empty();
  }

  /** A path whose first part may be any queue's unique name, as in a mapping. */
  Optional<String> expand(String name, Predicate<String> exists) {
    int dot = name.indexOf('.');
    return dot < 0
        ? find(name, exists)
        : find(name.substring(0, dot), exists).map(first -> first + name.substring(dot));
  }

  /** Whether an app could be put there: it is a leaf, or may be created as one. */
  boolean takesApps(String path, boolean create, Predicate<String> exists) {
    Plan plan = declared.get(path);
    if (plan != null) {
      return !plan.isParent();
    }
    return QueuePaths.isWellFormed(path)
        && path.startsWith(QueueInfo.ROOT + ".")
        && (create || exists.test(path))
        && created(path, false).isPresent();
  }

  String leaves() {
    return QueuePaths.list(
        declared.entrySet().stream()
            .filter(each -> each.getValue().children.isEmpty())
            .map(each -> each.getKey() + (each.getValue().isParent() ? ".*" : "")));
  }

  private static Plan leftOver() {
    Plan plan = new Plan();
    plan.capacity = new Capacity.Percent(0);
    return plan;
  }
}
