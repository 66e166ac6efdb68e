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
 * The engine's entries in one entry of Raft's log. A large batch is packed as deflated JSON. It is
 * then encoded only once for the disk and all followers, and takes a twentieth of the heap while it
 * waits for the next snapshot.
 */
public record Batch(List<Entry> plain, @Nullable Blob packed) {
  public static final Batch EMPTY = new Batch(List.of(), null);

  private static final int MIN_ENTRIES_TO_PACK = 16;

  public static Batch of(List<Entry> entries) {
    // Each member looks for a new feature level as it stores a batch, and does not unpack for that.
    if (entries.size() < MIN_ENTRIES_TO_PACK
        || entries.stream().anyMatch(Entry.FeatureLevelRaised.class::isInstance)) {
      return new Batch(entries, null);
    }
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    Deflater deflater = new Deflater(Deflater.BEST_SPEED);
    try (OutputStream out = new DeflaterOutputStream(bytes, deflater)) {
      out.write(Codec.encode(entries.toArray(Entry[]::new)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      deflater.end();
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
