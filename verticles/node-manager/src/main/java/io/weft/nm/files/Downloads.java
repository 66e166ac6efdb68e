package io.weft.nm.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.weft.api.FileRef;
import io.weft.api.Refusal;
import io.weft.api.Sizes;
import io.weft.nm.launch.LaunchFailure;
import io.weft.protocol.Digests;
import io.weft.protocol.Grant;
import io.weft.protocol.Pin;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.document.Secrets;
import io.weft.protocol.session.Frame;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gets a file's content from the ResourceManager or from its URL, and checks it. Use it on the
 * node's context.
 *
 * <p>The file behind a URL can change. So unless the URL has a checksum, the first node to read it
 * <i>pins</i> its content in the journal, for that job or that version of a service. The node also
 * uploads a copy of a small file, from which the others are served.
 */
public final class Downloads {
  private static final Logger LOG = LoggerFactory.getLogger(Downloads.class);
  private static final long MAX_COPY_BYTES = 64 * Sizes.MIB;

  private final PerUserLimiter transfers = new PerUserLimiter(4);
  private final PerUserWorkers readers;
  private final PerUserWorkers hashers;
  private final BlobClient blobs;
  private final Sources sources;
  private final Function<Frame, Future<Frame>> resourceManager;

  public Downloads(
      Vertx vertx,
      BlobClient blobs,
      Sources sources,
      Function<Frame, Future<Frame>> resourceManager) {
    this.resourceManager = resourceManager;
    this.readers = new PerUserWorkers(vertx, "weft-sources", 8);
    this.hashers = new PerUserWorkers(vertx, "weft-checksums", 2);
    this.blobs = blobs;
    this.sources = sources;
  }

  /** A file's key in the cache. Files with the same key have the same content. */
  static String keyOf(Localizer.Request request, FileRef file) {
    String owner = isForAllUsers(file) ? "public" : ownerOf(request);
    if (!file.sha256().isEmpty()) {
      return owner + "-" + file.sha256();
    }
    return owner + "-" + hash((needsPin(file) ? scopeOf(request) : "") + file.url());
  }

  /** How the keys of a user's own entries begin. */
  static String ownerOf(Localizer.Request request) {
    return hash(request.user()).substring(0, 32);
  }

  /** Names the job, or the version of a service, for which a pin holds. */
  static String scopeOf(Localizer.Request request) {
    int version = request.grant().work() instanceof Grant.Command work ? work.task().version() : 1;
    return request.grant().app() + " " + version + " ";
  }

  long maxBytes() {
    return sources.maxBytes();
  }

  /**
   * Writes the file's content to {@code draft}. {@code authorization} is used only if the file is
   * an upload.
   */
  Future<Void> fetch(Localizer.Request request, FileRef file, String authorization, Path draft) {
    String url = file.url();
    if (url == null) {
      return fromUploads(request, file.sha256(), authorization, draft);
    }
    if (needsPin(file)) {
      return requestPin(request, hash(url), null)
          .compose(
              pin ->
                  pin.isPresent() && pin.get().kept()
                      ? fromCopy(request, pin.get(), draft)
                      : readPinned(request, url, pin, draft));
    }
    return read(request, url, draft)
        .compose(
            found ->
                file.sha256().isEmpty() || found.equals(file.sha256())
                    ? Future.succeededFuture()
                    : Future.failedFuture(new LaunchFailure(mismatch(found, file.sha256()))));
  }

  /** Writes an upload of the container's launch to {@code draft}, and outlasts a takeover. */
  Future<Void> fetchUpload(Localizer.Request request, FileRef upload, Path draft) {
    return blobs.retryWhileWanted(
        request.wanted(),
        () -> fromUploads(request, upload.sha256(), "Grant " + request.ticket(), draft));
  }

  /**
   * A {@code file:} is read by a process of its user's, who could make that process deliver
   * anything. So other users get the copy only if a checksum vouches for it.
   */
  private static boolean isForAllUsers(FileRef file) {
    return file.shared()
        && !(file.sha256().isEmpty() && String.valueOf(file.url()).matches("(?i)file:.*"));
  }

