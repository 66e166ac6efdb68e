package io.weft.nm.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.WorkerExecutor;
import io.weft.api.FileRef;
import io.weft.api.Launch;
import io.weft.api.Refusal;
import io.weft.api.Sizes;
import io.weft.api.TaskFiles;
import io.weft.cluster.DiskTask;
import io.weft.nm.process.LaunchFailure;
import io.weft.nm.process.NodeFolder;
import io.weft.nm.process.Workspace;
import io.weft.nm.users.Account;
import io.weft.protocol.Codec;
import io.weft.protocol.Digests;
import io.weft.protocol.Grant;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.document.Secrets;
import io.weft.protocol.report.SavedFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Brings containers their files, through the cache. Use it on the node's context. */
public final class Shipper {
  private static final long LARGE_FILE_BYTES = 4 * Sizes.MIB;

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
      BooleanSupplier wanted) {}

  private interface Use {
    void of(Path cached) throws IOException;
  }

  private final WorkerExecutor workers;

  /**
   * Large files and other people's servers have threads of their own, so that no launch or stop
   * waits for them.
   */
  private final WorkerExecutor bulkWorkers;

  private final WorkerExecutor fetchers;
  private final NodeFolder folder;
  private final Cache cache;
  private final Blobs blobs;
  private final Sources sources;

  public Shipper(
      Vertx vertx,
      WorkerExecutor workers,
      NodeFolder folder,
      Cache cache,
      Blobs blobs,
      Sources sources) {
    this.workers = workers;
    this.bulkWorkers =
        vertx.createSharedWorkerExecutor("weft-large-files", 2, 10, TimeUnit.MINUTES);
    this.fetchers = vertx.createSharedWorkerExecutor("weft-sources", 16, 2, TimeUnit.HOURS);
    this.folder = folder;
    this.cache = cache;
    this.blobs = blobs;
    this.sources = sources;
  }

  /** Ships one file after another into a working directory that exists. */
  public Future<Void> ship(Order order) {
    Path workDir = folder.workDir(order.grant().id());
    TaskFiles more = order.launch().taskFiles();
    Future<Void> shipped =
        inTurn(
            order.launch().files(),
            file ->
                bring(
                    order,
                    file,
                    "Grant " + order.ticket(),
                    cached -> Workspace.install(cached, file, workDir, order.account() != null)));
    return more.inputs().isEmpty() && more.checkpoint() == null
        ? shipped
        : shipped
            .compose(previous -> listInputs(order))
            .compose(
                inputs ->
                    inTurn(
                        inputs,
                        saved ->
                            bring(
                                order,
                                new FileRef("inputs", saved.sha256(), false),
                                blobs.proof(saved.sha256()),
                                zip -> Workspace.unpack(zip, saved, workDir))));
  }

  /** The task's line of its {@code each} file. */
  public Future<String> item(Order order, FileRef items, int number) {
    String key = keyOf(order, items);
    Function<Path, Future<Long>> makeIndex =
        index ->
            cache.use(
                key,
                draft -> fetch(order, items, "Grant " + order.ticket(), draft),
                file ->
                    workers.executeBlocking(
                        () -> ItemIndex.write(items.name(), file, index), false));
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

  private Future<List<SavedFiles>> listInputs(Order order) {
    Path list = folder.inputList(order.grant().id());
    return blobs
        .whileWanted(
            order.wanted(), () -> blobs.download("inputs", "Grant " + order.ticket(), list))
        .compose(
            here ->
                workers.executeBlocking(
                    () -> List.of(Codec.decode(Files.readAllBytes(list), SavedFiles[].class)),
                    false));
  }

  private Future<Void> bring(Order order, FileRef file, String authorization, Use use) {
    String key = keyOf(order, file);
    Function<Path, Future<Long>> download = draft -> fetch(order, file, authorization, draft);
    Function<Path, Future<Long>> unpack =
        tree ->
            cache.use(
                key,
                download,
                archive ->
                    bulkWorkers.executeBlocking(
                        () -> Archive.unpack(archive, tree, sources.maxBytes()), false));
    Function<Path, Future<Void>> install =
        cached ->
            runBySize(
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

  private Future<Long> fetch(Order order, FileRef file, String authorization, Path draft) {
    String url = file.url();
    DiskTask read =
        () -> sources.read(requireNonNull(url), order.grant().user(), order.account(), draft);
    DiskTask check =
        () -> {
          String found = file.sha256().isEmpty() ? "" : Digests.sha256(draft);
          if (!found.equals(file.sha256())) {
            String problem = "it has the SHA-256 " + found + ", and not " + file.sha256();
            throw url == null ? new IOException(problem) : new LaunchFailure(problem);
          }
        };
    return (url == null
            ? blobs.download(file.sha256(), authorization, draft)
            : read.runOn(fetchers))
        .compose(here -> runBySize(draft, check))
        .compose(checked -> workers.executeBlocking(() -> Files.size(draft), false));
  }

  /**
   * What has no checksum may change at its source, so each app fetches it anew, unless a fragment
   * names its version.
   */
  private static String keyOf(Order order, FileRef file) {
    String owner = file.shared() ? "public" : hash(order.grant().user()).substring(0, 32);
    String url = String.valueOf(file.url());
    return owner
        + "-"
        + (file.sha256().isEmpty()
            ? hash(
                url.contains("#")
                    ? url
                    : order.grant().app() + " " + order.grant().user() + " " + url)
            : file.sha256());
  }

  private static String hash(String text) {
    return HexFormat.of().formatHex(Digests.sha256().digest(text.getBytes(UTF_8)));
  }

  private Future<Void> runBySize(Path path, DiskTask task) {
    return workers
        .executeBlocking(
            () -> Files.size(path) >= LARGE_FILE_BYTES || Files.isDirectory(path), false)
        .compose(large -> task.runOn(large ? bulkWorkers : workers));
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
