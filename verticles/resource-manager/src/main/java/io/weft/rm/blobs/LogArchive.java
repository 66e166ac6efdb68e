package io.weft.rm.blobs;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.weft.api.AppId;
import io.weft.engine.query.LogLocation;
import io.weft.engine.state.AppLogs;
import io.weft.engine.tenants.LogRetention;
import io.weft.protocol.Digests;
import io.weft.protocol.logs.LogBundle;
import io.weft.protocol.logs.LogChunk;
import io.weft.protocol.logs.LogStream;
import io.weft.rm.state.ReplicatedState;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Records, reads and merges the log bundles that nodes have uploaded. Any verticle may call. */
public final class LogArchive {
  private static final Logger LOG = LoggerFactory.getLogger(LogArchive.class);
  private static final long MERGE_MILLIS = 2000;
  private static final int MERGES_PER_ROUND = 200;

  /** How long the parts stay after a merge, because a reader may just have been sent to one. */
  private static final Duration READER_GRACE = Duration.ofSeconds(10);

  private record Written(String sha256, long bytes) {}

  private final ReplicatedState state;
  private final BlobStore store;
  private final BlobReplicator replicator;
  private final DiskSpace space;

  public LogArchive(
      ReplicatedState state, BlobStore store, BlobReplicator replicator, DiskSpace space) {
    this.state = state;
    this.store = store;
    this.replicator = replicator;
    this.space = space;
  }

  /** Records a bundle in the state. A majority of the members must already have it. */
  Future<Void> collected(AppId app, String node, String sha256) {
    Path file = store.path(sha256);
    return store
        .onDisk(
            () -> {
              List<LogBundle.Log> logs = LogBundle.list(file);
              return new AppLogs.Bundle(
                  sha256,
                  Files.size(file),
                  node,
                  logs.get(0).container(),
                  logs.get(logs.size() - 1).container(),
                  System.currentTimeMillis());
            })
        .compose(
            bundle ->
                state.decide((engine, now) -> engine.withLogs(logs -> logs.collected(app, bundle))))
        .mapEmpty();
  }

  /** Reads a chunk of a log, or nothing if the log has not been collected. */
  public Future<Optional<LogChunk>> read(
      LogLocation where, LogStream stream, long offset, int maxBytes) {
    return where.bundles().isEmpty()
        ? Future.succeededFuture(Optional.empty())
        : obtain(where.bundles())
            .compose(
                files ->
                    store.onDisk(
                        () -> {
                          for (Path file : files) {
                            Optional<LogBundle.Log> log =
                                LogBundle.find(file, where.container().id(), stream);
                            if (log.isPresent()) {
                              return Optional.of(log.get().read(offset, maxBytes));
                            }
                          }
                          return Optional.empty();
                        }));
  }

  /** Runs until the calling verticle is undeployed. On a standby, each round fails at once. */
  public void keepMerging(Vertx vertx) {
    vertx.setTimer(
        MERGE_MILLIS,
        due ->
            state
                .decide((engine, now) -> engine.withLogs(logs -> logs.dueMerges(now)))
                .compose(
                    merges -> {
                      Future<?> all = Future.succeededFuture();
                      for (LogRetention.Merge merge :
                          merges.subList(0, Math.min(merges.size(), MERGES_PER_ROUND))) {
                        all =
                            all.transform(
                                previous ->
                                    merge(merge)
                                        .onFailure(
                                            cause ->
                                                LOG.debug(
                                                    "the logs of {} stay as they are",
                                                    merge.app(),
                                                    cause)));
                      }
                      return all;
                    })
                .onComplete(done -> keepMerging(vertx)));
  }

  private Future<?> merge(LogRetention.Merge merge) {

    Path draft = store.newDraft();
    List<String> parts = merge.bundles().stream().map(AppLogs.Bundle::sha256).toList();
    return space.whileReserved(
        merge.bundles().stream().mapToLong(AppLogs.Bundle::bytes).sum(),
        () ->
            obtain(parts)
                .compose(files -> store.inBulk(() -> write(draft, files)))
                .onFailure(cause -> store.discard(draft))
                .compose(
                    whole ->
                        store.whilePinned(
                            List.of(whole.sha256()), () -> replace(merge, parts, draft, whole))));
  }

  private static Written write(Path draft, List<Path> parts) throws IOException {
    List<LogBundle.Log> logs = new ArrayList<>();
    for (Path part : parts) {
      logs.addAll(LogBundle.list(part));
    }
    LogBundle.write(draft, logs);
    return new Written(Digests.sha256(draft), Files.size(draft));
  }

  private Future<Boolean> replace(
      LogRetention.Merge merge, List<String> parts, Path draft, Written whole) {
    return store
        .commit(draft, whole.sha256())
        .compose(stored -> replicator.replicate(whole.sha256()))
        .compose(replicated -> store.keepFor(READER_GRACE, parts))
        .compose(
            kept ->
                state.decide(
                    (engine, now) ->
                        engine.withLogs(
                            logs -> logs.merged(merge, whole.sha256(), whole.bytes()))));
  }

  private Future<List<Path>> obtain(List<String> bundles) {
    return Future.all(bundles.stream().map(replicator::obtain).toList())
        .map(here -> bundles.stream().map(store::path).toList());
  }
}
