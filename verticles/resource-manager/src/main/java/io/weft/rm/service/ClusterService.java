package io.weft.rm.service;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.weft.api.Refusal;
import io.weft.engine.query.Reports;
import io.weft.engine.state.Entry;
import io.weft.journal.Journal;
import io.weft.journal.membership.QuorumStatus;
import io.weft.journal.messages.MemberInfo;
import io.weft.protocol.Caller;
import io.weft.protocol.FeatureLevel;
import io.weft.protocol.QueueConfig;
import io.weft.protocol.document.QueueFileWriter;
import io.weft.protocol.document.QueueText;
import io.weft.protocol.report.ClusterReport;
import io.weft.protocol.report.NodeReport;
import io.weft.protocol.report.QueueFileReport;
import io.weft.rm.access.AccessPolicy;
import io.weft.rm.access.AccessPolicy.AdminAction;
import io.weft.rm.blobs.BackupWriter;
import io.weft.rm.blobs.BlobReplicator;
import io.weft.rm.settings.ResourceManagerSettings;
import io.weft.rm.state.ReplicatedState;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reports on the ResourceManagers, and does what administrators ask of the cluster as a whole. */
public final class ClusterService {
  private static final Logger LOG = LoggerFactory.getLogger(ClusterService.class);
  private static final long POLL_MILLIS = 10;
  private static final int TIMEOUTS_PER_FAILOVER = 5;

  private final Vertx vertx;
  private final ResourceManagerSettings settings;
  private final Journal journal;
  private final ReplicatedState state;
  private final BackupWriter backups;
  private final MemberRemovals removals;
  private final String configuredScheduler;

  ClusterService(
      Vertx vertx,
      ResourceManagerSettings settings,
      Journal journal,
      ReplicatedState state,
      BackupWriter backups,
      BlobReplicator replicator,
      String configuredScheduler) {
    this.vertx = vertx;
    this.settings = settings;
    this.journal = journal;
    this.state = state;
    this.backups = backups;
    this.removals = new MemberRemovals(vertx, journal, state, replicator);
    this.configuredScheduler = configuredScheduler;
  }

  /** A member that believes itself active first has a majority confirm that. */
  public Future<ClusterReport> report() {
    return state.read(confirmed -> true).transform(either -> lastKnownReport());
  }

  /** The report as far as this member knows, without asking the others. */
  public Future<ClusterReport> lastKnownReport() {
    return reportOf(state.quorum());
  }

  /**
   * Completes once a standby is active. It does nothing if {@code epoch} is over, and so is safe to
   * repeat.
   */
  public Future<ClusterReport> failOver(Caller caller, @Nullable String successor, long epoch) {
    AccessPolicy.require(caller, AdminAction.FAIL_OVER);
    QuorumStatus before = state.quorum();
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
  public Future<Void> backUp(Caller caller, Function<Path, Future<Void>> send) {
    AccessPolicy.require(caller, AdminAction.BACK_UP);
    return backups.write(send);
  }

  /** Empties a node within a time, or with null, lets it take work again. */
  public Future<NodeReport> drain(Caller caller, String node, @Nullable Duration within) {
    AccessPolicy.require(caller, AdminAction.DRAIN_NODES);
    return state.decide(
        (engine, now) ->
            engine.drain(caller, node, within == null ? null : now + within.toMillis(), now));
  }

  /** Forgets a node that is lost or stopped, and returns the node as it was until then. */
  public Future<NodeReport> forgetNode(Caller caller, String node) {
    AccessPolicy.require(caller, AdminAction.FORGET_NODES);
    return state.decide((engine, now) -> engine.forgetNode(caller, node, now));
  }

  /**
   * Takes a ResourceManager or witness out of the cluster. It is safe to repeat. The active one
   * only hands over, and has the request repeated, so that a member that stays audits and answers
   * it.
   *
   * @param force whether to go on although uploads may be lost
   */
  public Future<ClusterReport> remove(Caller caller, String id, boolean force) {
    AccessPolicy.require(caller, AdminAction.REMOVE_MEMBERS);
    if (!id.equals(settings.id())) {
      return removals.remove(caller, id, force).compose(gone -> report());
    }
    long epoch = state.quorum().epoch();
    return removals
        .plan(id)
        .compose(allowed -> failOver(caller, null, epoch))
        .compose(
            handedOver ->
                Future.failedFuture(
                    Refusal.unavailable(
                        id + " was active, and has handed over; repeat the request to remove it")));
  }

  /** The queue file in force, as text that {@link #applyQueues} takes. */
  public Future<QueueText> queueFile(Caller caller) {
    AccessPolicy.require(caller, AdminAction.READ_QUEUE_FILE);
    return state
        .read(Reports::queueFile)
        .compose(config -> vertx.executeBlocking(() -> QueueFileWriter.write(config), false));
  }

  /** Puts a queue file in force. {@code file} is read only if the caller is allowed. */
  public Future<QueueFileReport> applyQueues(Caller caller, Supplier<Future<QueueConfig>> file) {
    AccessPolicy.require(caller, AdminAction.CHANGE_QUEUES);
    return file.get()
        .compose(
            config ->
                state
                    .decide((engine, now) -> engine.applyQueues(caller, config, now))
                    .onSuccess(
                        report ->
                            LOG.info(
                                "the queue file {} is in force, with the {} scheduler",
                                config.root().source(),
                                report.scheduler())));
  }

  private Future<ClusterReport> awaitSuccessor(long epoch, long leftMillis) {
    QuorumStatus now = state.quorum();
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
        : vertx.timer(POLL_MILLIS).compose(due -> awaitSuccessor(epoch, leftMillis - POLL_MILLIS));
  }

  private Future<ClusterReport> reportOf(QuorumStatus status) {
    return state
        .readCommitted(
            committed ->
                reportOf(
                    status,
                    committed
                        .queues()
                        .map(Entry.QueuesApplied::scheduler)
                        .orElse(configuredScheduler),
                    committed.featureLevel()))
        .otherwise(noJournalYet -> reportOf(status, configuredScheduler, FeatureLevel.FIRST));
  }

  private ClusterReport reportOf(QuorumStatus status, String scheduler, int featureLevel) {
    return new ClusterReport(
        settings.cluster(),
        status.epoch(),
        scheduler,
        status.canTakeOver(),
        status.obstacle(),
        status.members().stream()
            .filter(QuorumStatus.Member::reachable)
            .flatMap(member -> requireNonNull(member.info()).alerts().stream())
            .toList(),
        status.members().stream().map(ClusterService::reportOf).toList(),
        featureLevel);
  }

  private static ClusterReport.Manager reportOf(QuorumStatus.Member member) {
    String role = member.role().name().toLowerCase(Locale.ROOT);
    MemberInfo info = member.info();
    return info == null
        ? new ClusterReport.Manager(
            member.name(), role, null, null, null, member.lag(), null, null, null)
        : new ClusterReport.Manager(
            member.name(),
            role,
            info.url(),
            info.pid(),
            info.config(),
            member.lag(),
            info.missingUploads(),
            info.version().release(),
            info.version().featureLevel());
  }
}
