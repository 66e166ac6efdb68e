package io.weft.rm.service;

import io.vertx.core.Future;
import io.weft.api.AppSpec;
import io.weft.api.FileRef;
import io.weft.controller.EngineCall;
import io.weft.engine.state.ClusterState;
import io.weft.protocol.Caller;
import io.weft.rm.access.AccessPolicy;
import io.weft.rm.blobs.Blobs;
import io.weft.rm.state.ReplicatedState;
import java.util.List;
import java.util.function.Consumer;

/** Sees that the uploads of a spec are its submitter's, and on a majority of the disks. */
final class SpecUploads {
  private final ReplicatedState state;
  private final Blobs blobs;

  SpecUploads(ReplicatedState state, Blobs blobs) {
    this.state = state;
    this.blobs = blobs;
  }

  /** Makes the decision that stores a spec, once the spec's uploads are safe. */
  <R> Future<R> decideOnceSafe(Caller caller, AppSpec spec, EngineCall<R> decision) {
    blobs.disk().requireRoom(0);
    List<String> uploads = spec.uploads().stream().map(FileRef::sha256).distinct().toList();
    return blobs
        .store()
        .whilePinned(
            uploads,
            () ->
                replicate(uploads, cluster -> AccessPolicy.requireUploads(cluster, caller, spec))
                    .compose(safe -> state.decide(decision)));
  }

  Future<?> replicateOwn(Caller caller, List<String> uploads) {
    return replicate(uploads, cluster -> AccessPolicy.requireOwnBlobs(cluster, caller, uploads));
  }

  private Future<?> replicate(List<String> uploads, Consumer<ClusterState> accessCheck) {
    return uploads.isEmpty()
        ? Future.succeededFuture()
        : state
            .read(
                reports -> {
                  accessCheck.accept(reports.state());
                  return uploads;
                })
            .compose(own -> Future.all(own.stream().map(blobs.replicator()::replicate).toList()));
  }
}
