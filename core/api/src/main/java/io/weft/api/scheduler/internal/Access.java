package io.weft.api.scheduler.internal;

import static java.util.stream.Collectors.toSet;

import io.weft.api.Refusal;
import io.weft.api.scheduler.Setting;
import io.weft.api.scheduler.Submission;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/** Who may submit to a queue. */
public record Access(Set<String> users, Set<String> groups) {
  private static final String ANYONE = "*";
  public static final Access EVERYONE = new Access(Set.of(ANYONE), Set.of());
  public static final Access NO_ONE = new Access(Set.of(), Set.of());

  /**
   * Hadoop's form is {@code users groups}, so a leading space matters. That of an indented line
   * does not.
   */
  public static Access ofHadoop(Setting list) {
    String text = list.text().lines().count() > 1 ? list.text().strip() : list.text();
    String[] parts = text.split(" ", 2);
    return new Access(names(parts[0]), names(parts.length > 1 ? parts[1] : ""));
  }

  public static Access ofYaml(Setting access) {
    access.only("users", "groups");
    return new Access(names(access.at("users")), names(access.at("groups")));
  }

  public Access or(Access other) {
    return new Access(union(users, other.users), union(groups, other.groups));
  }

  /**
   * Refuses a submission that no list from its queue up to the root lets in. With no list at all,
   * anyone may.
   */
  public static void check(
      Submission submission, String queue, Function<String, Optional<Access>> listOf) {
    List<Access> lists = QueuePaths.upwards(queue).map(listOf).flatMap(Optional::stream).toList();
    if (!submission.isMovedByAdministrator()
        && !lists.isEmpty()
        && lists.stream().noneMatch(list -> list.allows(submission))) {
      throw new Refusal(
          Refusal.Kind.FORBIDDEN,
          submission.user()
              + " may not submit to the queue "
              + queue
              + "; use another, or ask an administrator for access");
    }
  }

  private boolean allows(Submission submission) {
    return users.contains(ANYONE)
        || groups.contains(ANYONE)
        || users.contains(submission.user())
        || submission.groups().stream().anyMatch(groups::contains);
  }

  private static Set<String> names(String commaSeparated) {
    return Stream.of(commaSeparated.split(",")).map(String::strip).collect(toSet());
  }

  private static Set<String> names(Setting list) {
    return list.items().stream().flatMap(item -> names(item.value()).stream()).collect(toSet());
  }

  private static Set<String> union(Set<String> some, Set<String> more) {
    return Stream.concat(some.stream(), more.stream()).collect(toSet());
  }
}
