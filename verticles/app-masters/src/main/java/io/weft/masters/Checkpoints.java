package io.weft.masters;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;

/**
 * Reads and writes the masters' checkpoints. This is a stored format: a version byte, and then the
 * master's own content.
 */
public final class Checkpoints {
  /** Reads or writes a checkpoint's content. */
  public interface Content<S> {
    void copy(S stream) throws IOException;
  }

  private Checkpoints() {}

  public static byte[] write(int version, Content<DataOutputStream> content) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (DataOutputStream out = new DataOutputStream(bytes)) {
      out.writeByte(version);
      content.copy(out);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  public static void read(byte[] checkpoint, int knownVersion, Content<DataInputStream> content) {
    try (DataInputStream in = new DataInputStream(new ByteArrayInputStream(checkpoint))) {
      int version = in.readByte();
      if (version != knownVersion) {
        throw new IllegalStateException(
            "the checkpoint has version " + version + "; upgrade this node");
      }
      content.copy(in);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
