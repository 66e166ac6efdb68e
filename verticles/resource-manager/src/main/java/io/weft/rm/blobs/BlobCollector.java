package io.weft.rm.blobs;

import static java.util.stream.Collectors.toMap;

import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.weft.api.Refusal;
import io.weft.engine.state.BlobIndex;
import io.weft.engine.state.ClusterState;
import io.weft.journal.membership.QuorumStatus;
import io.weft.protocol.document.IoErrors;
import io.weft.rm.settings.ResourceManagerSettings;
import io.weft.rm.state.ReplicatedState;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Removes the blobs that the committed state does not refer to, and records the sizes of blobs that
 * the state has no size for. The journal's thread only hands over the blob index, which is then
 * read on a worker.
 */
public final class BlobCollector extends VerticleBase {
  private static final Logger LOG = LoggerFactory.getLogger(BlobCollector.class);
  private static final Duration MIN_PAUSE = Duration.ofSeconds(2);

  /** However many blobs there are, listing them takes 2% of the time. */
  private static final int PAUSE_FACTOR = 50;

  /**
   * A standby collects only after it has been in sync for this many takeover timeouts. The leader
   * counts a restarted standby as in sync before the standby has applied its own journal.
   */
  private static final int TIMEOUTS_UNTIL_TRUSTED = 10;

  private static final int SIZES_PER_ENTRY = 5000;

  private final ResourceManagerSettings settings;
  private final ReplicatedState state;
  private final BlobStore store;
  private long outOfSyncAtNanos = System.nanoTime();
  private volatile long lingeringBytes;

  public BlobCollector(ResourceManagerSettings settings, ReplicatedState state, BlobStore store) {
    this.settings = settings;
    this.state = state;
    this.store = store;
  }

  @Override
  public Future<?> start() {
    scheduleSweep(Duration.ZERO);
    return Future.succeededFuture();
  }

  /** The size of the unused blobs that will soon be removed. Any thread may call. */
  public long lingeringBytes() {
    return lingeringBytes;
  }

  /** Removes blobs that the active engine has just released, unless they are still in use. */
  Future<Void> remove(List<String> released) {
    return released.isEmpty()
        ? Future.succeededFuture()
        : index()
            .compose(index -> store.remove(released, index.inUse()))
            .onFailure(BlobCollector::warn)
            .otherwiseEmpty();
  }

  private void scheduleSweep(Duration worked) {
    vertx.setTimer(
        Math.max(MIN_PAUSE.toMillis(), PAUSE_FACTOR * worked.toMillis()),
        due ->
            (knowsWhatIsInUse()
                    ? index().compose(this::collect)
                    : Future.succeededFuture(Duration.ZERO))
                .onFailure(BlobCollector::warn)
                .otherwise(Duration.ZERO)
                .onSuccess(this::scheduleSweep));
  }

  private boolean knowsWhatIsInUse() {
    QuorumStatus now = state.quorum();
    if (!now.isInSync(settings.id())) {
      outOfSyncAtNanos = System.nanoTime();
    }
    return now.isActive(settings.id())
        || System.nanoTime() - outOfSyncAtNanos
            > TIMEOUTS_UNTIL_TRUSTED * settings.takeoverTimeout().toNanos();
  }

  /** Returns how long the folder took to list. */
  private Future<Duration> collect(BlobIndex index) {
    return store
        .sweep(index.inUse())
        .onSuccess(sweep -> lingeringBytes = sweep.lingeringBytes())
        .compose(sweep -> measure(index).map(sweep.listing()));
  }

  /** Records missing sizes. A blob that is not yet copied here is measured in a later round. */
  private Future<?> measure(BlobIndex index) {
    if (!state.quorum().isActive(settings.id())) {
      return Future.succeededFuture();
    }

    return store
        .inUpkeep(
            () ->
                index
                    .unmeasured()
                    .map(sha256 -> Map.entry(sha256, store.path(sha256).toFile()))
                    .filter(blob -> blob.getValue().exists())
                    .limit(SIZES_PER_ENTRY)
                    .collect(toMap(Map.Entry::getKey, blob -> blob.getValue().length())))
        .compose(
            sizes ->
                sizes.isEmpty()
                    ? Future.succeededFuture()
                    : state.decide(
                        (engine, now) -> engine.withStorage(storage -> storage.measured(sizes))));
  }

  private Future<BlobIndex> index() {
    return state.readCommitted(ClusterState::blobs);
  }

  private static void warn(Throwable cause) {
    if (!(cause instanceof Refusal)) {
      LOG.warn("unused files were not removed: {}", IoErrors.describe(cause));
    }
  }
}
