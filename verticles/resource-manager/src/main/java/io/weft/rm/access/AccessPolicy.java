package io.weft.rm.access;

import io.weft.api.AppSpec;
import io.weft.api.ContainerId;
import io.weft.api.FileRef;
import io.weft.api.Refusal;
import io.weft.engine.state.App;
import io.weft.engine.state.BlobAccount;
import io.weft.engine.state.BlobIndex;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.StoredSchedule;
import io.weft.protocol.Caller;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.SecretId;
import io.weft.protocol.SignedGrant;
import io.weft.protocol.VolumeInfo;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/**
 * Every rule about who may do what. The ResourceManager's service asks here before it acts, and a
 * rule that is not met throws a {@link Refusal}.
 *
 * <p>Anyone with a token, other than a monitor, may list apps, nodes, queues and events, and may
 * submit. Who may submit to a given queue is written in the queue file, and the scheduler plugin
 * applies that at admission.
 */
public final class AccessPolicy {
  /** What only an administrator may do. */
  public enum AdminAction {
    CREATE_TOKENS("create tokens"),
    REVOKE_TOKENS("revoke tokens"),
    LIST_OTHERS_TOKENS("list another user's tokens"),
    READ_AUDIT_LOG("read the audit log"),
    CHANGE_QUEUES("change the queues"),
    READ_QUEUE_FILE("read the queue file"),
    FORGET_NODES("forget a node"),
    REMOVE_MEMBERS("remove a ResourceManager"),
    DRAIN_NODES("drain or resume a node"),
    FAIL_OVER("fail over"),
    BACK_UP("take a backup");

    private final String words;

    AdminAction(String words) {
      this.words = words;
    }
  }

  private AccessPolicy() {}

  public static void require(Caller caller, AdminAction action) {
    if (caller.role() != Caller.Role.ADMIN) {
      throw new Refusal(Refusal.Kind.FORBIDDEN, "only an administrator may " + action.words);
    }
  }

  public static void requireNoMonitor(Caller caller) {
    if (caller.role() == Caller.Role.MONITOR) {
      throw new Refusal(
          Refusal.Kind.FORBIDDEN,
          "a monitor's token opens only /metrics and /api/v1/prometheus/targets");
    }
  }

  /** Whether the caller may see an app's metrics, and where its instances serve their own. */
  public static boolean mayScrape(Caller caller, App app) {
    return caller.role() == Caller.Role.MONITOR || mayManage(caller, app);
  }

  /** Whether the caller may see a user's usage, storage and list of tokens. */
  public static boolean maySeeAccountOf(Caller caller, String user) {
    return caller.role() == Caller.Role.ADMIN || caller.user().equals(user);
  }

  /** Whether the caller may list, set and delete a stored secret. Nobody may read its value. */
  public static boolean mayManage(Caller caller, SecretId secret) {
    return secret.shared()
        ? caller.mayActFor(secret.owner())
        : maySeeAccountOf(caller, secret.owner());
  }

  public static void requireManager(Caller caller, SecretId secret) {
    if (!mayManage(caller, secret)) {
      throw new Refusal(
          Refusal.Kind.FORBIDDEN,
          secret.shared()
              ? "%s is not in the group %s; an administrator gives groups with 'weft token create --group'"
                  .formatted(caller.user(), secret.owner())
              : "only an administrator may change another user's secrets");
    }
  }

  /** Whether the caller may see an app's spec, containers, logs and outputs, and may change it. */
  public static boolean mayManage(Caller caller, App app) {
    return maySeeAccountOf(caller, app.user()) || caller.isMemberOf(app.group());
  }

  /**
   * Finds the app that the caller means by an id, a name or {@code last}, and refuses unless they
   * may manage it.
   */
  public static App managedApp(ClusterState state, Caller caller, String reference) {
    App app = AppFinder.find(state, caller, reference);
    requireManager(caller, app);
    return app;
  }

