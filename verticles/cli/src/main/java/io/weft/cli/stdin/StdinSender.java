package io.weft.cli.stdin;

import io.weft.api.AppId;
import io.weft.api.Refusal;
import io.weft.api.Stdin;
import io.weft.cli.stdin.InputSource.Piece;
import io.weft.cli.terminal.RawTerminal;
import io.weft.cli.terminal.Terminal;
import io.weft.protocol.StdinWrite;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.report.StdinReport;
import io.weft.sdk.internal.ApiClient;
import io.weft.server.Teardown;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Sends the command's standard input to each attempt of an app's task. It has a thread of its own,
 * because the command's thread may be blocked on its output. It makes no call while the input is
 * idle from the start.
 */
public final class StdinSender implements AutoCloseable {
  private static final Path STDIN = Path.of("/dev/stdin");

  /** While nothing is to be sent, the sender asks this often whether a new attempt has begun. */
  private static final Duration POLL = Duration.ofSeconds(1);

  private static final long FIRST_PAUSE_MILLIS = 10;

  /** A write that fails is halved down to this size, in case the link is too slow for it. */
  private static final int MIN_WRITE_BYTES = 16 << 10;

  /** The reply to the last write says how much the task has read, and comes as the task ends. */
  private static final long LAST_REPLY_MILLIS = 3000;

  /** The longest pause while an attempt that runs says that it takes no input. */
  private static final Duration SLOW_POLL = Duration.ofMinutes(1);

  /** Failures that may be a proxy's are retried this often in a row, which takes about a minute. */
  private static final int MAX_FAILURES = 80;

  private final Semaphore news = new Semaphore(0);
  private final AtomicInteger newestAttempt = new AtomicInteger();
  private final CountDownLatch closed = new CountDownLatch(1);
  private final Thread thread = new Thread(this::run, "weft-stdin-sender");
  private final InputSource source;
  private final Function<StdinWrite, StdinReport> task;
  private final Consumer<String> notices;
  private final BooleanSupplier isSignalled;
  private StdinReport latest = new StdinReport(1, true, 0, 0);
  private volatile long consumed;
  private int writeBytes = StdinWrite.MAX_BYTES;
  private int maxWriteBytes = StdinWrite.MAX_BYTES;
  private int failures;
  private long pauseMillis = FIRST_PAUSE_MILLIS;
  private boolean begun;
  private boolean lost;

  StdinSender(
      InputSource source,
      Function<StdinWrite, StdinReport> task,
      Consumer<String> notices,
      BooleanSupplier isSignalled) {
    this.source = source;
    this.task = task;
    this.notices = notices;
    this.isSignalled = isSignalled;
  }

  /** The kind of this command's standard input, or null if it can only be empty. */
  public static @Nullable Stdin kindOfOwnInput() {
    if (RawTerminal.isPresent()) {
      return Stdin.KEYBOARD;
    }
    try {
      return Files.isSameFile(STDIN, Path.of("/dev/null")) || Files.isDirectory(STDIN)
          ? null
          : Stdin.PIPE;
    } catch (IOException unknown) {
      return Stdin.PIPE;
    }
  }

  public static StdinSender start(
      ApiClient api, AppId app, Stdin kind, Terminal terminal, Teardown teardown)
      throws IOException {
    FileChannel input = new FileInputStream(FileDescriptor.in).getChannel();
    return new StdinSender(
            Files.isRegularFile(STDIN)
                ? new FileSource(input)
                : StreamSource.start(input, kind == Stdin.KEYBOARD),
            write -> api.stdin().write(app, write).await(),
            terminal::notice,
            teardown::wasSignalled)
        .start();
  }

  StdinSender start() {
    thread.setDaemon(true);
    thread.start();
    return this;
  }

  /** Tells the sender that an attempt runs, so that it need not ask. */
  public void attemptRuns(int attempt) {
    if (newestAttempt.getAndAccumulate(attempt, Math::max) < attempt) {
      news.release();
    }
  }

  @Override
  public void close() throws IOException {
    closed.countDown();
    news.release();
    source.stop();
    try {
      thread.join(LAST_REPLY_MILLIS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    source.giveBack(consumed);
  }

  private void run() {
    try {
      do {
        step();
      } while (closed.getCount() > 0);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void step() throws InterruptedException {
    Piece piece = nextPiece();
    begun |= lost || !piece.isEmpty();
    if (!begun) {
      return;
    }
    StdinWrite.Next next =
        lost
            ? StdinWrite.Next.LOST
            : piece.isLast() && !isSignalled.getAsBoolean()
                ? StdinWrite.Next.END
                : StdinWrite.Next.MORE;
    if (send(new StdinWrite(latest.attempt(), latest.received(), piece.bytes(), next))) {
      pauseMillis = FIRST_PAUSE_MILLIS;
    } else {
      pause();
    }
  }

  private void pause() throws InterruptedException {
    boolean isOver = !latest.open() && newestAttempt.get() <= latest.attempt();
    if (isOver && latest.received() > 0) {
      while (newestAttempt.get() <= latest.attempt() && closed.getCount() > 0) {
        news.acquire();
      }
    } else if (!news.tryAcquire(pauseMillis, TimeUnit.MILLISECONDS)) {
      // The end of an empty input looks like a node that is out of reach, so it is not final.
      Duration longest = isOver && newestAttempt.get() == latest.attempt() ? SLOW_POLL : POLL;
      pauseMillis = Math.min(longest.toMillis(), pauseMillis + pauseMillis / 4);
      return;
    }
    pauseMillis = FIRST_PAUSE_MILLIS;
  }

  /** An empty write only waits for the task, which is how a slow task holds the input back. */
  private Piece nextPiece() throws InterruptedException {
    if (lost || !latest.open() || latest.received() - latest.consumed() >= StdinWrite.MAX_BYTES) {
      return Piece.NONE;
    }
    try {
      return source.read(latest.received(), writeBytes, POLL);
    } catch (IOException e) {
      giveUp(IoErrors.describe(e));
      return Piece.NONE;
    }
  }

  /** Returns whether the task takes more input now. */
  private boolean send(StdinWrite write) {
    try {
      latest = task.apply(write);
    } catch (Refusal refusal) {
      noteFailure(refusal, write.data().length());
      return false;
    }
    failures = 0;
    writeBytes = Math.min(maxWriteBytes, writeBytes + MIN_WRITE_BYTES);
    consumed = latest.attempt() == write.attempt() ? Math.max(consumed, latest.consumed()) : 0;
    return latest.open() && !lost;
  }

  private void noteFailure(Refusal refusal, int sentBytes) {
    writeBytes = Math.max(MIN_WRITE_BYTES, writeBytes / 2);
    boolean isFinal =
        switch (refusal.kind()) {
          case UNAVAILABLE, THROTTLED -> false;
          case TOO_LARGE -> {
            maxWriteBytes = Math.max(MIN_WRITE_BYTES, sentBytes / 2);
            writeBytes = maxWriteBytes;
            yield sentBytes <= MIN_WRITE_BYTES;
          }
          default -> ++failures >= MAX_FAILURES;
        };
    if (isFinal) {
      giveUp(IoErrors.describe(refusal));
    }
  }

  private void giveUp(String reason) {
    if (!lost && closed.getCount() > 0) {
      notices.accept("cannot give the task its standard input: " + reason);
    }
    lost = true;
  }
}
