package io.weft.rm.access;

import io.weft.api.Refusal;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.StoredSchedule;
import io.weft.protocol.Caller;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds the schedule that a user means by its name. */
public final class ScheduleFinder {
  private ScheduleFinder() {}

  /**
   * The caller's own schedule comes first, and then one of their groups. A schedule that the caller
   * may not manage is not found.
   *
   * @param owner whose schedule is meant, or null
   */
  public static StoredSchedule find(
      ClusterState state, Caller caller, String name, @Nullable String owner) {
    List<StoredSchedule> named =
        state.tenants().schedules().all().stream()
            .filter(
                each -> each.name().equals(name) && (owner == null || each.user().equals(owner)))
            .filter(each -> AccessPolicy.mayManage(caller, each))
            .toList();
    List<StoredSchedule> meant =
        Namesakes.closest(
            named,
            each -> each.user().equals(caller.user()),
            each -> caller.isMemberOf(each.spec().group()));
    if (meant.isEmpty()) {
      throw Refusal.notFound(
          "you have no schedule '" + name + "'; 'weft schedules' lists yours and your groups'");
    }
    if (meant.size() > 1) {
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          "%d users have a schedule '%s'; name one with --user, such as %s"
              .formatted(meant.size(), name, meant.get(0).user()));
    }
    return meant.get(0);
  }
}
