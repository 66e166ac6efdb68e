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
 * One process's claim on a folder. The kernel drops it when the process dies, so it is never stale.
 */
public final class FolderLock implements Closeable {
  private static final String FILE = "lock";
  private static final int TRIES = 10;

  /**
   * POSIX drops a process's lock when it closes any handle to the file, so ours are never opened
   * twice.
   */
  private static final Set<Path> HELD_HERE = new HashSet<>();

  private final Path file;
  private final FileChannel channel;

  private FolderLock(Path file, FileChannel channel) {
    this.file = file;
    this.channel = channel;
  }

  /** Creates the folder if need be and claims it, or refuses with the process that has it. */
  public static FolderLock acquire(Path folder) throws IOException {
    Path file = Disk.createPrivateFolder(folder).toRealPath().resolve(FILE);
    synchronized (HELD_HERE) {
      // Someone who only looks for the holder has the lock for an instant.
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

  /** The process that has claimed a folder. */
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