  public static void requireManager(Caller caller, App app) {
    if (!mayManage(caller, app)) {
      throw new Refusal(
          Refusal.Kind.FORBIDDEN,
          "%s belongs to %s%s; only they and administrators may do this"
              .formatted(
                  app.id(),
                  app.user(),
                  app.group() == null ? "" : " and the group " + app.group()));
    }
  }

  /** Whether the caller may see, run, pause and delete a schedule. */
  public static boolean mayManage(Caller caller, StoredSchedule schedule) {
    return maySeeAccountOf(caller, schedule.user()) || caller.isMemberOf(schedule.spec().group());
  }

  /** Whether the caller may list and delete a volume. */
  public static boolean mayManageVolume(Caller caller, VolumeInfo volume) {
    return maySeeAccountOf(caller, volume.owner())
        || (volume.group() != null && caller.groups().contains(volume.group()));
  }

  /**
   * A user may name only the blobs that they have uploaded or that their tasks have left. Knowing
   * the hash of another user's blob must not be enough to read it, or to learn that it exists.
   */
  public static void requireOwnBlobs(ClusterState state, Caller caller, List<String> hashes) {
    requireNone(caller, hashes.stream().filter(sha256 -> !owns(state, caller, sha256)).toList());
  }

  /**
   * As {@link #requireOwnBlobs}, but a spec may also keep the files of the group's app of its name.
   */
  public static void requireUploads(ClusterState state, Caller caller, AppSpec spec) {
    requireNone(caller, missingUploads(state, caller, spec));
  }

  /** The hashes that the caller would have to upload before submitting the spec. */
  public static List<String> missingUploads(ClusterState state, Caller caller, AppSpec spec) {
    Set<String> missing = new TreeSet<>();
    spec.uploads().stream()
        .map(FileRef::sha256)
        .filter(sha256 -> !owns(state, caller, sha256))
        .forEach(missing::add);
    if (!missing.isEmpty()) {
      state.apps().stream()
          .filter(app -> app.spec().name().equals(spec.name()) && mayManage(caller, app))
          .flatMap(app -> app.revisions().kept())
          .flatMap(revision -> revision.spec().uploads().stream())
          .forEach(file -> missing.remove(file.sha256()));
    }
    return List.copyOf(missing);
  }

  private static boolean owns(ClusterState state, Caller caller, String sha256) {
    BlobIndex blobs = state.blobs();
    BlobAccount own = blobs.of(caller.user());
    return blobs.holds(own, BlobAccount.Kind.UPLOAD, sha256)
        || blobs.holds(own, BlobAccount.Kind.OUTPUT, sha256);
  }

  private static void requireNone(Caller caller, List<String> missing) {
    if (!missing.isEmpty()) {
      throw Refusal.notFound(
          "%s has no upload with the SHA-256 %s; PUT it to /api/v1/uploads first"
              .formatted(caller.user(), missing.get(0)));
    }
  }

  /** A daemon proves that it holds the cluster's key by signing the hash of the blob. */
  public static void requireDaemon(ClusterKey key, String sha256, String signature) {
    if (!key.verifiesText(ClusterKey.Purpose.UPLOAD_COPY, sha256, signature)) {
      throw new Refusal(
          Refusal.Kind.UNAUTHENTICATED, "only this cluster's daemons may copy uploads");
    }
  }

  /** Returns the container whose grant came with this ticket. */
  public static ContainerId ticketHolder(ClusterKey key, String ticket) {
    return SignedGrant.redeem(ticket, key)
        .orElseThrow(
            () ->
                new Refusal(Refusal.Kind.UNAUTHENTICATED, "this cluster did not issue the ticket"));
  }

  /** A container's ticket opens the uploads of its launch, for as long as the container lives. */
  public static void requireGranted(ClusterState state, ContainerId container, String sha256) {
    if (state.findLive(container).flatMap(state::launchOf).stream()
        .flatMap(launch -> launch.uploads().stream())
        .noneMatch(file -> file.sha256().equals(sha256))) {
      throw new Refusal(
          Refusal.Kind.FORBIDDEN, container + " has ended, or was not granted this file");
    }
  }
}
