package io.weft.cluster.host;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.api.Durations;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Runs the host's own programs. These calls block. */
public final class Programs {
  private static final int MAX_OUTPUT_BYTES = 4 << 20;
  private static final long POLL_MILLIS = 2;
  private static final Duration CHECK_TIMEOUT = Duration.ofSeconds(30);

  /** How a program ended. {@code output} holds both its stdout and its stderr. */
  public record Result(int code, String output) {}

  private Programs() {}

  /**
   * Finds a program in the system's folders. The {@code PATH} is not searched, since a daemon may
   * run the program as root.
   */
  public static Optional<Path> find(String name) {
    return Stream.of("/usr/bin", "/bin", "/usr/sbin", "/sbin")
        .map(folder -> Path.of(folder, name))
        .filter(Files::isExecutable)
        .findFirst();
  }

  /**
   * Returns a program's path for use in a command. If the system's folders lack the program,
   * returns the bare name, which leaves it to the {@code PATH}.
   */
  public static String named(String name) {
    return find(name).map(Path::toString).orElse(name);
  }

  /**
   * Runs a command that should succeed at once. If it fails, the exception's message is the first
   * line of its output.
   */
  public static void require(List<String> command) throws IOException {
    Result result = run(command, CHECK_TIMEOUT);
    if (result.code() != 0) {
      throw new IOException(
          result
              .output()
              .lines()
              .filter(line -> !line.isBlank())
              .findFirst()
              .orElse(command.get(0) + " exited with code " + result.code()));
    }
  }

  /** Runs a command. After the timeout, it kills the command with its descendants, and throws. */
  public static Result run(List<String> command, Duration timeout) throws IOException {
    Process process =
        new ProcessBuilder(command)
            .redirectInput(new File("/dev/null"))
            .redirectErrorStream(true)
            .start();
    ByteArrayOutputStream output = new ByteArrayOutputStream();
    long deadline = System.nanoTime() + timeout.toNanos();
    // Reads must not block: a child that the program leaves behind may hold the pipe open for ever.
    try (InputStream in = process.getInputStream()) {
      for (boolean ended = false; !ended; ) {
        ended = process.waitFor(POLL_MILLIS, TimeUnit.MILLISECONDS);
        byte[] fresh = in.readNBytes(in.available());
        output.write(fresh, 0, Math.min(fresh.length, MAX_OUTPUT_BYTES - output.size()));
        if (!ended && System.nanoTime() - deadline > 0) {
          throw new IOException("it did not end within " + Durations.format(timeout));
        }
      }
      return new Result(process.exitValue(), output.toString(UTF_8));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("the daemon is stopping");
    } finally {
      if (process.isAlive()) {
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        process.destroyForcibly();
      }
    }
  }
}
