package io.weft.nm.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.api.Sizes;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads a tar with Commons Compress, and checks the headers as they pass. Left to itself, the
 * library holds headers of any length in memory, silently changes a name that is not UTF-8, and
 * takes a cut inside a header for the archive's end.
 */
final class TarReader {
  static final int BLOCK_BYTES = 512;

  private static final long MAX_HEADER_BYTES = 256 * Sizes.KIB;

  /** More than any tar's padding. */
  private static final int TRAILER_BYTES = 4 << 20;

  private final ByteArrayOutputStream headers = new ByteArrayOutputStream();
  private final InputStream in;
  private final TarArchiveInputStream tar;
  private boolean inHeaders;
  private long position;

  TarReader(InputStream in) {
    this.in = in;
    this.tar = new TarArchiveInputStream(new HeaderRecorder(), UTF_8.name());
  }

  /** Returns null at the end. */
  @Nullable TarArchiveEntry next() throws IOException {
    headers.reset();
    inHeaders = true;
    TarArchiveEntry entry = tar.getNextEntry();
    inHeaders = false;
    if (entry != null) {
      requireUnchanged(entry.getName());
      requireUnchanged(entry.getLinkName());
    } else if (position % BLOCK_BYTES != 0 && headers.size() < 2 * BLOCK_BYTES) {
      throw new IOException("it is cut off inside a header");
    } else {
      // A gzip's checksum is checked only once its end is read.
      in.readNBytes(TRAILER_BYTES);
    }
    return entry;
  }

  /** The content of the entry that {@link #next} returned last. */
  InputStream content() {
    return tar;
  }

  /** A header may hold a name in two parts, which it splits at a slash. */
  private void requireUnchanged(String name) throws IOException {
    String raw = headers.toString(ISO_8859_1);
    for (String step : name.split("/", -1)) {
      if (!raw.contains(new String(step.getBytes(UTF_8), ISO_8859_1))) {
        throw new IOException("the name '" + name + "' is not UTF-8 text");
      }
    }
  }

  private final class HeaderRecorder extends InputStream {
    @Override
    public int read() throws IOException {
      byte[] one = new byte[1];
      return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
      int count = in.read(bytes, offset, length);
      position += Math.max(0, count);
      if (inHeaders && count > 0) {
        headers.write(bytes, offset, count);
        if (headers.size() > MAX_HEADER_BYTES) {
          throw new IOException("an entry's headers are over " + Sizes.format(MAX_HEADER_BYTES));
        }
      }
      return count;
    }
  }
}
