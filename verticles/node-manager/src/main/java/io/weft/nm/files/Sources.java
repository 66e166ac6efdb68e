package io.weft.nm.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.api.Durations;
import io.weft.api.Sizes;
import io.weft.nm.process.LaunchFailure;
import io.weft.nm.users.Account;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.document.Secrets;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.UnknownHostException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads a file from its URL. This blocks. */
public final class Sources {
  private static final Duration SILENCE = Duration.ofSeconds(30);
  private static final Duration LONGEST = Duration.ofMinutes(30);
  private static final int TRIES = 3;
  private static final int MAX_REDIRECTS = 5;
  private static final int BUFFER_BYTES = 1 << 16;

  /** Reads the URLs that are neither {@code file:} nor {@code http(s):}. */
  public interface Others {
    InputStream open(URI url, String user) throws IOException;
  }

  private final long maxBytes;
  private final Others others;

  public Sources(long maxBytes, Others others) {
    this.others = others;
    this.maxBytes = maxBytes;
  }

  /** A {@link LaunchFailure} means that the source is at fault, and not this node. */
  void read(String url, String user, @Nullable Account account, Path draft) throws IOException {
    URI source = URI.create(url);
    for (int tried = 1; ; tried++) {
      try {
        if (source.getScheme().equalsIgnoreCase("file")) {
          readLocal(Path.of(source.getPath()), account, draft);
        } else if (url.matches("(?i)https?:.*")) {
          download(source, draft);
        } else {
          try (InputStream in = others.open(source, user)) {
            save(in, draft);
          }
        }
        return;
      } catch (IOException e) {
        if (e instanceof LaunchFailure
            || e instanceof FileSystemException
            || IoErrors.isDiskFull(e)) {
          throw e;
        }
        if (tried == TRIES) {
          throw new LaunchFailure(
              e instanceof UnknownHostException
                  ? "its host is not known"
                  : IoErrors.describe(e).replace(url, Secrets.shownUrl(url)));
        }
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(250L * tried));
      }
    }
  }

  long maxBytes() {
    return maxBytes;
  }

  /**
   * Where clouds hand out a host's credentials. A firewall that keeps users from there lets root
   * through.
   */
  static boolean isOffLimits(InetAddress address) {
    return address.isLinkLocalAddress();
  }

  /** With the container's rights, so that no user gets a file that only the node may read. */
  @SuppressWarnings("FutureReturnValueIgnored") // Destroying a process cannot fail.
  private void readLocal(Path file, @Nullable Account account, Path draft) throws IOException {
    Process cat =
        new ProcessBuilder(
                Account.command(
                    account,
                    "/bin/sh",
                    "-c",
                    "test -f \"$0\" && exec cat -- \"$0\"",
                    file.toString()))
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();
    // Completing it early removes its timer, which would otherwise hold the process until it fires.
    CompletableFuture<Process> over =
        new CompletableFuture<Process>()
            .completeOnTimeout(cat, LONGEST.toSeconds(), TimeUnit.SECONDS);
    over.thenAccept(Process::destroyForcibly);
    try (InputStream in = cat.getInputStream()) {
      cat.getOutputStream().close();
      save(in, draft);
      if (cat.onExit().join().exitValue() != 0) {
        throw new LaunchFailure(
            "it is no plain file that "
                + (account == null ? "the node" : account.name())
                + " may read");
      }
    } finally {
      over.complete(cat);
    }
  }

  private void download(URI first, Path draft) throws IOException {
    URI url = first;
    for (int redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      HttpURLConnection connection = open(url);
      try {
        int status = connection.getResponseCode();
        String location = connection.getHeaderField("Location");
        if (status == HttpURLConnection.HTTP_OK) {
          requireSmall(connection.getContentLengthLong());
          if (save(connection.getInputStream(), draft) < connection.getContentLengthLong()) {
            throw new IOException("the reply ends early");
          }
          return;
        }
        if (status / 100 != 3 || location == null) {
          String answer = "its server answered with HTTP " + status;
          throw status >= 500 ? new IOException(answer) : new LaunchFailure(answer);
        }
        url = redirected(url, location);
      } finally {
        connection.disconnect();
      }
    }
    throw new LaunchFailure("it is redirected more than " + MAX_REDIRECTS + " times");
  }

  private static URI redirected(URI from, String location) throws LaunchFailure {
    try {
      URI to = from.resolve(new URI(location));
      if (to.getHost() != null
          && ("https".equalsIgnoreCase(to.getScheme())
              || from.getScheme().equalsIgnoreCase(to.getScheme()))) {
        return to;
      }
      throw new LaunchFailure("it is redirected to a URL of another kind");
    } catch (URISyntaxException e) {
      throw new LaunchFailure("it is redirected to a malformed URL");
    }
  }

  private static HttpURLConnection open(URI url) throws IOException {
    if (Stream.of(InetAddress.getAllByName(url.getHost())).anyMatch(Sources::isOffLimits)) {
      throw new LaunchFailure("nodes fetch nothing from a link-local address");
    }
    HttpURLConnection connection = (HttpURLConnection) url.toURL().openConnection();
    connection.setInstanceFollowRedirects(false);
    connection.setConnectTimeout((int) SILENCE.toMillis());
    connection.setReadTimeout((int) SILENCE.toMillis());
    connection.setRequestProperty("Accept", "*/*");
    if (url.getUserInfo() != null) {
      connection.setRequestProperty(
          "Authorization",
          "Basic " + Base64.getEncoder().encodeToString(url.getUserInfo().getBytes(UTF_8)));
    }
    return connection;
  }

  private long save(InputStream in, Path draft) throws IOException {
    long deadline = System.nanoTime() + LONGEST.toNanos();
    byte[] buffer = new byte[BUFFER_BYTES];
    long bytes = 0;
    try (OutputStream out = Files.newOutputStream(draft)) {
      for (int count = in.read(buffer); count >= 0; count = in.read(buffer)) {
        bytes += count;
        requireSmall(bytes);
        if (System.nanoTime() - deadline > 0) {
          throw new LaunchFailure("it takes longer than " + Durations.format(LONGEST));
        }
        out.write(buffer, 0, count);
      }
    }
    return bytes;
  }

  private void requireSmall(long bytes) throws LaunchFailure {
    if (bytes > maxBytes) {
      throw new LaunchFailure(
          "it is over " + Sizes.format(maxBytes) + " (the node's 'files.maxSize')");
    }
  }
}
