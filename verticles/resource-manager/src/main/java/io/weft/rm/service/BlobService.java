package io.weft.rm.service;

import io.vertx.core.Future;
import io.weft.api.AppId;
import io.weft.api.ContainerId;
import io.weft.api.FileRef;
import io.weft.api.Refusal;
import io.weft.protocol.Caller;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.SignedGrant;
import io.weft.protocol.report.SavedFiles;
import io.weft.rm.access.AccessPolicy;
import io.weft.rm.blobs.BlobIntake;
import io.weft.rm.blobs.BlobReplicator;
import io.weft.rm.blobs.BlobStore;
import io.weft.rm.blobs.Blobs;
import io.weft.rm.blobs.IncomingBlob;
import io.weft.rm.state.ReplicatedState;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * Takes in uploads, outputs and logs, and finds the file of a blob for whoever may read it. Users
 * come with their {@link Caller}, containers with the ticket of their grant, and daemons with their
 * signature of the blob's hash.
 */
public final class BlobService {
  /** The path beneath which ResourceManagers fetch blobs from each other. */
  public static final String COPIES_PATH = BlobReplicator.PATH;

  private final ReplicatedState state;
  private final Blobs blobs;
  private final BlobIntake intake;
  private final ClusterKey key;

  BlobService(ReplicatedState state, Blobs blobs, BlobIntake intake, ClusterKey key) {
    this.state = state;
    this.blobs = blobs;
    this.intake = intake;
    this.key = key;
  }

  /** Whether an {@code Authorization} header has a daemon's signature of the hash, or a ticket. */
  public boolean isSigned(String header, String sha256) {
    String[] words = header.split(" ", 2);
    return words.length == 2
        && switch (words[0]) {
          case "Peer" -> key.verifiesText(ClusterKey.Purpose.UPLOAD_COPY, sha256, words[1]);
          case "Grant" -> SignedGrant.redeem(words[1], key).isPresent();
          default -> false;
        };
  }

  /** Keeps an earlier upload of the caller's for another hour. It fails if they must upload. */
  public Future<Void> reuse(Caller caller, String sha256) {
    BlobStore.requireHash(sha256);
    return state
        .decide(
            (engine, now) -> {
              AccessPolicy.requireOwnBlobs(engine.reports().state(), caller, List.of(sha256));
              return engine.withTenants(
                  tenants -> {
                    tenants.renew(caller, sha256, now);
                    return sha256;
                  });
            })
        .compose(blobs.store()::require);
  }

  public Future<Void> upload(Caller caller, IncomingBlob blob) {
    return intake.upload(caller, blob);
  }

  /** Takes a live container's outputs or its checkpoint from its node. */
  public Future<Void> storeOutput(String signature, ContainerId container, IncomingBlob blob) {
    AccessPolicy.requireDaemon(key, blob.sha256(), signature);
    return intake.output(container, blob);
  }

  /** Takes a bundle of an app's logs from a node. */
  public Future<Void> storeLogs(String signature, AppId app, String node, IncomingBlob blob) {
    AccessPolicy.requireDaemon(key, blob.sha256(), signature);
    return intake.logs(app, node, blob);
  }

  /** The outputs of earlier tasks that a container's node must unpack before it starts. */
  public Future<List<SavedFiles>> inputs(String ticket) {
    ContainerId container = AccessPolicy.ticketHolder(key, ticket);
    return state.read(reports -> reports.inputs(container));
  }

  /** The zip of outputs that one of an app's tasks has left. */
  public Future<Path> outputFile(AppRequest app, String sha256) {
    return state
        .read(reports -> reports.hasOutput(app.authorize(reports.state()), sha256))
        .compose(
            own ->
                own
                    ? obtain(sha256)
                    : Future.failedFuture(
                        Refusal.notFound("no task of this app has left such outputs")));
  }

  /** The file that a group's {@code each} names, if it has one. */
  public Future<Optional<Path>> itemFile(AppRequest app, String group) {
    return state
        .read(
            reports ->
                app.authorize(reports.state()).spec().tasks().stream()
                    .filter(each -> each.name().equals(group))
                    .findFirst()
                    .orElseThrow(
                        () -> Refusal.notFound("the app's spec has no task '" + group + "'")))
        .compose(
            found -> {
              FileRef items = found.launch().taskFiles().each();
              return items == null
                  ? Future.succeededFuture(Optional.empty())
                  : obtain(items.sha256()).map(Optional::of);
            });
  }

  public Future<Path> fileForContainer(String ticket, String sha256) {
    ContainerId container = AccessPolicy.ticketHolder(key, ticket);
    return state
        .read(
            reports -> {
              AccessPolicy.requireGranted(reports.state(), container, sha256);
              return sha256;
            })
        .compose(this::obtain);
  }

  public Future<Path> fileForNode(String signature, String sha256) {
    AccessPolicy.requireDaemon(key, sha256, signature);
    return obtain(sha256);
  }

  /**
   * Another ResourceManager gets only what is on this disk, or the two could wait for each other.
   */
  public Future<Path> fileForMember(String signature, String sha256) {
    AccessPolicy.requireDaemon(key, sha256, signature);
    return blobs.store().require(sha256).map(blobs.store().path(sha256));
  }

  /** Fetches the blob from another member if this one lacks it. */
  private Future<Path> obtain(String sha256) {
    Path file = blobs.store().path(sha256);
    return blobs.replicator().obtain(sha256).map(file);
  }
}
