package io.weft.nm.files;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.WorkerExecutor;
import io.weft.api.ContainerId;
import io.weft.api.FileRef;
import io.weft.api.Launch;
import io.weft.api.Refusal;
import io.weft.api.Sizes;
import io.weft.api.TaskFiles;
import io.weft.cluster.host.DiskTask;
import io.weft.nm.launch.LaunchFailure;
import io.weft.nm.launch.Workspace;
import io.weft.nm.store.NodeFolder;
import io.weft.nm.users.Account;
import io.weft.protocol.Codec;
import io.weft.protocol.Grant;
import io.weft.protocol.archive.Zips;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.document.Secrets;
import io.weft.protocol.report.SavedFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Brings containers their files, through the cache. Use it on the node's context. */
public final class Localizer {
  private static final long LARGE_FILE_BYTES = 4 * Sizes.MIB;

  /** A list of inputs is held in memory, so the long ones take turns. */
  private static final long LONG_LIST_BYTES = Sizes.MIB;

  private static final long MAX_LIST_BYTES = 64 * Sizes.MIB;

  /**
   * One container that waits for its files.
   *
   * @param wanted false once it has been stopped; any thread may ask
   */
  public record Order(
      Grant grant,
      Launch launch,
      String ticket,
      @Nullable Account account,
      BooleanSupplier wanted) {
    String user() {
      return grant.user();
    }
  }

  private interface Use {
    void of(Path cached) throws IOException;
  }

  private final WorkerExecutor workers;

  /** Large files have threads of their own, so that no launch or stop waits for them. */
  private final PerUserWorkers bulkWorkers;

  private final PerUserLimiter longLists = new PerUserLimiter(2);

  /** What is being written into the cache, and for which container. */
  private final Map<Path, ContainerId> drafts = new HashMap<>();

  private final NodeFolder folder;
  private final FileCache cache;
  private final BlobClient blobs;
  private final Downloads downloads;

  public Localizer(
      Vertx vertx,
      WorkerExecutor workers,
      NodeFolder folder,
      FileCache cache,
      BlobClient blobs,
      Downloads downloads) {
    this.workers = workers;
    this.bulkWorkers = new PerUserWorkers(vertx, "weft-large-files", 2);
    this.folder = folder;
    this.cache = cache;
    this.blobs = blobs;
    this.downloads = downloads;
  }

  /** Ships one file after another into a working directory that exists. */
  public Future<Void> ship(Order order) {
    TaskFiles more = order.launch().taskFiles();
    Future<Void> shipped = inTurn(order.launch().files(), file -> install(order, file));
    return more.inputs().isEmpty() && more.checkpoint() == null
        ? shipped
        : shipped.compose(previous -> shipInputs(order));
  }

  /** The task's line of its {@code each} file. */
  public Future<String> item(Order order, FileRef items, int number) {
    String key = Downloads.keyOf(order, items);
    Function<Path, Future<?>> makeIndex =
        index ->
            cache.use(
                key,
                download(order, items, "Grant " + order.ticket()),
                file -> runBySize(order, file, () -> ItemIndex.write(items.name(), file, index)));
    return blobs.whileWanted(
        order.wanted(),
        () ->
            cache.use(
                key + ItemIndex.KEY_SUFFIX,
                makeIndex,
                index ->
                    workers.executeBlocking(
                        () -> ItemIndex.item(items.name(), index, number), false)));
  }

  /** What is being downloaded or unpacked into the cache for a container just now. */
  List<Path> draftsFor(ContainerId id) {
    return drafts.keySet().stream().filter(draft -> id.equals(drafts.get(draft))).toList();
  }

  private Future<Void> install(Order order, FileRef file) {
    Path workDir = folder.workDir(order.grant().id());
    AtomicBoolean begun = new AtomicBoolean();
    return bring(
        order,
        file,
        "Grant " + order.ticket(),
        cached -> {
          if (begun.getAndSet(true)) {
            Workspace.uninstall(file, workDir);
          }
          Workspace.install(cached, file, workDir, order.account() != null);
        });
  }

  /** What belongs in the working directory itself is the task's checkpoint. */
  private Future<Void> unpack(Order order, SavedFiles saved) {
    Path workDir = folder.workDir(order.grant().id());
    String checkpoint = saved.folder().isEmpty() ? order.launch().taskFiles().checkpoint() : null;
    return bring(
        order,
        new FileRef(checkpoint == null ? "its inputs" : "its checkpoint", saved.sha256(), false),
        blobs.proof(saved.sha256()),
        checkpoint == null
            ? zip -> Workspace.unpack(zip, saved, workDir)
            : zip -> Workspace.restore(zip, checkpoint, workDir));
  }

