package io.weft.rm;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.VerticleBase;
import io.weft.api.Refusal;
import io.weft.cluster.ContextLoop;
import io.weft.cluster.ControlBus;
import io.weft.cluster.Downloader;
import io.weft.engine.state.ClusterState;
import io.weft.journal.Journal;
import io.weft.journal.Standing;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.session.Frame;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps each upload that an app refers to on every ResourceManager and witness, and removes the
 * others.
 */
public final class BlobCopies extends VerticleBase {
  /** Beneath it, a member serves its copies to the others. */
  public static final String PATH = "/internal/v1/copies/";

  private static final Logger LOG = LoggerFactory.getLogger(BlobCopies.class);
  private static final String BUS_NAME = "weft.uploads";
  private static final long COPY_TIMEOUT_MILLIS = 110_000;
  private static final long CATCHING_UP_MILLIS = 1000;
  private static final long BACKFILL_MILLIS = 5000;
  private static final int BACKFILLS_PER_COLLECTION = 6;

  private final Map<String, Future<Void>> fetching = new HashMap<>();
  private final String self;
  private final BlobStore store;
  private final ControlBus bus;
  private final Journal journal;
  private final Supplier<Standing> standing;
  private Downloader downloader;
  private volatile int missing;
  private long backfills;

  BlobCopies(
      String self, BlobStore store, ControlBus bus, Journal journal, Supplier<Standing> standing) {
    this.self = self;
    this.store = store;
    this.bus = bus;
    this.journal = journal;
    this.standing = standing;
  }

  @Override
  public Future<?> start() {
    downloader = new Downloader(vertx, bus.tls());
    scheduleBackfill();
    return bus.serve(
        bus.addressOf(BUS_NAME), frame -> have(((Frame.Keep) frame).sha256()).map(new Frame.Ack()));
  }

  /** Completes once this member has the upload on its disk, from another's if need be. */
  public Future<Void> obtain(String sha256) {
    return new ContextLoop(context).call(() -> have(sha256));
  }

  /** Completes once a majority has it. */
  public Future<Void> spread(String sha256) {
    return new ContextLoop(context).call(() -> have(sha256).compose(here -> awaitMajority(sha256)));
  }

  int missing() {
    return missing;
  }

  private Future<Void> awaitMajority(String sha256) {
    Standing now = standing.get();
    List<Future<Frame>> copies =
        others(now)
            .filter(member -> member.role() != Standing.Role.DOWN)
            .map(
                member ->
                    bus.request(
                        BUS_NAME + "@" + requireNonNull(member.card()).endpoint(),
                        new Frame.Keep(sha256),
                        COPY_TIMEOUT_MILLIS))
            .toList();
    int needed = now.votes() / 2;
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

  private Future<Void> have(String sha256) {
    Future<Void> had = fetching.get(sha256);
    if (had == null) {
      had = store.retain(sha256).recover(absent -> fetch(sha256, absent));
      fetching.put(sha256, had);
      had.onComplete(done -> fetching.remove(sha256));
    }
    return had;
  }

  /** Asks the active one first. Unless all say no, the failure is only for now. */
  private Future<Void> fetch(String sha256, Throwable absent) {
    Future<Void> fetched = Future.failedFuture(absent);
    String proof = "Peer " + bus.key().signText(ClusterKey.Purpose.UPLOAD_COPY, sha256);
    for (Standing.Member member :
        others(standing.get()).sorted(Comparator.comparing(Standing.Member::role)).toList()) {
      Path draft = store.newDraft();
      fetched =
          fetched.recover(
              earlier ->
                  downloader
                      .download(requireNonNull(member.card()).url() + PATH + sha256, proof, draft)
                      .onFailure(cause -> vertx.fileSystem().delete(draft.toString()))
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

  private Stream<Standing.Member> others(Standing now) {
    return now.members().stream().filter(member -> member.heard() && !member.name().equals(self));
  }

  private void scheduleBackfill() {
    vertx.setTimer(
        missing == 0 && standing.get().isInStep(self) ? BACKFILL_MILLIS : CATCHING_UP_MILLIS,
        due ->
            Future.fromCompletionStage(journal.inspect(ClusterState::blobsInUse), context)
                .compose(inUse -> backfill(inUse).compose(done -> collect(inUse)))
                .onComplete(done -> scheduleBackfill()));
  }

  private Future<Void> backfill(Set<String> inUse) {
    return store
        .lacking(inUse)
        .compose(
            lacking -> {
              missing = lacking.size();
              Future<Void> all = Future.succeededFuture();
              for (String sha256 : lacking) {
                all = all.compose(previous -> have(sha256).otherwiseEmpty());
              }
              return all;
            });
  }

  /** Only a member that is in step knows what is in use. */
  private Future<Void> collect(Set<String> inUse) {
    return standing.get().isInStep(self) && ++backfills % BACKFILLS_PER_COLLECTION == 0
        ? store
            .collect(inUse)
            .onFailure(
                cause -> LOG.warn("unused uploads were not removed: {}", IoErrors.describe(cause)))
        : Future.succeededFuture();
  }
}
