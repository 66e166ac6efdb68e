package io.weft.yarn.cluster;

import java.util.Set;
import java.util.function.LongPredicate;
import java.util.function.Predicate;
import org.apache.hadoop.yarn.api.records.YarnApplicationState;
import org.jspecify.annotations.Nullable;

/** Selects the apps for a listing. An empty set, or a null name, matches every app. */
public record AppFilter(
    Set<YarnApplicationState> states,
    Set<String> types,
    Set<String> tags,
    Set<String> users,
    Set<String> queues,
    @Nullable String name,
    LongPredicate started,
    LongPredicate finished)
    implements Predicate<YarnApp> {
  @Override
  public boolean test(YarnApp app) {
    String queue = app.report().queue();
    return (states.isEmpty() || states.contains(app.state()))
        && allows(types, app.type()::equalsIgnoreCase)
        && allows(tags, tag -> app.tags().stream().anyMatch(tag::equalsIgnoreCase))
        && allows(users, app.report().user()::equals)
        && allows(queues, wanted -> ("." + queue + ".").contains("." + wanted + "."))
        && (name == null || name.equals(app.report().name()))
        && started.test(app.report().submittedAtMillis())
        && finished.test(app.finishedAtMillis());
  }

  private static boolean allows(Set<String> wanted, Predicate<String> matches) {
    return wanted.isEmpty() || wanted.stream().anyMatch(matches);
  }
}