  /** Two inputs may name the same file, as a group and one path of it do. */
  private static List<SavedFiles> withoutOverlap(SavedFiles... inputs) {
    Map<String, List<SavedFiles>> byFolder = new LinkedHashMap<>();
    Stream.of(inputs)
        .sorted(Comparator.comparingInt(saved -> saved.only().length()))
        .forEach(
            saved -> {
              List<SavedFiles> wider =
                  byFolder.computeIfAbsent(saved.folder(), first -> new ArrayList<>());
              if (wider.stream()
                  .noneMatch(each -> Zips.holds(each.only(), Path.of(saved.only())))) {
                wider.add(saved);
              }
            });
    return byFolder.values().stream().flatMap(List::stream).toList();
  }

  private Future<Void> shipInputs(Order order) {
    Path list = folder.inputList(order.grant().id());
    Supplier<Future<Void>> shipping =
        () ->
            workers
                .executeBlocking(
                    () ->
                        withoutOverlap(Codec.decode(Files.readAllBytes(list), SavedFiles[].class)),
                    false)
                .compose(inputs -> inTurn(inputs, saved -> unpack(order, saved)));
    return blobs
        .whileWanted(
            order.wanted(), () -> blobs.download("inputs", "Grant " + order.ticket(), list))
        .compose(here -> workers.executeBlocking(() -> Files.size(list), false))
        .compose(
            bytes -> {
              if (bytes > MAX_LIST_BYTES) {
                return Future.failedFuture(
                    new LaunchFailure(
                        "the list of its inputs is over " + Sizes.format(MAX_LIST_BYTES)));
              }
              return bytes < LONG_LIST_BYTES
                  ? shipping.get()
                  : longLists.run(order.user(), shipping);
            });
  }

  private Future<Void> bring(Order order, FileRef file, String authorization, Use use) {
    String key = Downloads.keyOf(order, file);
    Function<Path, Future<?>> download = download(order, file, authorization);
    Function<Path, Future<?>> unpack =
        noted(
            order,
            tree ->
                cache.use(
                    key,
                    download,
                    archive ->
                        bulkWorkers.run(
                            order.user(),
                            () ->
                                Archive.unpack(
                                    archive, tree, downloads.maxBytes(), order.wanted()))));
    Function<Path, Future<Void>> install =
        cached ->
            runBySize(
                order,
                cached,
                () -> {
                  if (!order.wanted().getAsBoolean()) {
                    throw new IOException("it was stopped");
                  }
                  use.of(cached);
                });
    return blobs
        .whileWanted(
            order.wanted(),
            () ->
                file.unpack()
                    ? cache.use(key + "-unpacked", unpack, install)
                    : cache.use(key, download, install))
        .recover(
            cause -> {
              String problem =
                  "cannot get "
                      + (file.url() == null ? file.name() : Secrets.shownUrl(file.url()))
                      + ": "
                      + IoErrors.describe(cause);
              return Future.failedFuture(
                  cause instanceof LaunchFailure || cause instanceof Refusal
                      ? new LaunchFailure(problem)
                      : new IOException(problem));
            });
  }

  private Function<Path, Future<?>> download(Order order, FileRef file, String authorization) {
    return noted(order, draft -> downloads.fetch(order, file, authorization, draft));
  }

  private Function<Path, Future<?>> noted(Order order, Function<Path, Future<?>> maker) {
    return draft -> {
      drafts.put(draft, order.grant().id());
      return maker.apply(draft).andThen(done -> drafts.remove(draft));
    };
  }

  private Future<Void> runBySize(Order order, Path path, DiskTask task) {
    return workers
        .executeBlocking(
            () -> Files.size(path) >= LARGE_FILE_BYTES || Files.isDirectory(path), false)
        .compose(large -> large ? bulkWorkers.run(order.user(), task) : task.runOn(workers));
  }

  /** Not a chain of futures, since a failure would run through all of its links on one stack. */
  private static <T> Future<Void> inTurn(List<T> all, Function<T, Future<Void>> step) {
    return Future.future(done -> next(all.iterator(), step, done));
  }

  private static <T> void next(
      Iterator<T> rest, Function<T, Future<Void>> step, Promise<Void> done) {
    if (rest.hasNext()) {
      step.apply(rest.next()).onComplete(one -> next(rest, step, done), done::fail);
    } else {
      done.complete();
    }
  }
}
