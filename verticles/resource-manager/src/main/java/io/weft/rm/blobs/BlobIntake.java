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
import io.weft.rm.settings.ManagerSettings;
import io.weft.rm.state.ReplicatedState;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Takes in users' uploads, outputs and logs within their quotas . A file has its room before its
 * first byte is read. Any verticle may call it.
 */
public final class BlobIntake {
  /** Removing very many files takes longer than a client waits, and goes on after the answer. */
  private static final long REMOVAL_PATIENCE_SECONDS = 5;

  /** Decides on an offer, on the engine's thread. */
  private interface Rule {
    StorageQuota.Admission admit(
        StorageQuota storage, Function<String, DiskCapacity> roomOf, long nowMillis);
  }

  private final ManagerSettings settings;
  private final ReplicatedState state;
  private final Blobs blobs;

  public BlobIntake(ManagerSettings settings, ReplicatedState state, Blobs blobs) {
    this.settings = settings;
    this.state = state;
    this.blobs = blobs;
  }

  public Future<Void> upload(Caller caller, IncomingBlob file) {
    requireWithinMaxUpload(file);
    return take(
        file,
        (storage, roomOf, now) ->
            storage.admitUpload(caller, file.sha256(), file.bytes(), roomOf, now),
        () ->
            state.withTenants(
                (tenants, now) -> tenants.uploaded(caller, file.sha256(), file.bytes(), now)));
  }

  /** Takes a live container's outputs or its checkpoint. */
  public Future<Void> output(ContainerId container, IncomingBlob file) {
    requireWithinMaxUpload(file);
    return take(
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
    return take(
        file,
        (storage, roomOf, now) -> storage.admitLogs(app, file.sha256(), file.bytes(), roomOf, now),
        () -> blobs.logs().collected(app, node, file.sha256()));
  }

  /** {@code record} puts the blob into the state, once it is on a majority. */
  private Future<Void> take(IncomingBlob file, Rule rule, Supplier<Future<?>> record) {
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
                    .compose(disk -> reserve(file, rule, reservation, disk))
                    .compose(reserved -> store(file))
                    .compose(safe -> record.get().<Void>mapEmpty()))
        .andThen(done -> reservation.close());
  }

  /** The engine's one thread both decides and reserves, so no two files get the same room. */
  private Future<Void> reserve(
      IncomingBlob file,
      Rule rule,
      DiskReservations.Reservation reservation,
      DiskSpace.Measurement disk) {
    disk.requireDiskFor(file.bytes());
    return state
        .decide(
            (engine, now) ->
                engine.withStorage(
                    storage -> {
                      StorageQuota.Admission admission = rule.admit(storage, disk::roomOf, now);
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
        .compose(stored -> blobs.replicator().spread(file.sha256()));
  }

  /** Removes the blobs that the state has just let go of, unless something else refers to them. */
  public Future<Void> remove(List<String> released) {
    return blobs
        .collector()
        .remove(released)
        .timeout(REMOVAL_PATIENCE_SECONDS, TimeUnit.SECONDS)
        .otherwiseEmpty();
  }

  private void requireWithinMaxUpload(IncomingBlob file) {
    if (file.bytes() > settings.maxUploadBytes()) {
      throw new Refusal(
          Refusal.Kind.TOO_LARGE,
          "%s is over the limit of %s for one file (the ResourceManager's 'maxUpload')"
              .formatted(Sizes.format(file.bytes()), Sizes.format(settings.maxUploadBytes())));
    }
  }
}
