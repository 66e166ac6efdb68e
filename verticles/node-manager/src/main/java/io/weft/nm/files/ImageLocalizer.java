package io.weft.nm.files;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.WorkerExecutor;
import io.weft.api.ContainerId;
import io.weft.api.FileRef;
import io.weft.api.Image;
import io.weft.api.ImageReference;
import io.weft.api.Refusal;
import io.weft.cluster.host.Disk;
import io.weft.cluster.host.DiskTask;
import io.weft.nm.images.ImageFolder;
import io.weft.nm.images.ImagePuller;
import io.weft.nm.images.ImagePuller.Progress;
import io.weft.nm.images.LocalImage;
import io.weft.nm.images.PullFailure;
import io.weft.nm.launch.LaunchFailure;
import io.weft.nm.users.Account;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.session.NodeEvent;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * Gives a container its image through the cache, which keeps one tree for each user, source and
 * digest. Use it on the node's context.
 */
public final class ImageLocalizer {
  private static final long REPORT_MILLIS = 1000;
  private static final Progress BEGUN = new Progress(0, 0, null);
  private static final Progress LOOKING_UP = new Progress(0, 0, "looking up its tag");

  /** A container that waits for its image. Workers use the fields too. */
  private static final class Waiter {
    final Localizer.Request request;
    final Image image;
    volatile Progress progress = LOOKING_UP;

    /** The image's key in the cache, once its digest is known. */
    volatile String key = "";

    Waiter(Localizer.Request request, Image image) {
      this.request = request;
      this.image = image;
    }

    ContainerId id() {
      return request.grant().id();
    }

    boolean wants(String wantedKey) {
      return key.equals(wantedKey) && request.wanted().getAsBoolean();
    }
  }

  private record Pull(Path draft, AtomicReference<Progress> progress) {}

  private final Map<ContainerId, Waiter> waiters = new ConcurrentSkipListMap<>();
  private final Map<String, Pull> pulls = new HashMap<>();
  private final Proxies proxies = new Proxies(System.getenv());
  private final Vertx vertx;
  private final WorkerExecutor workers;
  private final PerUserWorkers pullers;
  private final FileCache cache;
  private final Downloads downloads;
  private final ImagePuller puller;
  private final ImageTags tags;
  private final Consumer<NodeEvent> reporter;

  public ImageLocalizer(
      Vertx vertx,
      WorkerExecutor workers,
      FileCache cache,
      Downloads downloads,
      Consumer<NodeEvent> reporter) {
    this.vertx = vertx;
    this.workers = workers;
    this.pullers = new PerUserWorkers(vertx, "weft-pulls", 3);
    this.cache = cache;
    this.downloads = downloads;
    this.puller = new ImagePuller(downloads.maxBytes());
    this.tags = new ImageTags(vertx, proxies, puller, downloads);
    this.reporter = reporter;
  }

  /** The image stays in the cache until {@link FileCache#release} is called for the container. */
  public Future<LocalImage> localize(Localizer.Request request, Image image) {
    Waiter waiter = new Waiter(request, image);
    waiters.put(waiter.id(), waiter);
    long reports = vertx.setPeriodic(REPORT_MILLIS, due -> report(waiter));
    return digestOf(waiter)
        .compose(digest -> SharedFailure.await(request, () -> hold(waiter, digest)))
        .andThen(
            done -> {
              vertx.cancelTimer(reports);
              waiters.remove(waiter.id());
            })
        .recover(cause -> Future.failedFuture(explain(image, cause)));
  }

  public void close() {
    tags.close();
  }

  /** A pull's draft counts against the first container that still waits for it. */
  List<Path> draftsFor(ContainerId id) {
    Waiter waiter = waiters.get(id);
    Pull pull = waiter == null ? null : pulls.get(waiter.key);
    return waiter != null && pull != null && firstToWant(waiter.key).equals(Optional.of(waiter))
        ? List.of(pull.draft())
        : List.of();
  }

  private Future<String> digestOf(Waiter waiter) {
    ImageReference reference = waiter.image.reference();
    if (reference == null) {
      return Future.succeededFuture("sha256:" + requireNonNull(waiter.image.archive()).sha256());
    }
    if (reference.digest() != null) {
      return Future.succeededFuture(reference.digest());
    }
    try {
      return tags.digestOf(
          waiter.request,
          requestOf(waiter, waiter.request.wanted(), progress -> waiter.progress = progress));
    } catch (LaunchFailure e) {
      return Future.failedFuture(e);
    }
  }

  private Future<LocalImage> hold(Waiter waiter, String digest) {
    String key = keyOf(waiter, digest);
    waiter.key = key;
    waiter.progress = BEGUN;
    if (pulls.containsKey(key)) {
      report(waiter);
    }
    return cache.hold(
        waiter.id(),
        key,
        draft -> SharedFailure.begunBy(waiter.request, pull(waiter, digest, draft)),
        folder -> open(waiter, digest, new ImageFolder(folder)));
  }

