package io.weft.nm.jvm;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Sizes;
import io.weft.api.Usage;
import io.weft.container.link.Boot;
import io.weft.sdk.internal.LinkCodec;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds out why a verticle's JVM ended, from the files that it left. Calls block. */
public final class JvmExit {
  private static final int CODE_OUT_OF_HEAP = 3;
  private static final int MAX_READ_BYTES = 64 * 1024;
  private static final Pattern OUT_OF_HEAP =
      Pattern.compile("Terminating due to java.lang.OutOfMemoryError: (.*)");

  private JvmExit() {}

  /**
   * Returns the exit that the JVM's output or termination message shows, or nothing if they add
   * nothing to the exit code.
   */
  public static Optional<Exit> explain(
      Path stdout, Path containerDir, int code, long limitBytes, Usage usage) {
    String limit = " (limit " + Sizes.format(limitBytes) + ")";
    if (code == CODE_OUT_OF_HEAP) {
      Matcher outOfHeap = OUT_OF_HEAP.matcher(new String(tail(stdout), UTF_8));
      if (outOfHeap.find()) {
        return Optional.of(
            new Exit(
                ExitCause.OUT_OF_MEMORY,
                Exit.CODE_KILLED,
                "ran out of heap: " + outOfHeap.group(1) + limit,
                usage));
      }
    }
    try {
      Boot.TerminationMessage termination =
          LinkCodec.decode(
              tail(containerDir.resolve(Boot.TERMINATION_MESSAGE)), Boot.TerminationMessage.class);
      return Optional.of(
          termination.outOfMemory()
              ? new Exit(
                  ExitCause.OUT_OF_MEMORY,
                  Exit.CODE_KILLED,
                  "ran out of memory inside the JVM: " + termination.message() + limit,
                  usage)
              : new Exit(
                  termination.hadStarted() ? ExitCause.EXITED : ExitCause.LAUNCH_FAILED,
                  code,
                  (termination.hadStarted() ? "threw " : "could not start: ")
                      + termination.message(),
                  usage));
    } catch (IllegalArgumentException leftNone) {
      return Optional.empty();
    }
  }

  /**
   * The end of a regular file, or no bytes. The container may have put anything in the file's
   * place.
   */
  private static byte[] tail(Path file) {
    if (!Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)) {
      return new byte[0];
    }
    try (SeekableByteChannel channel =
        Files.newByteChannel(file, StandardOpenOption.READ, LinkOption.NOFOLLOW_LINKS)) {
      return Channels.newInputStream(channel.position(Math.max(0, channel.size() - MAX_READ_BYTES)))
          .readNBytes(MAX_READ_BYTES);
    } catch (IOException unreadable) {
      return new byte[0];
    }
  }
}
