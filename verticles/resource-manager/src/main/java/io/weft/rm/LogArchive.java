package io.weft.rm;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.weft.api.AppId;
import io.weft.engine.LogKeeping;
import io.weft.engine.state.LogShelf;
import io.weft.protocol.Digests;
import io.weft.protocol.LogBundle;
import io.weft.protocol.LogChunk;
import io.weft.protocol.LogStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The logs that nodes have handed in: it records their bundles, reads from them and merges them.
 * Any verticle may call it.
 */
public final class LogArchive {
  private static final Logger LOG = LoggerFactory.getLogger(LogArchive.class);
  private static final long MERGE_MILLIS = 2000;
  private static final int MERGES_PER_ROUND = 200;

  private final ResourceManagerVerticle manager;

  LogArchive(ResourceManagerVerticle manager) {
    this.manager = manager;
  }

  /** The bundle must be on a majority. */
  public Future<Void> collected(AppId app, String node, String sha256) {
    Path file = manager.blobs().path(sha256);
    return manager
        .blobs()
        .onDisk(
            () -> {
              List<LogBundle.Log> logs = LogBundle.list(file);
              return new LogShelf.Bundle(
                  sha256,
                  Files.size(file),
                  node,
                  logs.get(0).container(),
                  logs.get(logs.size() - 1).container(),
                  System.currentTimeMillis());
            })
        .compose(
            bundle ->
                manager.decide((engine, now) -> engine.onLogs(logs -> logs.collected(app, bundle))))
        .mapEmpty();
  }

  /** There is nothing if the log has not been collected. */
  public Future<Optional<LogChunk>> read(
      LogKeeping.Whereabouts where, LogStream stream, long offset, int maxBytes) {
    return where.bundles().isEmpty()
        ? Future.succeededFuture(Optional.empty())
        : obtain(where.bundles())
            .compose(
                files ->
                    manager
                        .blobs()
                        .onDisk(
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
  void keepMerging(Vertx vertx) {
    vertx.setTimer(
        MERGE_MILLIS,
        due ->
            manager
                .decide((engine, now) -> engine.onLogs(logs -> logs.dueMerges(now)))
                .compose(
                    merges -> {
                      Future<?> all = Future.succeededFuture();
                      for (LogKeeping.Merge merge :
                          merges.subList(0, Math.min(merges.size(), MERGES_PER_ROUND))) {
                        all =
                            all.transform(
                                previous ->
                                    merge(vertx, merge)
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

  private Future<?> merge(Vertx vertx, LogKeeping.Merge merge) {
    Path draft = manager.blobs().newDraft();
    return obtain(merge.bundles().stream().map(LogShelf.Bundle::sha256).toList())
        .compose(
            parts ->
                vertx.executeBlocking(
                    () -> {
                      manager
                          .disk()
                          .requireRoom(
                              merge.bundles().stream().mapToLong(LogShelf.Bundle::bytes).sum());
                      List<LogBundle.Log> logs = new ArrayList<>();
                      for (Path part : parts) {
                        logs.addAll(LogBundle.list(part));
                      }
                      LogBundle.write(draft, logs);
                      return Map.entry(Digests.sha256(draft), Files.size(draft));
                    },
                    false))
        .onFailure(cause -> vertx.fileSystem().delete(draft.toString()))
        .compose(
            whole ->
                manager
                    .blobs()
                    .commit(draft, whole.getKey())
                    .compose(stored -> manager.copies().spread(whole.getKey()))
                    .compose(
                        safe ->
                            manager.decide(
                                (engine, now) ->
                                    engine.onLogs(
                                        logs ->
                                            logs.merged(
                                                merge, whole.getKey(), whole.getValue())))));
  }

  private Future<List<Path>> obtain(List<String> bundles) {
    return Future.all(bundles.stream().map(manager.copies()::obtain).toList())
        .map(here -> bundles.stream().map(manager.blobs()::path).toList());
  }
}
