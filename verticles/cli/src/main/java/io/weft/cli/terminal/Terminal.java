package io.weft.cli.terminal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.protocol.document.IoErrors;
import io.weft.protocol.logs.LogStream;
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
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/**
 * The command's output. Results go to standard output; notices and progress go to standard error.
 */
public final class Terminal {
  private static final byte[] ERASE_LINE = "\r\033[K".getBytes(UTF_8);

  /** A line that wraps cannot be erased. */
  private static final int PROGRESS_WIDTH = 78;

  private static final long PROGRESS_INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
  private static final Pattern CONTROL =
      Pattern.compile("[\\p{Cc}\\p{Zl}\\p{Zp}\\u202a-\\u202e\\u2066-\\u2069]");

  /** Thrown when the reader of the output has stopped, as {@code head} does. */
  public static final class BrokenPipeException extends RuntimeException {
    private static final long serialVersionUID = 1;
  }

  private final OutputStream out = new FileOutputStream(FileDescriptor.out);
  private final OutputStream err = new FileOutputStream(FileDescriptor.err);
  private final Set<LogStream> interactive;
  private final Set<LogStream> inMidLine = new HashSet<>();
  private boolean progressShown;
  private long progressAtNanos;

  private Terminal(Set<LogStream> interactive) {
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

  public PrintWriter resultWriter() {
    return new PrintWriter(out, true, UTF_8);
  }

  public void result(String text) {
    write(LogStream.STDOUT, (text + "\n").getBytes(UTF_8));
  }

  public synchronized void notice(String text) {
    clearProgress();
    String lineBreak = inMidLine.remove(LogStream.STDERR) ? "\n" : "";
    writeToStderr((lineBreak + "weft: " + printable(text) + "\n").getBytes(UTF_8));
  }

  public void warnings(List<String> warnings) {
    warnings.forEach(warning -> notice("warning: " + warning));
  }

  /** Writes bytes as they are. */
  public synchronized void write(LogStream stream, byte[] bytes) {
    if (bytes.length == 0) {
      return;
    }
    clearProgress();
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
  }

  /**
   * Shows one line that the next output replaces. Progress appears only on a terminal, and never
   * over a task's unfinished line.
   */
  public synchronized void progress(String text) {
    boolean tooSoon =
        progressShown && System.nanoTime() - progressAtNanos < PROGRESS_INTERVAL_NANOS;
    if (isInteractive(LogStream.STDERR)
        && inMidLine.stream().noneMatch(this::isInteractive)
        && !tooSoon) {
      writeToStderr(ERASE_LINE);
      writeToStderr(StringUtils.abbreviate(printable(text), PROGRESS_WIDTH).getBytes(UTF_8));
      progressShown = true;
      progressAtNanos = System.nanoTime();
    }
  }

  public synchronized void clearProgress() {
    if (progressShown) {
      progressShown = false;
      writeToStderr(ERASE_LINE);
    }
  }

  /**
   * Uses {@code System.err}, which swallows failures, since there is nowhere left to report one.
   */
  private static void writeToStderr(byte[] bytes) {
    System.err.write(bytes, 0, bytes.length);
    System.err.flush();
  }
}
