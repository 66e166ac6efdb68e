package io.weft.cli.terminal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.api.Sizes;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.logs.LogStream;
import io.weft.server.Teardown;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The command's output. Results go to standard output; notices and progress go to standard error.
 */
public class Terminal {
  private static final Pattern CONTROL =
      Pattern.compile("[\\p{Cc}\\p{Zl}\\p{Zp}\\u202a-\\u202e\\u2066-\\u2069]");

  /** Thrown when the reader of the output has stopped, as {@code head} does. */
  public static final class BrokenPipeException extends RuntimeException {
    /** What a shell reports for a process that SIGPIPE ended. */
    public static final int STATUS = 141;

    private static final long serialVersionUID = 1;
  }

  private final OutputStream out = new FileOutputStream(FileDescriptor.out);
  private final OutputStream err = new FileOutputStream(FileDescriptor.err);
  private final Set<LogStream> interactive;
  private final Set<LogStream> inMidLine = new HashSet<>();
  private final ProgressLine progress =
      new ProgressLine(
          Terminal::writeToStderr, () -> TimeUnit.NANOSECONDS.toMillis(System.nanoTime()));
  private final AtomicBoolean ticking = new AtomicBoolean();
  private final boolean piped = PipeWatcher.isOutputPiped();
  private final PipeWatcher pipeWatcher = new PipeWatcher();

  protected Terminal(Set<LogStream> interactive) {
    this.interactive = interactive;
  }

  /** Java cannot tell which of its outputs is a terminal, so the launcher script passes that in. */
  public static Terminal ofThisProcess() {
    String terminals = System.getProperty("weft.terminals", "");
    return new Terminal(
        Stream.of(LogStream.values())
            .filter(stream -> terminals.contains(stream.toString()))
            .collect(Collectors.toSet()));
  }

  /**
   * Replaces the control characters in users' text, which could steer a terminal or begin a line.
   */
  public static String printable(String text) {
    return CONTROL.matcher(text).replaceAll(control -> control.group().isBlank() ? " " : "?");
  }

  public boolean isInteractive(LogStream stream) {
    return interactive.contains(stream);
  }

  /** Ends the command as soon as the reader of its output has left. */
  public void watchReader(Teardown teardown) {
    pipeWatcher.start(teardown);
  }

  /**
   * Call this before the last results, since a reader that leaves after them has missed nothing.
   */
  public void stopWatchingReader() {
    pipeWatcher.stop();
  }

  public PrintWriter resultWriter() {
    return new PrintWriter(out, true, UTF_8);
  }

  public void result(String text) {
    print(LogStream.STDOUT, (text + "\n").getBytes(UTF_8));
  }

  public synchronized void notice(String text) {
    progress.hide();
    String lineBreak = inMidLine.remove(LogStream.STDERR) ? "\n" : "";
    writeToStderr(lineBreak + "weft: " + printable(text) + "\n");
    revealProgress();
  }

  public void warnings(List<String> warnings) {
    warnings.forEach(warning -> notice("warning: " + warning));
  }

  /**
   * Writes a task's bytes as they are. Once they go into a pipe there is no more progress, since
   * the pipe's reader may print to the same terminal at any time.
   */
  public void write(LogStream stream, byte[] bytes) {
    if (bytes.length > 0) {
      if (piped && stream == LogStream.STDOUT) {
        progress.close();
      }
      print(stream, bytes);
    }
  }

  /**
   * Says what the command is busy with, until {@link #clearProgress}. The line appears only on a
   * terminal, only after a moment, and never over a task's unfinished line.
   */
  public void progress(String text) {
    progress("", () -> text);
  }

  /** As {@link #progress(String)}, for a transfer. A {@code totalBytes} of 0 means unknown. */
  public void progress(String step, long bytes, long totalBytes) {
    progress(
        "",
        () ->
            step
                + ": "
                + Sizes.format(bytes)
                + (totalBytes == 0 ? "" : " of " + Sizes.format(totalBytes)));
  }

  /** As {@link #progress(String)}, with a bar if that fits. Another thread asks for the text. */
  public void progress(String bar, Supplier<String> text) {
    if (isInteractive(LogStream.STDERR)) {
      progress.set(bar, text);
      if (!ticking.getAndSet(true)) {
        ProgressTicker.start(progress);
      }
    }
  }

  public void clearProgress() {
    progress.clear();
  }

  /** Erases the progress, and shows none from now on. This does not wait for a stalled reader. */
  public void endProgress() {
    progress.close();
  }

  private synchronized void print(LogStream stream, byte[] bytes) {
    if (isInteractive(stream)) {
      progress.hide();
    }
    try {
      (stream == LogStream.STDOUT ? out : err).write(bytes);
    } catch (IOException e) {
      if (IoErrors.cause(e).contains("Broken pipe")) {
        throw new BrokenPipeException();
      }
      throw new UncheckedIOException(
          new IOException("cannot write to " + stream + ": " + IoErrors.cause(e), e));
    }
    if (bytes[bytes.length - 1] == '\n') {
      inMidLine.remove(stream);
    } else {
      inMidLine.add(stream);
    }
    if (isInteractive(stream)) {
      revealProgress();
    }
  }

  private void revealProgress() {
    if (inMidLine.stream().noneMatch(this::isInteractive)) {
      progress.reveal();
    }
  }

  /**
   * Uses {@code System.err}, which swallows failures, since there is nowhere left to report one.
   */
  private static void writeToStderr(String text) {
    System.err.writeBytes(text.getBytes(UTF_8));
    System.err.flush();
  }
}
