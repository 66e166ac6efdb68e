package io.weft.api.scheduler;

import static java.util.stream.Collectors.toSet;

import io.weft.api.Refusal;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/** The users and groups who may submit apps to a queue. The name {@code *} stands for everyone. */
public final class AccessControlList {
  private static final String ANYONE = "*";
  public static final AccessControlList EVERYONE = new AccessControlList(Set.of(ANYONE), Set.of());
  public static final AccessControlList NO_ONE = new AccessControlList(Set.of(), Set.of());

  private final Set<String> users;
  private final Set<String> groups;

  private AccessControlList(Set<String> users, Set<String> groups) {
    this.users = users;
    this.groups = groups;
  }

  /**
   * Reads Hadoop's form: the users, a space, and the groups, as in {@code ann,bob staff}. A value
   * that begins with a space therefore names only groups. If the value spans several lines, the
   * white space around it is taken for indentation and ignored.
   */
  public static AccessControlList ofHadoop(Setting list) {
    String text = list.text().lines().count() > 1 ? list.text().strip() : list.text();
    String[] parts = text.split(" ", 2);
    return new AccessControlList(names(parts[0]), names(parts.length > 1 ? parts[1] : ""));
  }

  /** Reads a mapping such as {@code {users: [ann, bob], groups: staff}}. */
  public static AccessControlList ofYaml(Setting acl) {
    acl.only("users", "groups");
    return new AccessControlList(names(acl.at("users")), names(acl.at("groups")));
  }

  /** Returns a list that allows everyone whom this list or the other allows. */
  public AccessControlList union(AccessControlList other) {
    return new AccessControlList(merge(users, other.users), merge(groups, other.groups));
  }

  /**
   * Checks that the user may submit to a queue. It is enough that the list of the queue or of one
   * of its ancestors allows the user. The check also passes if none of those queues has a list, or
   * if an administrator is moving the app.
   *
   * @param aclOfQueue returns the list of the queue with a given path, if that queue has a list
   * @throws Refusal if the user may not submit
   */
  public static void checkSubmission(
      Submission submission,
      String queue,
      Function<String, Optional<AccessControlList>> aclOfQueue) {
    List<AccessControlList> acls =
        QueuePaths.upwards(queue).map(aclOfQueue).flatMap(Optional::stream).toList();
    if (!submission.isMovedByAdministrator()
        && !acls.isEmpty()
        && acls.stream().noneMatch(acl -> acl.allows(submission))) {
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

  private static Set<String> merge(Set<String> some, Set<String> more) {
    return Stream.concat(some.stream(), more.stream()).collect(toSet());
  }
}
