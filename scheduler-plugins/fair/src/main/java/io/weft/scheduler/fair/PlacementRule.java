package io.weft.scheduler.fair;

import io.weft.api.Refusal;
import io.weft.api.scheduler.QueueInfo;
import io.weft.api.scheduler.QueuePaths;
import io.weft.api.scheduler.Setting;
import io.weft.api.scheduler.Submission;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One rule of the queue placement policy. A rule finds a queue for an app, refuses the app, or
 * leaves it to the next rule.
 *
 * @param create whether the queue may be one that the file does not declare
 * @param queue the queue that a {@link Kind#DEFAULT} rule chooses
 * @param parentRule finds the parent of this rule's queue, or null if the parent is the root
 */
record PlacementRule(Kind kind, boolean create, String queue, @Nullable PlacementRule parentRule) {
  static final String DEFAULT_QUEUE = "root.default";

  enum Kind {
    SPECIFIED,
    USER,
    PRIMARY_GROUP,
    SECONDARY_GROUP_EXISTING_QUEUE,
    DEFAULT,
    REJECT,
    /**
     * Refuses an app that names a queue. Without this rule, an app with a misspelled queue would
     * silently go to another queue.
     */
    REJECT_SPECIFIED
  }

  static PlacementRule of(Kind kind, boolean create) {
    return new PlacementRule(kind, create, DEFAULT_QUEUE, null);
  }

  /**
   * Reads a rule. {@code name} gives its kind, and {@code rule} holds its {@code create} and {@code
   * queue} keys.
   */
  static PlacementRule read(Setting name, Setting rule, @Nullable PlacementRule parentRule) {
    String ruleName =
        name.oneOf(
            "specified",
            "user",
            "primaryGroup",
            "secondaryGroupExistingQueue",
            "nestedUserQueue",
            "default",
            "reject");
    boolean nested = ruleName.equals("nestedUserQueue");
    Kind kind =
        nested
            ? Kind.USER
            : Kind.valueOf(ruleName.replaceAll("[A-Z]", "_$0").toUpperCase(Locale.ROOT));
    if (nested && parentRule == null) {
      throw rule.refusal(
          "nestedUserQueue needs another rule inside it, which finds the parent queue");
    }
    if (parentRule != null
        && (kind == Kind.SPECIFIED || kind == Kind.DEFAULT || kind == Kind.REJECT)) {
      throw rule.refusal("'" + ruleName + "' takes no rule inside it; is this one not closed?");
    }
    if (parentRule != null && (parentRule.kind == Kind.REJECT || parentRule.parentRule != null)) {
      throw rule.refusal("the rule inside this one cannot be reject or nestedUserQueue");
    }
    Optional<Setting> queue = rule.find("queue").filter(each -> !each.text().isBlank());
    if (queue.isPresent() && !QueuePaths.isWellFormed(queue.get().value())) {
      throw queue.get().refusal("'" + queue.get().value() + "' is not the name of a queue");
    }
    return new PlacementRule(
        kind,
        rule.find("create").filter(each -> !each.text().isBlank()).map(Setting::flag).orElse(true),
        queue.map(each -> QueuePaths.fromRoot(each.value())).orElse(DEFAULT_QUEUE),
        parentRule);
  }

  /** Whether this rule places or refuses every app, so that no later rule is reached. */
  boolean isTerminal() {
    boolean alwaysMatches =
        switch (kind) {
          case REJECT -> true;
          case USER, PRIMARY_GROUP, DEFAULT -> create;
          case SPECIFIED, REJECT_SPECIFIED, SECONDARY_GROUP_EXISTING_QUEUE -> false;
        };
    return alwaysMatches && (parentRule == null || parentRule.isTerminal());
  }

  Optional<String> apply(Submission app, AllocationConfiguration allocations) {
    Optional<String> parent =
        parentRule == null
            ? Optional.of(QueueInfo.ROOT)
            : parentRule.apply(app, allocations).filter(path -> !allocations.isLeaf(path, app));
    // Hadoop's clients send 'default' when the user names no queue, so that name is ignored.
    Optional<String> requested = app.requestedQueue().filter(name -> !name.equals("default"));
    Stream<String> candidates =
        switch (kind) {
          case SPECIFIED -> requested.map(PlacementRule::checkedPath).stream();
          case USER -> childPaths(parent, Stream.of(app.user()));
          case PRIMARY_GROUP -> childPaths(parent, app.groups().stream().limit(1));
          // Despite this rule's name, Hadoop also tries the primary group.
          case SECONDARY_GROUP_EXISTING_QUEUE ->
              childPaths(parent, app.groups().stream()).filter(allocations.declared()::containsKey);
          case DEFAULT -> Stream.of(queue);
          case REJECT_SPECIFIED ->
              requested.stream()
                  .map(
                      name -> {
                        throw noQueueRefusal(app, allocations);
                      });
          case REJECT -> throw noQueueRefusal(app, allocations);
        };
    return candidates
        .filter(path -> create || allocations.declared().containsKey(path))
        .findFirst();
  }

  static Refusal noQueueRefusal(Submission app, AllocationConfiguration allocations) {
    String leaves =
        QueuePaths.list(
            allocations.declared().keySet().stream()
                .filter(path -> !allocations.queueConfig(path).isParent));
    return Refusal.invalid(
        "no placement rule takes an app of "
            + app.user()
            + app.requestedQueue()
                .map(name -> " for the queue '" + name + "'")
                .orElse(" that names no queue")
            + (leaves.isEmpty() ? "" : "; the queues are " + leaves));
  }

  private static Stream<String> childPaths(Optional<String> parent, Stream<String> names) {
    return names.flatMap(name -> parent.map(path -> path + "." + QueuePaths.escape(name)).stream());
  }

  private static String checkedPath(String name) {
    if (!QueuePaths.isWellFormed(name)) {
      throw Refusal.invalid(
          "'"
              + name
              + "' is not the name of a queue: no part of one is empty or has spaces around it");
    }
    return QueuePaths.fromRoot(name);
  }
}
