package io.weft.journal.storage;

import io.weft.engine.state.Entry;
import io.weft.protocol.Blob;
import io.weft.protocol.Codec;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.zip.Deflater;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;
import org.jspecify.annotations.Nullable;

/**
 * The operation in a log entry. A large one is deflated JSON. It is then encoded once for the disk
 * and all followers, and until the next snapshot takes a twentieth of the heap.
 */
public record Batch(List<Entry> plain, @Nullable Blob packed) {
  public static final Batch EMPTY = new Batch(List.of(), null);

  private static final int FEWEST_TO_PACK = 16;

  public static Batch of(List<Entry> entries) {
    if (entries.size() < FEWEST_TO_PACK) {
      return new Batch(entries, null);
    }
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    Deflater quickest = new Deflater(Deflater.BEST_SPEED);
    try (OutputStream out = new DeflaterOutputStream(bytes, quickest)) {
      out.write(Codec.encode(entries.toArray(Entry[]::new)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      quickest.end();
    }
    return new Batch(List.of(), new Blob(bytes.toByteArray()));
  }

  public List<Entry> entries() {
    if (packed == null) {
      return plain;
    }
    try (InputStream in = new InflaterInputStream(new ByteArrayInputStream(packed.bytes()))) {
      return List.of(Codec.decode(in, Entry[].class));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
