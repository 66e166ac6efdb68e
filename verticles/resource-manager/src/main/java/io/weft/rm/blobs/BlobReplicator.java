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
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Keeps each blob that the state refers to on every ResourceManager and witness. */
public final class BlobReplicator extends VerticleBase {
  /** The path under which a member serves its blobs to the other members. */
  public static final String PATH = "/internal/v1/copies/";

  private static final String BUS_NAME = "weft.uploads";
  private static final long COPY_TIMEOUT_MILLIS = 110_000;
  private static final long CATCHING_UP_MILLIS = 1000;
  private static final long BACKFILL_MILLIS = 5000;

  /** However many blobs there are, looking for those that are missing takes 5% of the time. */
  private static final int PAUSE_FACTOR = 20;

  /**
   * How long a new copy is kept although nothing refers to it. The entry that will refer to the
   * blob is written only once a majority has a copy.
   */
  private static final Duration NEW_COPY_GRACE =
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
  private volatile long lastScanMillis;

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
        frame -> storeCopy(((Frame.ReplicateBlob) frame).sha256()).map(new Frame.Ack()));
  }

  /** Completes once this member has the blob on its disk, copied from another if need be. */
  public Future<Void> obtain(String sha256) {
    return new ContextLoop(context).call(() -> ensureLocal(sha256));
  }

  /** Completes once a majority has the blob. Keep the blob pinned until the state refers to it. */
  public Future<Void> replicate(String sha256) {
    return new ContextLoop(context)
        .call(() -> ensureLocal(sha256).compose(here -> awaitMajority(sha256)));
  }

  /**
   * Copies every blob that this member lacks, now. Returns why each that could not be copied was
   * not: the refusal is {@code UNAVAILABLE} unless all the members in reach lack the blob too.
   */
  public Future<List<Throwable>> obtainAll() {
    return new ContextLoop(context)
        .call(
            () ->
                scan()
                    .compose(
                        missingBlobs -> {
                          Promise<List<Throwable>> done = Promise.promise();
                          copyEach(missingBlobs.iterator(), new ArrayList<>(), done::complete);
                          return done.future();
                        }));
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

  private Future<Void> storeCopy(String sha256) {
    List<String> blob = List.of(sha256);
    return store.whilePinned(
        blob, () -> ensureLocal(sha256).compose(here -> store.keepFor(NEW_COPY_GRACE, blob)));
  }

  private Future<Void> ensureLocal(String sha256) {
    Future<Void> local = fetching.get(sha256);
    if (local == null) {
      local = store.require(sha256).recover(absent -> fetch(sha256, absent));
      fetching.put(sha256, local);
      local.onComplete(done -> fetching.remove(sha256));
    }
    return local;
  }

  /**
   * Tries each member, the active one first. The failure is temporary unless every member answers
   * that it lacks the blob.
   */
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
        Math.max(shortestMillis, PAUSE_FACTOR * lastScanMillis),
        due ->
            scan()
                .onComplete(
                    missingBlobs -> {
                      missing = missingBlobs.size();
                      copyEach(
                          missingBlobs.iterator(),
                          new ArrayList<>(),
                          failures -> scheduleBackfill());
                    },
                    cause -> scheduleBackfill()));
  }

  private Future<List<String>> scan() {
    return Future.fromCompletionStage(journal.inspect(ClusterState::blobs), context)
        .compose(index -> store.inUpkeep(() -> findMissing(index.inUse())));
  }

  /** This blocks. */
  private List<String> findMissing(Set<String> inUse) {
    long begunNanos = System.nanoTime();
    List<String> missingBlobs =
        inUse.stream().filter(sha256 -> Files.notExists(store.path(sha256))).toList();
    lastScanMillis = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - begunNanos);
    return missingBlobs;
  }

  private void copyEach(
      Iterator<String> blobs, List<Throwable> failures, Consumer<List<Throwable>> onDone) {
    if (blobs.hasNext()) {
      ensureLocal(blobs.next())
          .onFailure(failures::add)
          .onComplete(either -> copyEach(blobs, failures, onDone));
    } else {
      onDone.accept(failures);
    }
  }
}
