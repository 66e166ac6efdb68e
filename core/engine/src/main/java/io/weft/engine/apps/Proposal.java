package io.weft.engine.apps;

import io.weft.api.AppSpec;
import io.weft.engine.state.App;
import io.weft.protocol.Caller;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A spec that is about to come into force.
 *
 * @param caller who asks
 * @param owner whose app it is or will be, which may be a colleague of the caller
 * @param spec the spec as it will be stored, with the group that the app will have
 * @param earlier the live app that changes, or the ended app that a new one succeeds
 * @param isResubmitted whether the spec comes from the state, as in a rollback or a rerun
 */
public record Proposal(
    Caller caller, String owner, AppSpec spec, @Nullable App earlier, boolean isResubmitted) {
  /** The live app that changes, or null for a new app. */
  public @Nullable App updated() {
    return earlier == null || earlier.hasEnded() ? null : earlier;
  }

  /** Only the owner's own token has their present groups. Otherwise, the last known ones count. */
  List<String> ownersGroups() {
    if (caller.user().equals(owner)) {
      return caller.groups();
    }
    return earlier == null
        ? Stream.ofNullable(spec.group()).toList()
        : earlier.submitted().groups();
  }

  /** Whether the owner has just sent this spec, and so agrees to all that it names. */
  public boolean isOwnersOwn() {
    return !isResubmitted && caller.user().equals(owner);
  }
}
