package io.weft.rm.blobs;

import io.vertx.core.Future;
import io.weft.api.AppId;
import io.weft.api.ContainerId;
import io.weft.api.Refusal;
import io.weft.api.Sizes;
import io.weft.engine.state.BlobIndex;
import io.weft.engine.tenants.DiskCapacity;
import io.weft.engine.tenants.StorageQuota;
import io.weft.protocol.Caller;
import io.weft.rm.settings.ResourceManagerSettings;
import io.weft.rm.state.ReplicatedState;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Takes in uploads, outputs and logs, within their users' quotas. A file's disk space is reserved
 * before its first byte is read. Any verticle may call.
 */
public final class BlobIntake {
  /** Removing very many files takes longer than a client waits, and goes on after the answer. */
  private static final long REMOVAL_TIMEOUT_SECONDS = 5;

  /** Decides whether a file is admitted. It runs on the engine's thread. */
  private interface AdmissionCheck {
    StorageQuota.Admission admit(
        StorageQuota storage, Function<String, DiskCapacity> roomOf, long nowMillis);
  }

  private final ResourceManagerSettings settings;
  private final ReplicatedState state;
  private final Blobs blobs;

  public BlobIntake(ResourceManagerSettings settings, ReplicatedState state, Blobs blobs) {
    this.settings = settings;
    this.state = state;
    this.blobs = blobs;
  }

  public Future<Void> upload(Caller caller, IncomingBlob file) {
    requireWithinMaxUpload(file.bytes());
    return receive(
        file,
        (storage, roomOf, now) ->
            storage.admitUpload(caller, file.sha256(), file.bytes(), roomOf, now),
        () ->
            state.withTenants(
                (tenants, now) -> tenants.uploaded(caller, file.sha256(), file.bytes(), now)));
  }

  /** Refuses as uploads of these sizes would be refused, but reserves nothing. */
  public Future<?> checkUploads(Caller caller, long largestBytes, long totalBytes) {
    requireWithinMaxUpload(largestBytes);
    if (totalBytes == 0) {
      return Future.succeededFuture();
    }
    return blobs
        .space()
        .measure()
        .compose(
            disk -> {
              disk.requireDiskFor(totalBytes);
              return state.decide(
                  (engine, now) ->
                      engine.withStorage(
                          storage ->
                              storage.admitUpload(caller, "", totalBytes, disk::roomOf, now)));
            });
  }

  /** Takes a live container's outputs or its checkpoint. */
  public Future<Void> output(ContainerId container, IncomingBlob file) {
    requireWithinMaxUpload(file.bytes());
    return receive(
        file,
        (storage, roomOf, now) ->
            storage.admitOutput(container, file.sha256(), file.bytes(), roomOf),
        () ->
            state.decide(
                (engine, now) ->
                    engine.withStorage(
                        storage -> storage.outputStored(container, file.sha256(), file.bytes()))));
  }

  /** Takes a bundle of an app's logs, which its node has already capped. */
  public Future<Void> logs(AppId app, String node, IncomingBlob file) {
    return receive(
        file,
        (storage, roomOf, now) -> storage.admitLogs(app, file.sha256(), file.bytes(), roomOf, now),
        () -> blobs.logs().collected(app, node, file.sha256()));
  }

  /** {@code record} puts the blob into the state, once a majority of the members has it. */
  private Future<Void> receive(
      IncomingBlob file, AdmissionCheck check, Supplier<Future<?>> record) {
    DiskReservations.Reservation reservation =
        blobs.space().reservations().prepare(BlobIndex.onDisk(file.bytes()));
    return blobs
        .store()
        .whilePinned(
            List.of(file.sha256()),
            () ->
                blobs
                    .space()
                    .measure()
                    .compose(disk -> reserve(file, check, reservation, disk))
                    .compose(reserved -> store(file))
                    .compose(replicated -> record.get().<Void>mapEmpty()))
        .andThen(done -> reservation.close());
  }

  /** The engine's thread both decides and reserves, so no two files are promised the same space. */
  private Future<Void> reserve(
      IncomingBlob file,
      AdmissionCheck check,
      DiskReservations.Reservation reservation,
      DiskSpace.Measurement disk) {
    disk.requireDiskFor(file.bytes());
    return state
        .decide(
            (engine, now) ->
                engine.withStorage(
                    storage -> {
                      StorageQuota.Admission admission = check.admit(storage, disk::roomOf, now);
                      if (admission.refusal() == null) {
                        reservation.takeFor(admission.user());
                      }
                      return admission;
                    }))
        .compose(
            admission -> {
              if (admission.refusal() != null) {
                throw admission.refusal();
              }
              return remove(admission.dropped());
            })
        .map(
            removed -> {
              disk.requireReservationsFit();
              return null;
            });
  }

  private Future<Void> store(IncomingBlob file) {
    BlobStore store = blobs.store();
    Path draft = store.newDraft();
    return file.writeTo()
        .apply(draft)
        .recover(cause -> store.discard(draft).transform(gone -> Future.failedFuture(cause)))
        .compose(written -> store.commit(draft, file.sha256()))
        .compose(stored -> blobs.replicator().replicate(file.sha256()));
  }

  /** Removes the blobs that the state has just released, unless something else refers to them. */
  public Future<Void> remove(List<String> released) {
    return blobs
        .collector()
        .remove(released)
        .timeout(REMOVAL_TIMEOUT_SECONDS, TimeUnit.SECONDS)
        .otherwiseEmpty();
  }

  private void requireWithinMaxUpload(long bytes) {
    if (bytes > settings.maxUploadBytes()) {
      throw new Refusal(
          Refusal.Kind.TOO_LARGE,
          "%s is over the limit of %s for one file (the ResourceManager's 'maxUpload')"
              .formatted(Sizes.format(bytes), Sizes.format(settings.maxUploadBytes())));
    }
  }
}
