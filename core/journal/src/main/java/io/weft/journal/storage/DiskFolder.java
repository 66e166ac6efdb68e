package io.weft.journal.storage;

import io.weft.protocol.AesGcm;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.DataCipher;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * A {@link Folder} on a real disk.
 *
 * @param awaitsRoom is given the cause of a failed write. It may wait for free space, and returns
 *     true if the write should be repeated.
 */
public record DiskFolder(Path path, Predicate<IOException> awaitsRoom) implements Folder {
  public DiskFolder(Path path) {
    this(path, failure -> false);
  }

  @Override
  public String describe(String file) {
    return path.resolve(file).toString();
  }

  @Override
  public DataCipher cipher(ClusterKey key) {
    return new AesGcm(key, ClusterKey.Purpose.JOURNAL_FILE);
  }

  @Override
  public boolean has(String file) {
    return !Files.notExists(path.resolve(file));
  }

  @Override
  public List<String> list() throws IOException {
    try (Stream<Path> entries = Files.list(path)) {
      return entries.map(entry -> path.relativize(entry).toString()).sorted().toList();
    }
  }

  @Override
  public void delete(String file) throws IOException {
    Files.deleteIfExists(path.resolve(file));
  }

  @Override
  public InputStream read(String file) throws IOException {
    return new BufferedInputStream(Files.newInputStream(path.resolve(file)), 1 << 16);
  }

  @Override
  public Output append(String file, long keptBytes) throws IOException {
    FileChannel channel =
        FileChannel.open(path.resolve(file), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
    channel.truncate(keptBytes).position(keptBytes);
    return new Output() {
      @Override
      public void write(byte[] bytes) throws IOException {
        for (ByteBuffer rest = ByteBuffer.wrap(bytes); rest.hasRemaining(); ) {
          try {
            channel.write(rest);
          } catch (IOException e) {
            // Only a write is ever repeated, never a sync: a failed sync may have dropped pages.
            if (!awaitsRoom.test(e)) {
              throw e;
            }
          }
        }
      }

      @Override
      public void overwrite(long offset, byte[] bytes) throws IOException {
        long end = channel.position();
        channel.position(offset);
        write(bytes);
        channel.position(end);
      }

      @Override
      public void sync() throws IOException {
        channel.force(false);
      }

      @Override
      public void close() throws IOException {
        channel.close();
      }
    };
  }

  @Override
  public void rename(String from, String to) throws IOException {
    Files.move(path.resolve(from), path.resolve(to), StandardCopyOption.ATOMIC_MOVE);
    try (FileChannel folder = FileChannel.open(path, StandardOpenOption.READ)) {
      folder.force(true);
    }
  }
}
