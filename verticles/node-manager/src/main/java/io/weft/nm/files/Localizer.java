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

/**
 * Fetches a container's files through the cache, and puts them into its working directory. Use it
 * on the node's context.
 */
public final class Localizer {
  private static final long LARGE_FILE_BYTES = 4 * Sizes.MIB;

  /**
   * A list of inputs is held in memory, so only a few long lists of each user are processed at a
   * time.
   */
  private static final long LONG_LIST_BYTES = Sizes.MIB;

  private static final long MAX_LIST_BYTES = 64 * Sizes.MIB;

  /**
   * One container that waits for its files.
   *
   * @param wanted false once the container has been stopped; any thread may call
   */
  public record Request(
      Grant grant,
      Launch launch,
      String ticket,
      @Nullable Account account,
      BooleanSupplier wanted) {
    String user() {
      return grant.user();
    }
  }

  private interface CachedFileAction {
    void run(Path cached) throws IOException;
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

  /** Puts one file after another into the container's working directory, which must exist. */
  public Future<Void> localize(Request request) {
    TaskFiles taskFiles = request.launch().taskFiles();
    Future<Void> installed = sequentially(request.launch().files(), file -> install(request, file));
    return taskFiles.inputs().isEmpty() && taskFiles.checkpoint() == null
        ? installed
        : installed.compose(previous -> localizeInputs(request));
  }

  /** The task's line of its {@code each} file. */
  public Future<String> item(Request request, FileRef items, int number) {
    String key = Downloads.keyOf(request, items);
    Function<Path, Future<?>> makeIndex =
        index ->
            cache.use(
                key,
                download(request, items, "Grant " + request.ticket()),
                file -> runBySize(request, file, () -> ItemIndex.write(items.name(), file, index)));
    return blobs.retryWhileWanted(
        request.wanted(),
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

  private Future<Void> install(Request request, FileRef file) {
    Path workDir = folder.workDir(request.grant().id());
    AtomicBoolean begun = new AtomicBoolean();
    return withCached(
        request,
        file,
        "Grant " + request.ticket(),
        cached -> {
          if (begun.getAndSet(true)) {
            WorkDirFiles.uninstall(file, workDir);
          }
          WorkDirFiles.install(cached, file, workDir, request.account() != null);
        });
  }

  /** Saved files that name no folder are the task's checkpoint, and all others are inputs. */
  private Future<Void> unpack(Request request, SavedFiles saved) {
    Path workDir = folder.workDir(request.grant().id());
    String checkpoint = saved.folder().isEmpty() ? request.launch().taskFiles().checkpoint() : null;
    return withCached(
        request,
        new FileRef(checkpoint == null ? "its inputs" : "its checkpoint", saved.sha256(), false),
        blobs.peerAuthorization(saved.sha256()),
        checkpoint == null
            ? zip -> WorkDirFiles.unpack(zip, saved, workDir)
            : zip -> WorkDirFiles.restore(zip, checkpoint, workDir));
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

  private Future<Void> localizeInputs(Request request) {
    Path list = folder.inputList(request.grant().id());
    Supplier<Future<Void>> unpackAll =
        () ->
            workers
                .executeBlocking(
                    () ->
                        withoutOverlap(Codec.decode(Files.readAllBytes(list), SavedFiles[].class)),
                    false)
                .compose(inputs -> sequentially(inputs, saved -> unpack(request, saved)));
    return blobs
        .retryWhileWanted(
            request.wanted(), () -> blobs.download("inputs", "Grant " + request.ticket(), list))
        .compose(here -> workers.executeBlocking(() -> Files.size(list), false))
        .compose(
            bytes -> {
              if (bytes > MAX_LIST_BYTES) {
                return Future.failedFuture(
                    new LaunchFailure(
                        "the list of its inputs is over " + Sizes.format(MAX_LIST_BYTES)));
              }
              return bytes < LONG_LIST_BYTES
                  ? unpackAll.get()
                  : longLists.run(request.user(), unpackAll);
            });
  }

  private Future<Void> withCached(
      Request request, FileRef file, String authorization, CachedFileAction action) {
    String key = Downloads.keyOf(request, file);
    Function<Path, Future<?>> download = download(request, file, authorization);
    Function<Path, Future<?>> unpack =
        trackingDraft(
            request,
            tree ->
                cache.use(
                    key,
                    download,
                    archive ->
                        bulkWorkers.run(
                            request.user(),
                            () ->
                                Archive.unpack(
                                    archive, tree, downloads.maxBytes(), request.wanted()))));
    Function<Path, Future<Void>> install =
        cached ->
            runBySize(
                request,
                cached,
                () -> {
                  if (!request.wanted().getAsBoolean()) {
                    throw new IOException("it was stopped");
                  }
                  action.run(cached);
                });
    return blobs
        .retryWhileWanted(
            request.wanted(),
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

  private Function<Path, Future<?>> download(Request request, FileRef file, String authorization) {
    return trackingDraft(request, draft -> downloads.fetch(request, file, authorization, draft));
  }

  private Function<Path, Future<?>> trackingDraft(
      Request request, Function<Path, Future<?>> maker) {
    return draft -> {
      drafts.put(draft, request.grant().id());
      return maker.apply(draft).andThen(done -> drafts.remove(draft));
    };
  }

  private Future<Void> runBySize(Request request, Path path, DiskTask task) {
    return workers
        .executeBlocking(
            () -> Files.size(path) >= LARGE_FILE_BYTES || Files.isDirectory(path), false)
        .compose(large -> large ? bulkWorkers.run(request.user(), task) : task.runOn(workers));
  }

  /**
   * Runs one step after another. The steps are not composed into a chain of futures, since a
   * failure would run through the whole chain on one stack.
   */
  private static <T> Future<Void> sequentially(List<T> all, Function<T, Future<Void>> step) {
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