  /** A digest is no secret, so a tree is only for logins that its registry has accepted. */
  private Future<LocalImage> open(Waiter waiter, String digest, ImageFolder folder) {
    AcceptedLogins logins = new AcceptedLogins(folder.logins());
    DiskTask checking =
        () -> {
          // Another container may have had the same login checked while this one waited its turn.
          if (!logins.contains(waiter.image)) {
            puller.requireAccess(
                requestOf(waiter, waiter.request.wanted(), progress -> waiter.progress = progress),
                digest);
            logins.add(waiter.image);
          }
        };
    return workers
        .executeBlocking(() -> logins.contains(waiter.image), false)
        .compose(
            known ->
                known ? Future.succeededFuture() : pullers.run(waiter.request.user(), checking))
        .compose(accepted -> workers.executeBlocking(() -> folder.read(waiter.key, digest), false));
  }

  /**
   * The account is a part of the key, since it owns the tree and is named in its /etc/passwd. So is
   * the source, since anyone's registry can claim to have a digest.
   */
  private static String keyOf(Waiter waiter, String digest) {
    Account account = waiter.request.account();
    String owner =
        account == null
            ? System.getProperty("user.name")
            : account.name() + ":" + account.uid() + ":" + account.gid();
    ImageReference reference = waiter.image.reference();
    String source =
        reference == null
            ? waiter.image.archiveFormat() + " " + waiter.image.nameInArchive()
            : reference.registry() + "/" + reference.repository();
    return Downloads.ownerOf(waiter.request)
        + "-"
        + Downloads.hash(owner + " " + digest + " " + source)
        + FileCache.SEALED;
  }

  /** Goes on for as long as any container wants the image. */
  private Future<Void> pull(Waiter first, String digest, Path draft) {
    String key = first.key;
    Pull pull = new Pull(draft, new AtomicReference<>(BEGUN));
    BooleanSupplier wanted = () -> firstToWant(key).isPresent();
    pulls.put(key, pull);
    waiters.values().stream().filter(waiter -> waiter.wants(key)).forEach(this::report);
    ImageFolder folder = new ImageFolder(draft);
    DiskTask pulling =
        () -> {
          ImagePuller.Request request = requestOf(first, wanted, pull.progress()::set);
          long bytes = puller.pull(request, digest, folder);
          new AcceptedLogins(folder.logins()).add(first.image);
          Fingerprint.seal(draft, bytes);
        };
    return workers
        .executeBlocking(() -> Disk.createPrivateFolder(draft), false)
        .compose(created -> fetchArchive(first, folder))
        .compose(fetched -> pullers.run(first.request.user(), pulling))
        .andThen(done -> pulls.remove(key));
  }

  private Future<Void> fetchArchive(Waiter waiter, ImageFolder folder) {
    FileRef archive = waiter.image.archive();
    return archive == null
        ? Future.succeededFuture()
        : downloads.fetchUpload(waiter.request, archive, folder.archive());
  }

  private ImagePuller.Request requestOf(
      Waiter waiter, BooleanSupplier wanted, Consumer<Progress> progress) throws LaunchFailure {
    Localizer.Request request = waiter.request;
    Map<String, String> env = proxies.exported(request.account(), request.launch().env());
    for (String name : List.of("SSL_CERT_FILE", "SSL_CERT_DIR")) {
      Optional.ofNullable(System.getenv(name)).ifPresent(value -> env.put(name, value));
    }
    return new ImagePuller.Request(waiter.image, request.account(), env, wanted, progress);
  }

  private Optional<Waiter> firstToWant(String key) {
    return waiters.values().stream().filter(waiter -> waiter.wants(key)).findFirst();
  }

  private void report(Waiter waiter) {
    Pull pull = pulls.get(waiter.key);
    if (pull != null) {
      waiter.progress = requireNonNull(pull.progress().get());
    }
    Progress now = waiter.progress;
    if (waiter.request.wanted().getAsBoolean()) {
      reporter.accept(
          new NodeEvent.Pulling(waiter.id(), now.doneBytes(), now.totalBytes(), now.note()));
    }
  }

  /** The exception's class decides whether the container is tried again, and who is to blame. */
  private static IOException explain(Image image, Throwable cause) {
    String prefix = "cannot pull " + image + ": ";
    String problem = prefix + IoErrors.describe(cause);
    if (cause instanceof PullFailure failure) {
      return switch (failure.kind()) {
        case REFUSED -> LaunchFailure.imageRefused(problem);
        case OTHER_PLATFORM -> LaunchFailure.forOtherPlatform(problem);
        case TRANSIENT, UNSUITABLE -> new LaunchFailure(problem);
        case NODE_FAULT -> new IOException(problem);
      };
    }
    return cause instanceof LaunchFailure || cause instanceof Refusal
        ? new LaunchFailure(problem)
        : new IOException(
            IoErrors.isDiskFull(cause) ? prefix + "its node's disk is full" : problem);
  }
}
