package io.weft.nm.files;

import io.weft.api.Durations;
import io.weft.api.Sizes;
import io.weft.nm.images.Backoff;
import io.weft.nm.launch.LaunchFailure;
import io.weft.nm.users.Account;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.document.Secrets;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.UnknownHostException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reads a file from its URL, with no more rights than its container has. This blocks. */
public final class Sources {
  private static final Duration READ_TIMEOUT = Duration.ofMinutes(30);
  private static final Duration FIRST_BACKOFF = Duration.ofMillis(250);

  /** How long the backoffs between a file's tries may take in all. */
  private static final Duration MAX_TOTAL_BACKOFF = Duration.ofMinutes(10);

  private static final int TRIES = 3;
  private static final int TRIES_WHILE_BUSY = 6;
  private static final int BUFFER_BYTES = 1 << 16;

  /** Reads the URLs that are neither {@code file:} nor {@code http(s):}. */
  public interface OtherSchemes {
    InputStream open(URI url, String user, Supplier<Socket> sockets) throws IOException;
  }

  /**
   * One file to read.
   *
   * @param env the variables of the container
   * @param wanted once it is false, the reading ends with a {@link CancellationException}
   */
  record Request(
      String url,
      String user,
      @Nullable Account account,
      Map<String, String> env,
      BooleanSupplier wanted) {
    void requireWanted() {
      if (!wanted.getAsBoolean()) {
        throw new CancellationException("it was stopped");
      }
    }
  }

  private final long maxBytes;
  private final OtherSchemes otherSchemes;
  private final Supplier<List<String>> readerPrefix;
  private final HttpSource http;

  /** {@code readerPrefix} gives what to put before the command that reads a local file. */
  public Sources(long maxBytes, OtherSchemes otherSchemes, Supplier<List<String>> readerPrefix) {
    this(
        maxBytes,
        otherSchemes,
        readerPrefix,
        new HttpSource(
            new Proxies(System.getenv()), new Connector(InetAddress::getAllByName, null)));
  }

  Sources(
      long maxBytes,
      OtherSchemes otherSchemes,
      Supplier<List<String>> readerPrefix,
      HttpSource http) {
    this.readerPrefix = readerPrefix;
    this.maxBytes = maxBytes;
    this.otherSchemes = otherSchemes;
    this.http = http;
  }

  /** A {@link LaunchFailure} means that the source is at fault, and not this node. */
  void read(Request request, Path draft) throws IOException {
    String url = request.url();
    Duration waited = Duration.ZERO;
    for (int tried = 1; ; tried++) {
      try {
        readOnce(request, draft);
        return;
      } catch (LaunchFailure | FileSystemException e) {
        throw e;
      } catch (IOException e) {
        if (IoErrors.isDiskFull(e)) {
          throw e;
        }
        String problem =
            e instanceof UnknownHostException
                ? "the host " + e.getMessage() + " is not known"
                : IoErrors.describe(e).replace(url, Secrets.shownUrl(url));
        if (tried >= (e instanceof HttpSource.Busy ? TRIES_WHILE_BUSY : TRIES)) {
          throw new LaunchFailure(problem);
        }
        Duration backoff = FIRST_BACKOFF.multipliedBy(1L << (tried - 1));
        if (e instanceof HttpSource.Busy busy && busy.retryAfter.compareTo(backoff) > 0) {
          backoff = busy.retryAfter;
        }
        waited = waited.plus(backoff);
        if (waited.compareTo(MAX_TOTAL_BACKOFF) > 0) {
          throw new LaunchFailure(
              problem + ", and asks for a wait of " + Durations.format(backoff));
        }
        Backoff.await(backoff, request::requireWanted);
      }
    }
  }

  long maxBytes() {
    return maxBytes;
  }

  private void readOnce(Request request, Path draft) throws IOException {
    request.requireWanted();
    URI source = URI.create(request.url());
    if (source.getScheme().equalsIgnoreCase("file")) {
      readLocal(Path.of(source.getPath()), request, draft);
    } else if (source.getScheme().matches("(?i)https?")) {
      http.get(
          request,
          (body, length) -> {
            requireSmall(length);
            save(body, request, draft);
          });
    } else {
      try (InputStream in =
          otherSchemes.open(source, request.user(), () -> UserSocket.of(request.account()))) {
        save(in, request, draft);
      }
    }
  }

  /** Reads with the container's rights, so that no user gets a file that only the node may read. */
  @SuppressWarnings("FutureReturnValueIgnored") // Destroying a process cannot fail.
  private void readLocal(Path file, Request request, Path draft) throws IOException {
    Account account = request.account();
    List<String> words = new ArrayList<>(readerPrefix.get());
    words.addAll(
        Account.command(
            account, "/bin/sh", "-c", "test -f \"$0\" && exec cat -- \"$0\"", file.toString()));
    ProcessBuilder command =
        new ProcessBuilder(words).redirectError(ProcessBuilder.Redirect.DISCARD);
    // The user can read this process's variables, and the node's may hold a password.
    command.environment().keySet().retainAll(Set.of("PATH"));
    Process cat = command.start();
    // Completing this future early removes its timer, which would otherwise hold the process until
    // it fires.
    CompletableFuture<Process> over =
        new CompletableFuture<Process>()
            .completeOnTimeout(cat, READ_TIMEOUT.toSeconds(), TimeUnit.SECONDS);
    over.thenAccept(Process::destroyForcibly);
    try (InputStream in = cat.getInputStream()) {
      cat.getOutputStream().close();
      save(in, request, draft);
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

  private void save(InputStream in, Request request, Path draft) throws IOException {
    long deadline = System.nanoTime() + READ_TIMEOUT.toNanos();
    byte[] buffer = new byte[BUFFER_BYTES];
    long bytes = 0;
    try (OutputStream out = Files.newOutputStream(draft)) {
      for (int count = in.read(buffer); count >= 0; count = in.read(buffer)) {
        bytes += count;
        requireSmall(bytes);
        request.requireWanted();
        if (System.nanoTime() - deadline > 0) {
          throw new LaunchFailure("it takes longer than " + Durations.format(READ_TIMEOUT));
        }
        out.write(buffer, 0, count);
      }
    }
  }

  private void requireSmall(long bytes) throws LaunchFailure {
    if (bytes > maxBytes) {
      throw new LaunchFailure(
          "it is over " + Sizes.format(maxBytes) + " (the node's 'files.maxSize')");
    }
  }
}
