package io.weft.engine.tenants;

import static java.util.Objects.requireNonNull;

import io.weft.api.AppId;
import io.weft.api.ContainerId;
import io.weft.api.Refusal;
import io.weft.api.Sizes;
import io.weft.engine.decision.Ledger;
import io.weft.engine.state.App;
import io.weft.engine.state.AppLogs;
import io.weft.engine.state.BlobAccount;
import io.weft.engine.state.BlobAccount.Kind;
import io.weft.engine.state.BlobIndex;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.engine.state.LogIndex.AppBundle;
import io.weft.protocol.Caller;
import io.weft.protocol.report.StorageReport;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Decides what each user may keep on the ResourceManagers' disks, and frees it on request. */
public final class StorageQuota {
  /** How long a client should wait for the files that are being written to be kept or discarded. */
  static final Duration RETRY_WHILE_WRITING = Duration.ofSeconds(1);

  private static final int LARGEST_APPS = 5;

  /** An app that was deleted, and the blobs that it held. */
  public record Deleted(StorageReport.OfApp app, String user, List<String> blobs) {}

  /**
   * The decision on a file that is offered for storage.
   *
   * @param user whose quota the file counts against
   * @param dropped the log bundles that were removed to make room
   * @param refusal why logs are refused; it is not thrown, because the decision records their loss
   */
  public record Admission(String user, List<String> dropped, @Nullable Refusal refusal) {}

  private final Ledger ledger;
  private final ClusterState state;
  private final BlobIndex blobs;
  private final TenantManager tenants;

  public StorageQuota(Ledger ledger, TenantManager tenants) {
    this.tenants = tenants;
    this.ledger = ledger;
    this.state = ledger.state();
    this.blobs = state.blobs();
  }

  /** Checks an upload against its user's quotas, and changes nothing. */
  public Admission admitUpload(
      Caller caller,
      String sha256,
      long bytes,
      Function<String, DiskCapacity> diskOf,
      long nowMillis) {
    DiskCapacity disk = diskOf.apply(caller.user());
    Admission admission = admit(caller.user(), Kind.UPLOAD, sha256, bytes, disk);
    tenants.requireUploadQuota(disk.ownReservedBytes(), caller, bytes, nowMillis);
    return admission;
  }

  /** Checks a container's output against its user's quota, and changes nothing. */
  public Admission admitOutput(
      ContainerId container, String sha256, long bytes, Function<String, DiskCapacity> diskOf) {
    String user = appOf(container).user();
    return admit(user, Kind.OUTPUT, sha256, bytes, diskOf.apply(user));
  }

  /** Keeps a container's output until the container's exit arrives, which names the output. */
  public AppId outputStored(ContainerId container, String sha256, long bytes) {
    AppId app = appOf(container).id();
    ledger.record(new Entry.OutputStored(container, sha256, bytes));
    return app;
  }

  /**
   * Makes room for a bundle by dropping its user's oldest logs. Logs get at most half of the quota,
   * so that they never leave a user without room for outputs.
   */
  public Admission admitLogs(
      AppId app, String sha256, long bytes, Function<String, DiskCapacity> diskOf, long nowMillis) {
    String user =
        state.findApp(app).orElseThrow(() -> Refusal.notFound(app + " is forgotten")).user();
    DiskCapacity disk = diskOf.apply(user);
    BlobAccount account = blobs.of(user);
    long held = account.bytes();
    long more = BlobIndex.onDisk(bytes);
    long quota = disk.quota(held);
    long budget = Math.min(quota / 2, quota - held + account.bytes(Kind.LOG));
    if (disk.ownReservedBytes() > 0 && !disk.surelyFits(held, more)) {
      throw waitForOthers(user);
    }
    if (account.bytes(Kind.LOG) + more <= budget || blobs.holds(account, Kind.LOG, sha256)) {
      return new Admission(user, List.of(), null);
    }

    AppLogs.Removal removal =
        new AppLogs.Removal(
            nowMillis,
            "%s had room for %s of logs within %s"
                .formatted(user, Sizes.format(Math.max(0, budget)), describeQuota(held, disk)));
    if (more > budget) {
      ledger.record(new Entry.LogsChanged(app, List.of(), List.of(), removal));
      return new Admission(user, List.of(), new Refusal(Refusal.Kind.TOO_LARGE, removal.reason()));
    }
    List<String> dropped = new ArrayList<>();
    for (Optional<AppBundle> next = state.logs().oldestOf(user);
        next.isPresent() && blobs.of(user).bytes(Kind.LOG) + more > budget;
        next = state.logs().oldestOf(user)) {
      AppBundle oldest = next.get();
      List<String> one = List.of(oldest.bundle().sha256());
      ledger.record(new Entry.LogsChanged(oldest.app(), one, List.of(), removal));
      dropped.addAll(one);
    }
    return new Admission(user, dropped, null);
  }

  /** Records the sizes of blobs that the journal has none for, and returns how many. */
  public int measured(Map<String, Long> bytes) {
    Map<String, Long> inUse = new TreeMap<>(bytes);
    inUse.keySet().removeIf(sha256 -> !blobs.inUse().contains(sha256));
    if (!inUse.isEmpty()) {
      ledger.record(new Entry.BlobsMeasured(inUse));
    }
    return inUse.size();
  }

