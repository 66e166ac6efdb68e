package io.weft.rm.blobs;

import io.vertx.core.Future;
import io.weft.api.Refusal;
import io.weft.engine.state.ClusterState;
import io.weft.journal.UnsafeRecovery;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.document.IoErrors;
import io.weft.rm.state.ReplicatedState;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;

/** Writes a backup of the running cluster: its state, and each blob that the state refers to. */
public final class BackupWriter {
  private final ReplicatedState state;
  private final Blobs blobs;
  private final BlobStore store;
  private final ClusterKey key;

  public BackupWriter(ReplicatedState state, Blobs blobs, ClusterKey key) {
    this.key = key;
    this.state = state;
    this.blobs = blobs;
    this.store = blobs.store();
  }

  /** Writes the backup to a file, which is removed once {@code send} is done with it. */
  public Future<Void> write(Function<Path, Future<Void>> send) {
    long epoch = state.quorum().epoch();
    return store.whileAllArePinned(
        () ->
            state
                .read(reports -> new UnsafeRecovery.Contents(epoch, reports.state().snapshot()))
                .compose(
                    contents ->
                        filesOf(contents)
                            .compose(files -> reserveAndWrite(contents, files, send))));
  }

  private Future<Void> reserveAndWrite(
      UnsafeRecovery.Contents contents, List<Path> files, Function<Path, Future<Void>> send) {
    Path draft = store.newDraft();
    Supplier<Future<Void>> writeAndSend =
        () ->
            store
                .inBulk(
                    () -> {
                      Backup.write(draft, key, contents, files);
                      return draft;
                    })
                .compose(send)
                .eventually(() -> store.discard(draft));
    return store
        .inBulk(() -> files.stream().mapToLong(file -> file.toFile().length()).sum())
        .compose(bytes -> blobs.space().whileReserved(bytes, writeAndSend));
  }

  private Future<List<Path>> filesOf(UnsafeRecovery.Contents contents) {
    return store
        .inBulk(() -> ClusterState.restore(contents.images()).blobs().inUse())
        .compose(hashes -> Future.all(hashes.stream().map(this::obtain).toList()))
        .map(all -> all.<Optional<Path>>list().stream().flatMap(Optional::stream).toList());
  }

  /** A blob that every member has lost is left out, or it would prevent every backup. */
  private Future<Optional<Path>> obtain(String sha256) {
    return blobs
        .replicator()
        .obtain(sha256)
        .map(Optional.of(store.path(sha256)))
        .recover(
            cause ->
                IoErrors.asRefusal(cause).kind() == Refusal.Kind.NOT_FOUND
                    ? Future.succeededFuture(Optional.empty())
                    : Future.failedFuture(cause));
  }
}
