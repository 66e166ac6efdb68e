package io.weft.rm.blobs;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.VerticleBase;
import io.weft.api.Refusal;
import io.weft.cluster.bus.ContextLoop;
import io.weft.cluster.bus.ControlBus;
import io.weft.cluster.bus.Downloader;
import io.weft.engine.state.ClusterState;
import io.weft.journal.Journal;
import io.weft.journal.membership.QuorumStatus;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.session.Frame;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Keeps each blob that the state refers to on every ResourceManager and witness. */
public final class BlobReplicator extends VerticleBase {
  /** Beneath it, a member serves its copies to the others. */
  public static final String PATH = "/internal/v1/copies/";

  private static final String BUS_NAME = "weft.uploads";
  private static final long COPY_TIMEOUT_MILLIS = 110_000;
  private static final long CATCHING_UP_MILLIS = 1000;
  private static final long BACKFILL_MILLIS = 5000;

  /** However many blobs there are, looking for those that are missing takes 5% of the time. */
  private static final int REST_FACTOR = 20;

  /** A copy comes before the entry that refers to it, which waits for a majority of the copies. */
  private static final Duration UNTIL_REFERRED_TO =
      Duration.ofMillis(COPY_TIMEOUT_MILLIS).plusSeconds(10);

  private final Map<String, Future<Void>> fetching = new HashMap<>();
  private final String self;
  private final BlobStore store;
  private final DiskWatch disk;
  private final ControlBus bus;
  private final Journal journal;
  private final Supplier<QuorumStatus> status;
  private Downloader downloader;
  private volatile int missing;
  private volatile long lastLookMillis;

  public BlobReplicator(
      String self,
      BlobStore store,
      DiskWatch disk,
      ControlBus bus,
      Journal journal,
      Supplier<QuorumStatus> status) {
    this.self = self;
    this.store = store;
    this.disk = disk;
    this.bus = bus;
    this.journal = journal;
    this.status = status;
  }

  @Override
  public Future<?> start() {
    downloader = new Downloader(vertx, bus.tls());
    scheduleBackfill();
    return bus.serve(
        bus.addressOf(BUS_NAME),
        frame -> keep(((Frame.ReplicateBlob) frame).sha256()).map(new Frame.Ack()));
  }

  /** Completes once this member has the upload on its disk, from another's if need be. */
  public Future<Void> obtain(String sha256) {
    return new ContextLoop(context).call(() -> have(sha256));
  }

  /** Completes once a majority has it. Keep it pinned until the state refers to it. */
  public Future<Void> spread(String sha256) {
    return new ContextLoop(context).call(() -> have(sha256).compose(here -> awaitMajority(sha256)));
  }

  public int missing() {
    return missing;
  }

  private Future<Void> awaitMajority(String sha256) {
    QuorumStatus now = status.get();
    List<Future<Frame>> copies =
        others(now)
            .filter(member -> member.role() != QuorumStatus.Role.DOWN)
            .map(
                member ->
                    bus.request(
                        BUS_NAME + "@" + requireNonNull(member.info()).endpoint(),
                        new Frame.ReplicateBlob(sha256),
                        COPY_TIMEOUT_MILLIS))
            .toList();
    int needed = now.voterCount() / 2;
    Promise<Void> majority = Promise.promise();
    Runnable count =
        () -> {
          if (copies.stream().filter(Future::succeeded).count() >= needed) {
            majority.tryComplete();
          } else if (copies.stream().filter(copy -> !copy.failed()).count() < needed) {
            majority.tryFail(
                Refusal.unavailable(
                    "the upload cannot be copied to a majority of the ResourceManagers"
                        + copies.stream()
                            .filter(Future::failed)
                            .findFirst()
                            .map(copy -> ": " + IoErrors.describe(copy.cause()))
                            .orElse("")));
          }
        };
    copies.forEach(copy -> copy.onComplete(done -> count.run()));
    count.run();
    return majority.future();
  }

  private Future<Void> keep(String sha256) {
    List<String> blob = List.of(sha256);
    return store.whilePinned(
        blob, () -> have(sha256).compose(here -> store.keepFor(UNTIL_REFERRED_TO, blob)));
  }

  private Future<Void> have(String sha256) {
    Future<Void> had = fetching.get(sha256);
    if (had == null) {
      had = store.require(sha256).recover(absent -> fetch(sha256, absent));
      fetching.put(sha256, had);
      had.onComplete(done -> fetching.remove(sha256));
    }
    return had;
  }

  /** Asks the active one first. Unless all say no, the failure is only for now. */
  private Future<Void> fetch(String sha256, Throwable absent) {
    disk.requireRoom(0);
    Future<Void> fetched = Future.failedFuture(absent);
    String proof = "Peer " + bus.key().signText(ClusterKey.Purpose.UPLOAD_COPY, sha256);
    for (QuorumStatus.Member member :
        others(status.get()).sorted(Comparator.comparing(QuorumStatus.Member::role)).toList()) {
      Path draft = store.newDraft();
      fetched =
          fetched.recover(
              earlier ->
                  downloader
                      .download(requireNonNull(member.info()).url() + PATH + sha256, proof, draft)
                      .onFailure(cause -> store.discard(draft))
                      .compose(saved -> store.commit(draft, sha256))
                      .recover(
                          cause ->
                              Future.failedFuture(
                                  cause instanceof Refusal
                                      ? earlier
                                      : Refusal.unavailable(
                                          "cannot copy an upload from "
                                              + member.name()
                                              + ": "
                                              + IoErrors.describe(cause)))));
    }
    return fetched;
  }

  private Stream<QuorumStatus.Member> others(QuorumStatus now) {
    return now.members().stream()
        .filter(member -> member.reachable() && !member.name().equals(self));
  }

  private void scheduleBackfill() {
    long shortestMillis =
        missing == 0 && status.get().isInSync(self) ? BACKFILL_MILLIS : CATCHING_UP_MILLIS;
    vertx.setTimer(
        Math.max(shortestMillis, REST_FACTOR * lastLookMillis),
        due ->
            Future.fromCompletionStage(journal.inspect(ClusterState::blobs), context)
                .compose(index -> store.inUpkeep(() -> lacking(index.inUse())))
                .onComplete(
                    lacking -> {
                      missing = lacking.size();
                      backfill(lacking.iterator());
                    },
                    cause -> scheduleBackfill()));
  }

  /** This blocks. */
  private List<String> lacking(Set<String> inUse) {
    long begunNanos = System.nanoTime();
    List<String> lacking =
        inUse.stream().filter(sha256 -> Files.notExists(store.path(sha256))).toList();
    lastLookMillis = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - begunNanos);
    return lacking;
  }

  private void backfill(Iterator<String> lacking) {
    if (lacking.hasNext()) {
      have(lacking.next()).onComplete(either -> backfill(lacking));
    } else {
      scheduleBackfill();
    }
  }
}
