package io.weft.cluster.host;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.api.Refusal;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * One process's exclusive lock on a folder. The kernel releases the lock when the process dies, so
 * it is never stale.
 */
public final class FolderLock implements Closeable {
  private static final String FILE = "lock";
  private static final int TRIES = 10;

  /**
   * The lock files that this process holds. They must never be opened again, because POSIX releases
   * a process's lock when the process closes any handle to the file.
   */
  private static final Set<Path> HELD_HERE = new HashSet<>();

  private final Path file;
  private final FileChannel channel;

  private FolderLock(Path file, FileChannel channel) {
    this.file = file;
    this.channel = channel;
  }

  /**
   * Creates the folder if need be, and locks it. If another process has the lock, the refusal names
   * that process.
   */
  public static FolderLock acquire(Path folder) throws IOException {
    Path file = Disk.createPrivateFolder(folder).toRealPath().resolve(FILE);
    synchronized (HELD_HERE) {
      // Try several times, since a process that calls holder() takes the lock for an instant.
      for (int attempt = 0; attempt < TRIES && !HELD_HERE.contains(file); attempt++) {
        FileChannel channel =
            FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        if (channel.tryLock() != null) {
          channel.truncate(0).write(UTF_8.encode(Long.toString(ProcessHandle.current().pid())));
          HELD_HERE.add(file);
          return new FolderLock(file, channel);
        }
        channel.close();
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(20));
      }
    }
    String holder =
        holder(folder).map(process -> "process " + process.pid()).orElse("another process");
    throw new Refusal(
        Refusal.Kind.CONFLICT,
        folder + " is in use by " + holder + "; stop it, or use another folder");
  }

  /** Returns the process that holds a folder's lock, if any. */
  public static Optional<ProcessHandle> holder(Path folder) throws IOException {
    if (!Files.exists(folder.resolve(FILE))) {
      return Optional.empty();
    }
    Path file = folder.toRealPath().resolve(FILE);
    synchronized (HELD_HERE) {
      if (HELD_HERE.contains(file)) {
        return Optional.of(ProcessHandle.current());
      }
      try (FileChannel channel = FileChannel.open(file, StandardOpenOption.READ)) {
        String pid = channel.tryLock(0, Long.MAX_VALUE, true) == null ? Files.readString(file) : "";
        return pid.matches("\\d{1,18}") ? ProcessHandle.of(Long.parseLong(pid)) : Optional.empty();
      }
    }
  }

  @Override
  public void close() throws IOException {
    synchronized (HELD_HERE) {
      HELD_HERE.remove(file);
      channel.close();
    }
  }
}