  /** A fragment such as {@code #v2} is its user's promise that the content never changes. */
  private static boolean needsPin(FileRef file) {
    return file.sha256().isEmpty() && !String.valueOf(file.url()).contains("#");
  }

  private Future<Void> readPinned(
      Localizer.Request request, String url, Optional<Pin> known, Path draft) {
    return read(request, url, draft)
        .compose(
            found ->
                known
                    .map(Future::succeededFuture)
                    .orElseGet(() -> offerPin(request, url, found, draft))
                    .compose(pin -> matchPin(request, pin, found, draft)));
  }

  /** Offers what this node has read as the pin. The result differs if another node was first. */
  private Future<Pin> offerPin(Localizer.Request request, String url, String found, Path draft) {
    return keepCopy(request, url, found, draft)
        .compose(kept -> requestPin(request, hash(url), new Pin(found, kept)))
        .map(Optional::orElseThrow);
  }

  private Future<Void> matchPin(Localizer.Request request, Pin pin, String found, Path draft) {
    if (pin.sha256().equals(found)) {
      return Future.succeededFuture();
    }
    return pin.kept()
        ? fromCopy(request, pin, draft)
        : Future.failedFuture(
            new LaunchFailure(
                mismatch(found, pin.sha256())
                    + " as when this job or version first read it; put that content back, or"
                    + " submit a new job or version"));
  }

  /**
   * Only a web server's file is copied. A node's own file may be meant for that node alone, and
   * must not be silently replaced by another node's file.
   */
  private Future<Boolean> keepCopy(
      Localizer.Request request, String url, String sha256, Path draft) {
    if (!url.matches("(?i)https?:.*")) {
      return Future.succeededFuture(false);
    }
    return hashers
        .call(request.user(), () -> Files.size(draft))
        .compose(
            bytes ->
                bytes > MAX_COPY_BYTES
                    ? Future.succeededFuture(false)
                    : blobs
                        .upload(
                            draft, sha256, "?outputOf=" + request.grant().id(), failure -> false)
                        .map(true))
        .otherwise(
            cause -> {
              LOG.warn(
                  "no copy of {} is kept: {}", Secrets.shownUrl(url), IoErrors.describe(cause));
              return false;
            });
  }

  private Future<Void> fromCopy(Localizer.Request request, Pin pin, Path draft) {
    return fromUploads(request, pin.sha256(), blobs.peerAuthorization(pin.sha256()), draft);
  }

  /** Asks the ResourceManager for a URL's or a tag's pin, and keeps trying through a takeover. */
  Future<Optional<Pin>> requestPin(Localizer.Request request, String source, @Nullable Pin found) {
    Frame question = new Frame.PinSource(request.grant().id(), source, found);
    return blobs.retryWhileWanted(
        request.wanted(),
        () ->
            resourceManager
                .apply(question)
                .map(reply -> Optional.ofNullable(((Frame.Pinned) reply).pin()))
                .recover(
                    cause ->
                        Future.failedFuture(
                            cause instanceof Refusal refusal
                                    && refusal.kind() == Refusal.Kind.TOO_LARGE
                                ? new LaunchFailure(IoErrors.describe(cause))
                                : new IOException(IoErrors.describe(cause)))));
  }

  private Future<Void> fromUploads(
      Localizer.Request request, String sha256, String authorization, Path draft) {
    return transfers
        .run(request.user(), () -> blobs.download(sha256, authorization, draft))
        .compose(here -> hashers.call(request.user(), () -> Digests.sha256(draft)))
        .compose(
            found ->
                found.equals(sha256)
                    ? Future.succeededFuture()
                    : Future.failedFuture(new IOException(mismatch(found, sha256))));
  }

  /** Returns the SHA-256 of the content. */
  private Future<String> read(Localizer.Request request, String url, Path draft) {
    return readers.call(
        request.user(),
        () -> {
          sources.read(
              new Sources.Request(
                  url, request.user(), request.account(), request.launch().env(), request.wanted()),
              draft);
          return Digests.sha256(draft);
        });
  }

  private static String mismatch(String found, String wanted) {
    return "it has the SHA-256 " + found + ", and not " + wanted;
  }

  static String hash(String text) {
    return Digests.sha256(text.getBytes(UTF_8));
  }
}
