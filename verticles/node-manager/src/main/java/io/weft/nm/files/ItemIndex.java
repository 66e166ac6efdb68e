package io.weft.nm.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.api.Refusal;
import io.weft.nm.launch.LaunchFailure;
import io.weft.protocol.document.ItemFile;
import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * Indexes an {@code each} file, so that a task finds its line without reading the other lines. The
 * index holds the number of lines, the offset at which each line starts, the offset at which the
 * last line ends, and then the lines' bytes. These calls block.
 */
final class ItemIndex {
  /**
   * What an index adds to its file's key in the cache. The suffix includes the format's version.
   */
  static final String KEY_SUFFIX = "-items1";

  private ItemIndex() {}

  static void write(String name, Path itemFile, Path index) throws IOException {
    List<byte[]> items = lines(name, itemFile).stream().map(line -> line.getBytes(UTF_8)).toList();
    try (DataOutputStream out =
        new DataOutputStream(new BufferedOutputStream(Files.newOutputStream(index)))) {
      out.writeInt(items.size());
      int offset = (items.size() + 2) * Integer.BYTES;
      out.writeInt(offset);
      for (byte[] item : items) {
        offset += item.length;
        out.writeInt(offset);
      }
      for (byte[] item : items) {
        out.write(item);
      }
    }
  }

  static String item(String name, Path index, int number) throws IOException {
    try (FileChannel file = FileChannel.open(index)) {
      int count = read(file, 0, Integer.BYTES).getInt();
      if (number >= count) {
        throw new LaunchFailure(name + " has only " + count + " lines");
      }
      ByteBuffer bounds = read(file, (number + 1) * Integer.BYTES, 2 * Integer.BYTES);
      int start = bounds.getInt();
      return UTF_8.decode(read(file, start, bounds.getInt() - start)).toString();
    }
  }

  private static List<String> lines(String name, Path itemFile) throws IOException {
    try {
      return ItemFile.read(name, itemFile);
    } catch (Refusal unreadable) {
      throw new LaunchFailure(unreadable.getMessage());
    }
  }

  private static ByteBuffer read(FileChannel file, int offset, int length) throws IOException {
    return ByteBuffer.wrap(Channels.newInputStream(file.position(offset)).readNBytes(length));
  }
}
