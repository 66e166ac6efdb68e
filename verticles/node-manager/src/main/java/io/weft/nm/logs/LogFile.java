package io.weft.nm.logs;

import static java.util.Objects.requireNonNull;

import io.weft.api.AppId;
import io.weft.api.ContainerId;
import io.weft.cluster.host.Programs;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.logs.LogBundle;
import io.weft.protocol.logs.LogChunk;
import io.weft.protocol.logs.LogStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.LoggerFactory;

/**
 * A container's stdout or stderr on its node. These calls block.
 *
 * <p>A log is rotated in place: its oldest part becomes a hole that takes no disk. So the writer
 * never has to reopen the log, no byte is lost in between, and offsets never change. A marker
 * beside the log holds the offset at which the log starts.
 *
 * <p>While the app has a reader attached, another marker says how far the reader has printed.
 * Nothing beyond that offset is rotated away, and the supervisor stops copying a few MiB further
 * on.
 */
public record LogFile(Path folder, AppId app, ContainerId container, LogStream stream) {
  private static final Pattern NAME =
      Pattern.compile("(app-\\d{1,18})\\.(c-\\d{1,18}-\\d{1,18})\\.(stdout|stderr)");
  private static final Duration PUNCH_TIMEOUT = Duration.ofMinutes(1);
  private static final int MAX_READS = 10;
  private static final AtomicBoolean WARNED = new AtomicBoolean();

  static Optional<LogFile> of(Path file) {
    Matcher name = NAME.matcher(file.getFileName().toString());
    return name.matches()
        ? Optional.of(
            new LogFile(
                requireNonNull(file.getParent()),
                AppId.parse(name.group(1)).orElseThrow(),
                ContainerId.parse(name.group(2)).orElseThrow(),
                LogStream.parse(name.group(3)).orElseThrow()))
        : Optional.empty();
  }

  public Path path() {
    return folder.resolve(app + "." + container + "." + stream);
  }

  /** The length, including what has been rotated away. */
  public long length() {
    return path().toFile().length();
  }

  /**
   * Once the log holds more than {@code maxBytes}, drops all but the last three quarters of {@code
   * maxBytes}.
   */
  public void rotate(long maxBytes) throws IOException {
    long length = length();
    if (length <= maxBytes || length - start() <= maxBytes) {
      return;
    }
    long start = length - maxBytes / 4 * 3;
    if (hasReader()) {
      start = Math.min(start, offsetIn(printedMarker()));
    }
    // Each hole costs a process, so a reader's small steps are gathered.
    if (start - start() < maxBytes / 4) {
      return;
    }
    mark(marker(), start);
    Optional<String> problem = punchHole(path(), start);
    if (problem.isPresent() && !WARNED.getAndSet(true)) {
      LoggerFactory.getLogger(LogFile.class)
          .warn("rotated logs keep their disk until their container ends: {}", problem.get());
    }
  }

  /** Notes that the attached reader needs nothing before this offset any more. */
  public void markPrinted(long offset) throws IOException {
    try {
      if (offset > 0) {
        mark(printedMarker(), offset);
      }
    } catch (NoSuchFileException lapsed) {
      // No reader is attached, so nothing needs the marker.
    }
  }

  /** Frees a file's first bytes, or says why this host cannot. */
  public static Optional<String> punchHole(Path file, long bytes) {
    try {
      Programs.Result punched =
          Programs.run(
              List.of(
                  Programs.named("fallocate"),
                  "--punch-hole",
                  "--length",
                  Long.toString(bytes),
                  file.toString()),
              PUNCH_TIMEOUT);
      return punched.code() == 0 ? Optional.empty() : Optional.of(punched.output().strip());
    } catch (IOException e) {
      return Optional.of(IoErrors.describe(e));
    }
  }

  public LogChunk read(long offset, int maxBytes) throws IOException {
    for (int reads = 0; reads < MAX_READS; reads++) {
      LogChunk chunk = kept().read(offset, maxBytes);
      // Otherwise a rotation has overtaken the read, which may have seen the hole.
      if (start() <= chunk.offset()) {
        return chunk;
      }
    }
    throw new IOException("the log grows faster than it can be read");
  }

  LogBundle.Log kept() throws IOException {
    long start = start();
    return new LogBundle.Log(
        container, stream, start, path(), start, Math.max(0, Files.size(path()) - start));
  }

  /** The log is emptied first, so that no crash leaves a hole without its marker. */
  public void delete() throws IOException {
    if (Files.isSymbolicLink(marker())) {
      Files.write(path(), new byte[0]);
      Files.delete(marker());
    }
    Files.deleteIfExists(path());
    Files.deleteIfExists(printedMarker());
  }

  private long start() throws IOException {
    return offsetIn(marker());
  }

  private boolean hasReader() {
    return Files.exists(ReaderLeases.folderOf(folder, app));
  }

  private Path marker() {
    return Path.of(path() + ".start");
  }

  private Path printedMarker() {
    return ReaderLeases.folderOf(folder, app).resolve(container + "." + stream);
  }

  private static long offsetIn(Path marker) throws IOException {
    return Files.isSymbolicLink(marker)
        ? Long.parseLong(Files.readSymbolicLink(marker).toString())
        : 0;
  }

  /**
   * A marker is a symbolic link whose target is the offset. A link needs no block, and so can be
   * made on a full disk.
   */
  private static void mark(Path marker, long offset) throws IOException {
    Path draft = Path.of(marker + ".draft");
    Files.deleteIfExists(draft);
    Files.move(
        Files.createSymbolicLink(draft, Path.of(Long.toString(offset))),
        marker,
        StandardCopyOption.ATOMIC_MOVE);
  }
}
