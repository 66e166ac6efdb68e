package io.weft.rm;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.weft.api.Refusal;
import io.weft.engine.query.Reports;
import io.weft.engine.state.ClusterState;
import io.weft.journal.Journal;
import io.weft.journal.UnsafeRecovery;
import io.weft.journal.membership.QuorumStatus;
import io.weft.journal.messages.MemberInfo;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.report.ClusterReport;
import io.weft.rm.blobs.Backup;
import io.weft.rm.blobs.BlobStore;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The ResourceManagers as one of them sees them, and what an administrator may ask of them. Any
 * verticle may call it.
 */
public final class Group {
  private static final long LOOK_MILLIS = 10;
  private static final int TIMEOUTS_PER_FAILOVER = 5;

  private final Vertx vertx;
  private final ManagerSettings settings;
  private final Journal journal;
  private final ResourceManagerVerticle manager;

  Group(Vertx vertx, ManagerSettings settings, Journal journal, ResourceManagerVerticle manager) {
    this.vertx = vertx;
    this.settings = settings;
    this.journal = journal;
    this.manager = manager;
  }

  /** One that believes itself active first confirms it, or learns better. */
  public Future<ClusterReport> report() {
    return manager.read(confirmed -> true).transform(either -> known());
  }

  /** Without asking the others. */
  public Future<ClusterReport> known() {
    return reportOf(manager.status());
  }

  /**
   * Completes once a standby is active. It does nothing if {@code epoch} is over, and so is safe to
   * repeat.
   */
  public Future<ClusterReport> failOver(@Nullable String successor, long epoch) {
    QuorumStatus before = manager.status();
    if (before.epoch() > epoch || settings.id().equals(successor)) {
      return report().map(report -> requireTakenOver(report, successor, null));
    }
    return Future.fromCompletionStage(journal.handOver(successor), vertx.getOrCreateContext())
        .recover(cause -> Future.failedFuture(requireNonNullElse(cause.getCause(), cause)))
        .compose(
            ended ->
                awaitSuccessor(
                    before.epoch(), TIMEOUTS_PER_FAILOVER * settings.takeoverTimeout().toMillis()))
        .map(report -> requireTakenOver(report, successor, settings.id()));
  }

  private static ClusterReport requireTakenOver(
      ClusterReport report, @Nullable String successor, @Nullable String predecessor) {
    String active = report.active().map(ClusterReport.Manager::id).orElse("none");
    if (active.equals(predecessor) || (successor != null && !successor.equals(active))) {
      throw Refusal.failed(
          "%s did not answer in time, and %s is active at epoch %d; see 'weft cluster'"
              .formatted(requireNonNullElse(successor, "the standby"), active, report.epoch()));
    }
    return report;
  }

  /** Writes a backup to a file, which is removed once {@code send} is done with it. */
  public Future<?> backUp(Function<Path, Future<Void>> send) {
    long epoch = manager.status().epoch();
    BlobStore store = manager.blobs();
    Path draft = store.newDraft();
    return store.whileAllArePinned(
        () ->
            manager
                .read(Reports::snapshot)
                .compose(images -> write(new UnsafeRecovery.Contents(epoch, images), draft, send)));
  }

  private Future<Void> write(
      UnsafeRecovery.Contents state, Path draft, Function<Path, Future<Void>> send) {
    BlobStore store = manager.blobs();
    return store
        .inBulk(() -> ClusterState.restore(state.images()).blobs().inUse())
        .compose(this::present)
        .compose(
            blobs ->
                store
                    .inBulk(() -> blobs.stream().mapToLong(blob -> blob.toFile().length()).sum())
                    .compose(
                        bytes ->
                            manager
                                .space()
                                .whileReserved(
                                    bytes,
                                    () ->
                                        store
                                            .inBulk(
                                                () -> {
                                                  Backup.write(draft, state, blobs);
                                                  return draft;
                                                })
                                            .compose(send)
                                            .eventually(() -> store.discard(draft)))));
  }

  /** One that no member has any more must not stand in the way of every backup. */
  private Future<List<Path>> present(Set<String> blobs) {
    return Future.all(
            blobs.stream()
                .map(
                    sha256 ->
                        manager
                            .copies()
                            .obtain(sha256)
                            .map(manager.blobs().path(sha256))
                            .recover(
                                cause ->
                                    IoErrors.asRefusal(cause).kind() == Refusal.Kind.NOT_FOUND
                                        ? Future.succeededFuture()
                                        : Future.failedFuture(cause)))
                .toList())
        .map(all -> all.<Path>list().stream().filter(Objects::nonNull).toList());
  }

  private Future<ClusterReport> awaitSuccessor(long epoch, long leftMillis) {
    QuorumStatus now = manager.status();
    boolean stepsBack =
        now.members().stream()
            .anyMatch(
                member ->
                    member.name().equals(settings.id())
                        && member.role() == QuorumStatus.Role.STANDBY);
    if (now.epoch() > epoch
        && now.active().isPresent()
        && (stepsBack || now.isActive(settings.id()))) {
      return reportOf(now);
    }
    return leftMillis <= 0
        ? Future.failedFuture(Refusal.failed("no standby has taken over; see 'weft cluster'"))
        : vertx.timer(LOOK_MILLIS).compose(due -> awaitSuccessor(epoch, leftMillis - LOOK_MILLIS));
  }

  private Future<ClusterReport> reportOf(QuorumStatus status) {
    return manager
        .scheduler()
        .map(
            scheduler ->
                new ClusterReport(
                    settings.cluster(),
                    status.epoch(),
                    scheduler,
                    status.canTakeOver(),
                    status.obstacle(),
                    status.members().stream()
                        .filter(QuorumStatus.Member::reachable)
                        .flatMap(member -> requireNonNull(member.info()).alerts().stream())
                        .toList(),
                    status.members().stream().map(Group::reportOf).toList()));
  }

  private static ClusterReport.Manager reportOf(QuorumStatus.Member member) {
    String role = member.role().name().toLowerCase(Locale.ROOT);
    MemberInfo info = member.info();
    return info == null
        ? new ClusterReport.Manager(member.name(), role, null, null, null, member.lag(), null)
        : new ClusterReport.Manager(
            member.name(),
            role,
            info.url(),
            info.pid(),
            info.config(),
            member.lag(),
            info.missingUploads());
  }
}
