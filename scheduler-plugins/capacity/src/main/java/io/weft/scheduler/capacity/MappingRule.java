package io.weft.scheduler.capacity;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.weft.api.Refusal;
import io.weft.api.scheduler.QueuePaths;
import io.weft.api.scheduler.Setting;
import io.weft.api.scheduler.Submission;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * A queue mapping, which chooses the queue for the apps that it matches.
 *
 * @param target a queue's name, in which a part may be a variable such as {@code %user}
 * @param create whether the target may be created if it does not exist
 * @param fallback what to do if the target is not a queue that takes apps
 */
record MappingRule(
    Predicate<Submission> matches, Action action, String target, boolean create, Action fallback) {
  static final String DEFAULT_QUEUE = "root.default";

  enum Action {
    PLACE,
    SKIP,
    USE_DEFAULT,
    SET_DEFAULT,
    REJECT
  }

  static Predicate<Submission> matching(String type, String name) {
    return switch (type) {
      case "user" ->
          app ->
              name.equals("%user")
                  || name.equals("*")
                  || name.equals(app.user())
                  || name.equals(QueuePaths.escape(app.user()));
      case "group" -> app -> app.groups().contains(name);
      default -> app -> name.equals("%application") || name.equals(app.appName());
    };
  }

  /** Tries the rules in order, and returns the first queue that one of them finds for the app. */
  static Optional<String> queueFor(
      Submission app, List<MappingRule> mappings, QueueHierarchy hierarchy) {
    String defaultQueue = DEFAULT_QUEUE;
    for (MappingRule mapping : mappings) {
      Action action = mapping.matches.test(app) ? mapping.action : Action.SKIP;
      if (action == Action.PLACE) {
        Optional<String> queue =
            resolve(
                mapping.target.replace("%default", defaultQueue), mapping.create, app, hierarchy);
        if (queue.isPresent()) {
          return queue;
        }
        action = mapping.fallback;
      }
      if (action == Action.SET_DEFAULT) {
        defaultQueue = mapping.target;
      } else if (action != Action.SKIP) {
        return Optional.of(
            (action == Action.REJECT
                    ? Optional.<String>empty()
                    : resolve(defaultQueue, false, app, hierarchy))
                .orElseThrow(
                    () ->
                        Refusal.invalid(
                            "the queue mappings have no queue for this app of "
                                + app.user()
                                + "; the queues are "
                                + hierarchy.describeLeaves())));
      }
    }
    return Optional.empty();
  }

  /** Returns this rule, or refuses it if its target could never be a queue that takes apps. */
  MappingRule validate(QueueHierarchy hierarchy, Setting where) {
    List<String> parts = List.of(target.split("\\.", -1));
    String fixed = parts.stream().takeWhile(part -> !part.startsWith("%")).collect(joining("."));
    if (action != Action.PLACE || parts.get(0).startsWith("%")) {
      return this;
    }
    Predicate<String> exists = hierarchy.declared::containsKey;
    Predicate<String> possible =
        fixed.equals(target)
            ? path -> hierarchy.takesApps(path, true, exists)
            : path ->
                exists.test(path)
                    ? requireNonNull(hierarchy.declared.get(path)).isParent()
                    : hierarchy.templateFor(path, true).isPresent();
    if (hierarchy.expand(fixed, exists).filter(possible).isEmpty()) {
      throw where.refusal(
          "'"
              + target
              + "' is no queue that takes apps, or is ambiguous; the queues are "
              + hierarchy.describeLeaves());
    }
    return this;
  }

  private static Optional<String> resolve(
      String pattern, boolean create, Submission app, QueueHierarchy hierarchy) {
    Predicate<String> exists = path -> app.queue(path).isPresent();
    StringBuilder path = new StringBuilder();
    for (String part : pattern.split("\\.", -1)) {
      String before = path.toString();
      path.append(
              switch (part) {
                case "%user" -> QueuePaths.escape(app.user());
                case "%primary_group" ->
                    app.groups().stream().findFirst().map(QueuePaths::escape).orElse("");
                case "%secondary_group" ->
                    app.groups().stream()
                        .skip(1)
                        .map(QueuePaths::escape)
                        .filter(group -> hierarchy.find(before + group, exists).isPresent())
                        .findFirst()
                        .orElse("");
                case "%application" -> app.appName();
                case "%specified" ->
                    app.requestedQueue().filter(name -> !name.equals("default")).orElse("");
                default -> part;
              })
          .append('.');
    }
    return hierarchy
        .expand(path.substring(0, path.length() - 1), exists)
        .filter(queue -> hierarchy.takesApps(queue, create, exists));
  }
}
