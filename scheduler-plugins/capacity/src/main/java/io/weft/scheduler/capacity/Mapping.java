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
 * Sends some apps to a queue.
 *
 * @param target a queue's name, in which a part may be a variable such as {@code %user}
 * @param otherwise what happens if the target is no queue that takes apps
 */
record Mapping(
    Predicate<Submission> matches, Action action, String target, boolean create, Action otherwise) {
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

  /** The queue of the first mapping that has one for the app. */
  static Optional<String> queueFor(Submission app, List<Mapping> mappings, Layout layout) {
    String fallback = DEFAULT_QUEUE;
    for (Mapping mapping : mappings) {
      Action action = mapping.matches.test(app) ? mapping.action : Action.SKIP;
      if (action == Action.PLACE) {
        Optional<String> queue =
            resolve(mapping.target.replace("%default", fallback), mapping.create, app, layout);
        if (queue.isPresent()) {
          return queue;
        }
        action = mapping.otherwise;
      }
      if (action == Action.SET_DEFAULT) {
        fallback = mapping.target;
      } else if (action != Action.SKIP) {
        return Optional.of(
            (action == Action.REJECT
                    ? Optional.<String>empty()
                    : resolve(fallback, false, app, layout))
                .orElseThrow(
                    () ->
                        Refusal.invalid(
                            "the queue mappings have no queue for this app of "
                                + app.user()
                                + "; the queues are "
                                + layout.leaves())));
      }
    }
    return Optional.empty();
  }

  /** Refuses a target that could never be a queue for apps. */
  Mapping checked(Layout layout, Setting where) {
    List<String> parts = List.of(target.split("\\.", -1));
    String fixed = parts.stream().takeWhile(part -> !part.startsWith("%")).collect(joining("."));
    if (action != Action.PLACE || parts.get(0).startsWith("%")) {
      return this;
    }
    Predicate<String> exists = layout.declared::containsKey;
    Predicate<String> possible =
        fixed.equals(target)
            ? path -> layout.takesApps(path, true, exists)
            : path ->
                exists.test(path)
                    ? requireNonNull(layout.declared.get(path)).isParent()
                    : layout.created(path, true).isPresent();
    if (layout.expand(fixed, exists).filter(possible).isEmpty()) {
      throw where.refusal(
          "'"
              + target
              + "' is no queue that takes apps, or is ambiguous; the queues are "
              + layout.leaves());
    }
    return this;
  }

  private static Optional<String> resolve(
      String pattern, boolean create, Submission app, Layout layout) {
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
                        .filter(group -> layout.find(before + group, exists).isPresent())
                        .findFirst()
                        .orElse("");
                case "%application" -> app.appName();
                case "%specified" ->
                    app.requestedQueue().filter(name -> !name.equals("default")).orElse("");
                default -> part;
              })
          .append('.');
    }
    return layout
        .expand(path.substring(0, path.length() - 1), exists)
        .filter(queue -> layout.takesApps(queue, create, exists));
  }
}
