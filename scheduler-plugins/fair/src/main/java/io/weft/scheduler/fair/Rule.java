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
 * One step in finding an app's queue.
 *
 * @param create whether the queue may be one that the file does not declare
 * @param queue for {@link Kind#DEFAULT}
 * @param outer finds the parent to nest the queue in
 */
record Rule(Kind kind, boolean create, String queue, @Nullable Rule outer) {
  static final String DEFAULT_QUEUE = "root.default";

  enum Kind {
    SPECIFIED,
    USER,
    PRIMARY_GROUP,
    SECONDARY_GROUP_EXISTING_QUEUE,
    DEFAULT,
    REJECT,
    /**
     * Refuses an app that names a queue. Otherwise a typing error would send it elsewhere in
     * silence.
     */
    NONE_SPECIFIED
  }

  static Rule of(Kind kind, boolean create) {
    return new Rule(kind, create, DEFAULT_QUEUE, null);
  }

  /** {@code name} is its kind, and {@code rule} holds {@code create} and {@code queue}. */
  static Rule read(Setting name, Setting rule, @Nullable Rule outer) {
    String spelled =
        name.oneOf(
            "specified",
            "user",
            "primaryGroup",
            "secondaryGroupExistingQueue",
            "nestedUserQueue",
            "default",
            "reject");
    boolean nested = spelled.equals("nestedUserQueue");
    Kind kind =
        nested
            ? Kind.USER
            : Kind.valueOf(spelled.replaceAll("[A-Z]", "_$0").toUpperCase(Locale.ROOT));
    if (nested && outer == null) {
      throw rule.refusal(
          "nestedUserQueue needs another rule inside it, which finds the parent queue");
    }
    if (outer != null && (kind == Kind.SPECIFIED || kind == Kind.DEFAULT || kind == Kind.REJECT)) {
      throw rule.refusal("'" + spelled + "' takes no rule inside it; is this one not closed?");
    }
    if (outer != null && (outer.kind == Kind.REJECT || outer.outer != null)) {
      throw rule.refusal("the rule inside this one cannot be reject or nestedUserQueue");
    }
    Optional<Setting> queue = rule.find("queue").filter(each -> !each.text().isBlank());
    if (queue.isPresent() && !QueuePaths.isWellFormed(queue.get().value())) {
      throw queue.get().refusal("'" + queue.get().value() + "' is not the name of a queue");
    }
    return new Rule(
        kind,
        rule.find("create").filter(each -> !each.text().isBlank()).map(Setting::flag).orElse(true),
        queue.map(each -> QueuePaths.fromRoot(each.value())).orElse(DEFAULT_QUEUE),
        outer);
  }

  /** Whether no app gets past it. */
  boolean isFinal() {
    boolean always =
        switch (kind) {
          case REJECT -> true;
          case USER, PRIMARY_GROUP, DEFAULT -> create;
          case SPECIFIED, NONE_SPECIFIED, SECONDARY_GROUP_EXISTING_QUEUE -> false;
        };
    return always && (outer == null || outer.isFinal());
  }

  Optional<String> apply(Submission app, Allocations file) {
    Optional<String> parent =
        outer == null
            ? Optional.of(QueueInfo.ROOT)
            : outer.apply(app, file).filter(path -> !file.isLeaf(path, app));
    // The name 'default' counts as none, since Hadoop's clients send it when the user gives none.
    Optional<String> named = app.requestedQueue().filter(name -> !name.equals("default"));
    Stream<String> candidates =
        switch (kind) {
          case SPECIFIED -> named.map(Rule::wellFormed).stream();
          case USER -> under(parent, Stream.of(app.user()));
          case PRIMARY_GROUP -> under(parent, app.groups().stream().limit(1));
          // Hadoop tries the primary group here too.
          case SECONDARY_GROUP_EXISTING_QUEUE ->
              under(parent, app.groups().stream()).filter(file.declared()::containsKey);
          case DEFAULT -> Stream.of(queue);
          case NONE_SPECIFIED ->
              named.stream()
                  .map(
                      name -> {
                        throw noQueue(app, file);
                      });
          case REJECT -> throw noQueue(app, file);
        };
    return candidates.filter(path -> create || file.declared().containsKey(path)).findFirst();
  }

  static Refusal noQueue(Submission app, Allocations file) {
    String leaves =
        QueuePaths.list(file.declared().keySet().stream().filter(path -> !file.pool(path).parent));
    return Refusal.invalid(
        "no placement rule takes an app of "
            + app.user()
            + app.requestedQueue()
                .map(name -> " for the queue '" + name + "'")
                .orElse(" that names no queue")
            + (leaves.isEmpty() ? "" : "; the queues are " + leaves));
  }

  private static Stream<String> under(Optional<String> parent, Stream<String> names) {
    return names.flatMap(name -> parent.map(path -> path + "." + QueuePaths.escape(name)).stream());
  }

  private static String wellFormed(String name) {
    if (!QueuePaths.isWellFormed(name)) {
      throw Refusal.invalid(
          "'"
              + name
              + "' is not the name of a queue: no part of one is empty or has spaces around it");
    }
    return QueuePaths.fromRoot(name);
  }
}
