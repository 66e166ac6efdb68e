package io.weft.cli.terminal;

import io.weft.server.Teardown;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Ends a command that follows something as soon as the reader of its output has left. Otherwise the
 * command would notice only at its next write, which may never come.
 */
final class PipeWatcher {
  private static final int FILE_TYPE_BITS = 0xf000;
  private static final int PIPE_TYPE = 0x1000;
  private static final int READER_LEFT = 42;

  /**
   * Java cannot wait on its standard output, so Perl does. A pipe's writing end counts as readable
   * once it has no reader. The script's standard input closes when the command ends.
   */
  private static final String SCRIPT =
      """
      use Fcntl;
      exit if (fcntl(STDOUT, F_GETFL, 0) & O_ACCMODE) != O_WRONLY;
      vec($ready, $_, 1) = 1 for 0, 1;
      exit %d if select($ready, undef, undef, undef) > 0 && vec($ready, 1, 1);
      """
          .formatted(READER_LEFT);

  private volatile boolean stopped;

  @SuppressWarnings("FutureReturnValueIgnored") // If the watch fails, the next write still tells.
  void start(Teardown teardown) {
    if (!isOutputPiped()) {
      return;
    }
    try {
      Process watch =
          new ProcessBuilder("perl", "-e", SCRIPT)
              .redirectOutput(ProcessBuilder.Redirect.INHERIT)
              .redirectError(ProcessBuilder.Redirect.DISCARD)
              .start();
      teardown.add(watch::destroy);
      watch
          .onExit()
          .thenAccept(
              ended -> {
                if (ended.exitValue() == READER_LEFT && !stopped) {
                  System.exit(Terminal.BrokenPipeException.STATUS);
                }
              });
    } catch (IOException noPerl) {
      // The command then ends at its next write.
    }
  }

  void stop() {
    stopped = true;
  }

  static boolean isOutputPiped() {
    try {
      int mode = (Integer) Files.getAttribute(Path.of("/dev/stdout"), "unix:mode");
      return (mode & FILE_TYPE_BITS) == PIPE_TYPE;
    } catch (IOException unknown) {
      return false;
    }
  }
}