  /** Forgets an ended app with its logs and outputs, and the uploads that were made for it. */
  public Deleted delete(Caller caller, App app, long nowMillis) {
    requireDeletable(app);
    Deleted deleted =
        new Deleted(
            sizeOf(app),
            app.user(),
            Stream.of(Kind.values()).flatMap(kind -> blobs.heldBy(app, kind).stream()).toList());

    // A claim made after the app's end is for another app, which may be about to be submitted.
    long endedAtMillis = requireNonNull(app.ended()).atMillis();
    Map<String, Long> claims = state.tenants().uploadsOf(app.user()).claims();
    List<String> spent =
        blobs.heldBy(app, Kind.UPLOAD).stream()
            .filter(sha256 -> claims.getOrDefault(sha256, Long.MAX_VALUE) <= endedAtMillis)
            .sorted()
            .toList();
    if (!spent.isEmpty()) {
      ledger.record(new Entry.UploadsReleased(app.user(), spent));
    }
    ledger.record(new Entry.AppForgotten(app.id()));
    ledger.events().recordAction(caller, "deleted", app, "was deleted", nowMillis);
    return deleted;
  }

  /** Reports on one user, and on each other user who holds something and is {@code wanted}. */
  public List<StorageReport> report(String user, Predicate<String> wanted, DiskCapacity disk) {
    Map<String, List<App>> apps =
        state.apps().stream()
            .filter(app -> wanted.test(app.user()))
            .collect(Collectors.groupingBy(App::user));
    return Stream.concat(Stream.of(user), blobs.users().stream().filter(wanted))
        .distinct()
        .sorted()
        .map(each -> report(each, apps.getOrDefault(each, List.of()), disk))
        .toList();
  }

  /**
   * Refuses a file that would take its user over their quota. The refusal is final, unless the
   * answer depends on files that are still being written.
   */
  private Admission admit(String user, Kind kind, String sha256, long bytes, DiskCapacity disk) {
    BlobAccount account = blobs.of(user);
    long held = account.bytes();
    long more = BlobIndex.onDisk(bytes);
    // The repeat of an upload whose answer was lost adds nothing.
    boolean repeat = blobs.holds(account, kind, sha256);
    if (disk.surelyFits(held, more) || (repeat && disk.ownReservedBytes() == 0)) {
      return new Admission(user, List.of(), null);
    }
    if (repeat || disk.mayFit(held, more)) {
      throw waitForOthers(user);
    }
    throw new Refusal(
        Refusal.Kind.TOO_LARGE,
        "%s more would put %s over %s, of which %s are in use; see 'weft storage' and 'weft delete'"
            .formatted(Sizes.format(more), user, describeQuota(held, disk), Sizes.format(held)));
  }

  private StorageReport report(String user, List<App> apps, DiskCapacity disk) {
    BlobAccount account = blobs.of(user);
    return new StorageReport(
        user,
        account.bytes(),
        disk.quota(account.bytes()),
        account.bytes(Kind.UPLOAD),
        account.bytes(Kind.OUTPUT),
        account.bytes(Kind.LOG),
        apps.stream()
            .map(this::sizeOf)
            .filter(app -> app.bytes() > 0)
            .sorted(Comparator.comparingLong(StorageReport.OfApp::bytes).reversed())
            .limit(LARGEST_APPS)
            .toList());
  }

  private StorageReport.OfApp sizeOf(App app) {
    return new StorageReport.OfApp(app.id(), app.spec().name(), app.state(), blobs.of(app).bytes());
  }

  private void requireDeletable(App app) {
    if (!app.isSettled()) {
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          app.id()
              + (app.hasEnded()
                  ? " still has containers that are stopping; 'weft kill' waits for them"
                  : " has not ended; wait for it, or kill it"));
    }
    if (state.appIndex().hasReruns(app)) {
      App rerun =
          state.apps().stream()
              .filter(
                  each -> {
                    Entry.Origin origin = each.submitted().rerunOf();
                    return origin != null && origin.app().equals(app.id());
                  })
              .findFirst()
              .orElseThrow();
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          "the rerun %s has inherited the outputs of %s; delete %s first"
              .formatted(rerun.id(), app.id(), rerun.id()));
    }
  }

  private App appOf(ContainerId live) {
    return state.app(
        state.findLive(live).orElseThrow(() -> Refusal.notFound(live + " has ended")).app());
  }

  private static String describeQuota(long heldBytes, DiskCapacity disk) {
    return "the storage quota of %s ('users.maxStorage'%s)"
        .formatted(
            Sizes.format(disk.quota(heldBytes)),
            disk.fixedQuota() == null ? ", by default half of the disk that others leave" : "");
  }

  private static Refusal waitForOthers(String user) {
    return Refusal.throttled(
        "files that are still arriving may use up the storage quota of %s ('users.maxStorage')"
            .formatted(user),
        RETRY_WHILE_WRITING);
  }
}
