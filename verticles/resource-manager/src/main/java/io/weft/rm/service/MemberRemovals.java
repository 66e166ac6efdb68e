package io.weft.rm.service;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.weft.api.Refusal;
import io.weft.journal.Journal;
import io.weft.journal.membership.QuorumStatus;
import io.weft.journal.membership.Removal;
import io.weft.protocol.Caller;
import io.weft.rm.blobs.BlobReplicator;
import io.weft.rm.state.ReplicatedState;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;

/**
 * Removes other members from the cluster, while this member is the active one. The journal checks
 * that a majority stays, and this class that the uploads do.
 */
final class MemberRemovals {
  private static final long POLL_MILLIS = 20;

  /**
   * A member looks for the uploads that it lacks every five seconds, and reports the count after.
   */
  private static final long COPIES_TIMEOUT_MILLIS = 6000;

  private static final long LEAVE_TIMEOUT_MILLIS = 3000;

  /** Two removals that are each safe may not be safe together. */
  private final AtomicBoolean underWay = new AtomicBoolean();

  private final Vertx vertx;
  private final Journal journal;
  private final ReplicatedState state;
  private final BlobReplicator replicator;

  MemberRemovals(Vertx vertx, Journal journal, ReplicatedState state, BlobReplicator replicator) {
    this.vertx = vertx;
    this.journal = journal;
    this.state = state;
    this.replicator = replicator;
  }

  Future<Removal> plan(String name) {
    return Future.fromCompletionStage(journal.planRemoval(name), vertx.getOrCreateContext())
        .recover(cause -> Future.failedFuture(requireNonNullElse(cause.getCause(), cause)));
  }

  /** Completes once the member has left the group. */
  Future<Void> remove(Caller caller, String name, boolean force) {
    if (!underWay.compareAndSet(false, true)) {
      throw Refusal.unavailable("another ResourceManager is being removed; try again");
    }
    return plan(name)
        .compose(
            first ->
                force || first.ids().isEmpty()
                    ? Future.succeededFuture()
                    : secureUploads(name, first))
        // Copying takes time, in which a member may have gone down.
        .compose(secured -> plan(name))
        .compose(removal -> record(caller, name, removal))
        .onComplete(either -> underWay.set(false))
        .compose(recorded -> await(() -> whyNotGone(name), LEAVE_TIMEOUT_MILLIS));
  }

  private Future<Boolean> record(Caller caller, String name, Removal removal) {
    return removal.ids().isEmpty()
        ? Future.succeededFuture(true)
        : state.decide(
            (engine, now) ->
                engine.withManagers(
                    managers ->
                        managers.removeMember(
                            caller, name, removal.ids(), removal.featureLevel(), now)));
  }

  /**
   * Gets every upload onto this member's disk, and waits until a majority of the rest lacks none.
   */
  private Future<Void> secureUploads(String name, Removal removal) {
    return replicator
        .obtainAll()
        .compose(
            failures -> {
              boolean lostAnyway =
                  state.quorum().isReachable(name)
                      && failures.stream().noneMatch(MemberRemovals::isTemporary);
              if (!failures.isEmpty() && !lostAnyway) {
                throw new Refusal(
                    Refusal.Kind.CONFLICT,
                    "%s may have the last copies of %d upload(s); start it and let the others copy them, or give them up with --force"
                        .formatted(name, failures.size()));
              }
              return await(() -> whyTooFewCopies(removal, failures.size()), COPIES_TIMEOUT_MILLIS);
            });
  }

  private static boolean isTemporary(Throwable failure) {
    return !(failure instanceof Refusal refusal) || refusal.kind() == Refusal.Kind.UNAVAILABLE;
  }

  /** {@code lost} is how many uploads no member has. */
  private Optional<Refusal> whyTooFewCopies(Removal removal, int lost) {
    List<String> lacking =
        state.quorum().members().stream()
            .filter(
                member ->
                    removal.remaining().contains(member.name())
                        && member.role() != QuorumStatus.Role.ACTIVE)
            .filter(
                member ->
                    !member.reachable() || requireNonNull(member.info()).missingUploads() > lost)
            .map(QuorumStatus.Member::name)
            .toList();
    return 2 * lacking.size() < removal.remaining().size()
        ? Optional.empty()
        : Optional.of(
            new Refusal(
                Refusal.Kind.CONFLICT,
                "some uploads would not be on a majority of the disks; wait until 'weft cluster' shows no missing uploads for "
                    + String.join(", ", lacking)));
  }

  private Optional<Refusal> whyNotGone(String name) {
    return state.quorum().members().stream()
        .filter(member -> member.name().equals(name))
        .findAny()
        .map(
            listed ->
                Refusal.unavailable(
                    "the removal of "
                        + name
                        + " is recorded, and ends once a majority of the others is in touch; see 'weft cluster'"));
  }

  private Future<Void> await(Supplier<Optional<Refusal>> obstacle, long leftMillis) {
    Optional<Refusal> found = obstacle.get();
    if (found.isEmpty()) {
      return Future.succeededFuture();
    }
    return leftMillis <= 0
        ? Future.failedFuture(found.get())
        : vertx.timer(POLL_MILLIS).compose(due -> await(obstacle, leftMillis - POLL_MILLIS));
  }
}
