package io.weft.protocol.archive;

import io.weft.api.Sizes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.Channels;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Checks the size of a zip's central directory, which is the list of entries at the zip's end.
 * Every zip library reads that list into memory whole, and none tells its size beforehand.
 */
public final class ZipDirectory {
  private static final long MAX_BYTES = 64 * Sizes.MIB;

  private static final int END_SIGNATURE = 0x06054b50;
  private static final int END_BYTES = 22;
  private static final int SIZE_IN_END = 12;
  private static final int ZIP64_END_SIGNATURE = 0x06064b50;
  private static final int ZIP64_END_AND_LOCATOR_BYTES = 56 + 20;
  private static final int SIZE_IN_ZIP64_END = 40;
  private static final int MAX_COMMENT_BYTES = 0xffff;

  private ZipDirectory() {}

  /**
   * Refuses a zip whose directory is too large. A file that is not a zip passes, and its reader
   * will refuse it. This call blocks.
   */
  public static void requireSmall(Path zip) throws IOException {
    ByteBuffer tail = tailOf(zip);
    int end = tail.limit() - END_BYTES;
    while (end >= 0 && tail.getInt(end) != END_SIGNATURE) {
      end--;
    }
    int zip64End = end - ZIP64_END_AND_LOCATOR_BYTES;
    long bytes;
    if (zip64End >= 0 && tail.getInt(zip64End) == ZIP64_END_SIGNATURE) {
      bytes = tail.getLong(zip64End + SIZE_IN_ZIP64_END);
    } else {
      bytes = end < 0 ? 0 : Integer.toUnsignedLong(tail.getInt(end + SIZE_IN_END));
    }
    if (bytes > MAX_BYTES) {
      throw new IOException("its list of entries is over " + Sizes.format(MAX_BYTES));
    }
  }

  private static ByteBuffer tailOf(Path zip) throws IOException {
    int length = ZIP64_END_AND_LOCATOR_BYTES + END_BYTES + MAX_COMMENT_BYTES;
    try (SeekableByteChannel file = Files.newByteChannel(zip)) {
      file.position(Math.max(0, file.size() - length));
      return ByteBuffer.wrap(Channels.newInputStream(file).readNBytes(length))
          .order(ByteOrder.LITTLE_ENDIAN);
    }
  }
}
