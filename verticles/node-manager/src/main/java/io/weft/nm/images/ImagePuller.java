package io.weft.nm.images;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.api.Image;
import io.weft.api.Sizes;
import io.weft.cluster.host.Disk;
import io.weft.cluster.host.FileOwners;
import io.weft.cluster.host.Programs;
import io.weft.nm.users.Account;
import io.weft.protocol.Codec;
import io.weft.protocol.Digests;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Turns an image into a tree of files that belong to a container's account. These calls block. They
 * throw {@link PullFailure}, or {@link CancellationException} once the result is not wanted.
 *
 * @param maxBytes the most that the layers may take, packed or unpacked
 * @param stall how long a registry may send next to nothing
 * @param firstBackoff the wait before the second try, which doubles with each further try
 */
public record ImagePuller(long maxBytes, Duration stall, Duration firstBackoff) {
  private static final int TRIES = 4;
  private static final Duration STALL = Duration.ofMinutes(1);
  private static final Duration FIRST_BACKOFF = Duration.ofSeconds(1);

  /** An archive is extracted before it is copied, so its layers lie on the disk twice. */
  private static final int ARCHIVE_COPIES = 2;

  /**
   * One image to get. The calling thread calls {@code wanted} and {@code progress}.
   *
   * @param env the variables for reaching a registry, such as {@code HTTPS_PROXY}
   */
  public record Request(
      Image image,
      @Nullable Account account,
      Map<String, String> env,
      BooleanSupplier wanted,
      Consumer<Progress> progress) {
    void requireWanted() {
      if (!wanted.getAsBoolean()) {
        throw new CancellationException("it was stopped");
      }
    }
  }

  /**
   * How far a pull has come.
   *
   * @param totalBytes 0 while it is unknown
   * @param note what goes on besides a download, or null
   */
  public record Progress(long doneBytes, long totalBytes, @Nullable String note) {}

  private interface Attempt<T> {
    T run() throws IOException;
  }

  public ImagePuller(long maxBytes) {
    this(maxBytes, STALL, FIRST_BACKOFF);
  }

  /** Asks the registry for the digest that an image's tag has now. */
  public String resolve(Request request) throws IOException {
    String tag = ":" + requireNonNull(request.image().reference()).tag();
    byte[] manifest = retrying(request, () -> fetchManifest(request, tag));
    return "sha256:" + Digests.sha256(manifest);
  }

  /** Throws unless the registry serves this digest to the request's login. */
  public void requireAccess(Request request, String digest) throws IOException {
    request.progress().accept(new Progress(0, 0, "checking its login"));
    retrying(request, () -> fetchManifest(request, "@" + digest));
  }

  /**
   * Fills {@code draft}, and returns how much of the disk it takes. Nothing is synced yet.
   *
   * @param digest what to pull from the registry. An archive must already lie in the draft.
   */
  public long pull(Request request, String digest, ImageFolder draft) throws IOException {
    draft.create(request.account());
    Skopeo skopeo = new Skopeo(request);
    long layerBytes = 0;
    if (request.image().archive() == null) {
      layerBytes = manifestForThisNode(request, digest).layerBytes();
      download(request, digest, layerBytes, draft);
    } else {
      request.progress().accept(new Progress(0, 0, "reading its archive"));
      skopeo.copy(
          FileOwners.permit(draft.archive(), "r--r--r--"),
          draft.scratch(),
          watch(request).measuring(draft.scratch(), bytes -> requireSmall(bytes / ARCHIVE_COPIES)));
      Files.delete(draft.archive());
    }
    request.progress().accept(new Progress(layerBytes, layerBytes, "unpacking"));
    JsonNode config =
        Manifest.json(skopeo.config(draft.scratch(), watch(request)), "configuration");
    Manifest.requirePlatform(config);
    Files.write(draft.config(), Codec.encode(config.path("config")));
    unpack(request, draft);
    Disk.deleteTree(draft.scratch());
    addAccount(request, draft);
    long bytes = ImageFolder.bytesOf(draft.root(), watch(request));
    requireSmall(bytes);
    return bytes;
  }

  private byte[] fetchManifest(Request request, String suffix) throws IOException {
    return new Skopeo(request).manifest(suffix, watch(request).stallingAfter(stall));
  }

  /** Each manifest is retried by itself, since a registry counts its fetches against a limit. */
  private Manifest manifestForThisNode(Request request, String digest) throws IOException {
    Manifest named = Manifest.parse(retrying(request, () -> fetchManifest(request, "@" + digest)));
    if (!named.isIndex()) {
      return named;
    }
    String own = "@" + named.digestForThisNode();
    return Manifest.parse(retrying(request, () -> fetchManifest(request, own)));
  }

  private void download(Request request, String digest, long total, ImageFolder draft)
      throws IOException {
    requireSmall(total);
    Watchdog.Meter meter =
        bytes -> {
          requireSmall(bytes);
          request.progress().accept(new Progress(Math.min(bytes, total), total, null));
        };
    Skopeo skopeo = new Skopeo(request);
    retrying(
        request,
        () -> {
          request.progress().accept(new Progress(0, total, null));
          skopeo.removePartialLayers(draft.scratch(), watch(request));
          skopeo.copy(
              digest,
              draft.scratch(),
              watch(request).stallingAfter(stall).measuring(draft.scratch(), meter));
          return total;
        });
  }

  private void unpack(Request request, ImageFolder draft) throws IOException {
    Jail.withPrograms(request.account())
        .mount(draft.scratch(), "")
        .mount(draft.root(), "rootfs")
        .run(
            watch(request).measuring(draft.root(), this::requireSmall),
            List.of(
                Programs.named("umoci"),
                "--log=error",
                "raw",
                "unpack",
                "--rootless",
                "--image=" + Skopeo.LAYOUT,
                "rootfs"))
        .outputOr(PullFailure.Kind.REFUSED, "it cannot be unpacked");
  }

  private static void addAccount(Request request, ImageFolder draft) throws IOException {
    Account account = request.account();
    String name = account == null ? System.getProperty("user.name") : account.name();
    try (InputStream script = requireNonNull(ImagePuller.class.getResourceAsStream("passwd.pl"))) {
      Jail.withPrograms(account)
          .mount(draft.root(), "rootfs")
          .input(script.readAllBytes())
          .run(watch(request), List.of(Programs.named("perl"), "-", "rootfs", name))
          .outputOr(PullFailure.Kind.UNSUITABLE, "its user cannot be added to it");
    }
  }

  private static Watchdog watch(Request request) {
    return new Watchdog(request::requireWanted, System::nanoTime);
  }

  private void requireSmall(long bytes) throws PullFailure {
    if (bytes > maxBytes) {
      throw new PullFailure(
          PullFailure.Kind.UNSUITABLE,
          "it takes over " + Sizes.format(maxBytes) + " (the node's 'files.maxSize')");
    }
  }

  private <T> T retrying(Request request, Attempt<T> attempt) throws IOException {
    for (int tried = 1; ; tried++) {
      try {
        return attempt.run();
      } catch (PullFailure e) {
        if (e.kind() != PullFailure.Kind.TRANSIENT || tried == TRIES) {
          throw e;
        }
        request.progress().accept(new Progress(0, 0, "trying again, since " + e.getMessage()));
        Backoff.await(firstBackoff.multipliedBy(1L << (tried - 1)), request::requireWanted);
      }
    }
  }
}
