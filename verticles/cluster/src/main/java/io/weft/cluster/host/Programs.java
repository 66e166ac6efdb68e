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
  private static final long LOOK_MILLIS = 2;
  private static final Duration TRIAL_PATIENCE = Duration.ofSeconds(30);

  /** {@code output} has both streams. */
  public record Result(int code, String output) {}

  private Programs() {}

  /** Looks only where the system keeps its own, since a daemon runs these as root. */
  public static Optional<Path> find(String name) {
    return Stream.of("/usr/bin", "/bin", "/usr/sbin", "/sbin")
        .map(folder -> Path.of(folder, name))
        .filter(Files::isExecutable)
        .findFirst();
  }

  /** As a command names it. One that is not where the system keeps its own is left to the path. */
  public static String named(String name) {
    return find(name).map(Path::toString).orElse(name);
  }

  /** Tries a command that should end at once. If it fails, the exception has its first words. */
  public static void require(List<String> command) throws IOException {
    Result result = run(command, TRIAL_PATIENCE);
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

  /** One that runs for too long is killed with its descendants, and that is an exception. */
  public static Result run(List<String> command, Duration patience) throws IOException {
    Process process =
        new ProcessBuilder(command)
            .redirectInput(new File("/dev/null"))
            .redirectErrorStream(true)
            .start();
    ByteArrayOutputStream output = new ByteArrayOutputStream();
    long deadline = System.nanoTime() + patience.toNanos();
    // Never a blocking read: a child that it leaves behind may hold the pipe for ever.
    try (InputStream in = process.getInputStream()) {
      for (boolean ended = false; !ended; ) {
        ended = process.waitFor(LOOK_MILLIS, TimeUnit.MILLISECONDS);
        byte[] fresh = in.readNBytes(in.available());
        output.write(fresh, 0, Math.min(fresh.length, MAX_OUTPUT_BYTES - output.size()));
        if (!ended && System.nanoTime() - deadline > 0) {
          throw new IOException("it did not end within " + Durations.format(patience));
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
