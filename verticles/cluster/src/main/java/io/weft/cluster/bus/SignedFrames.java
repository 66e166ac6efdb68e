package io.weft.cluster.bus;

import io.weft.protocol.ClusterKey;
import io.weft.protocol.Codec;
import io.weft.protocol.session.Frame;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * Encodes the frames that daemons exchange. A frame is its version, its JSON, and a signature of
 * both under the cluster key, so it is safe from change also where there is no TLS.
 */
public record SignedFrames(ClusterKey key) {
  private static final int SIGNATURE_BYTES = 32;

  public byte[] encode(Frame frame) {
    byte[] json = Codec.encode(frame);
    byte[] content = ByteBuffer.allocate(1 + json.length).put(Frame.VERSION).put(json).array();
    return ByteBuffer.allocate(content.length + SIGNATURE_BYTES)
        .put(content)
        .put(key.sign(ClusterKey.Purpose.FRAME, content))
        .array();
  }

  /** Throws {@link IllegalArgumentException} with the reason why a frame cannot be read. */
  public Frame decode(byte[] signed) {
    int end = signed.length - SIGNATURE_BYTES;
    if (end < 1
        || !key.verifies(
            ClusterKey.Purpose.FRAME,
            Arrays.copyOf(signed, end),
            Arrays.copyOfRange(signed, end, signed.length))) {
      throw new IllegalArgumentException(
          "the cluster keys differ; 'keyFile' must be a copy of the ResourceManager's");
    }
    if (signed[0] != Frame.VERSION) {
      throw new IllegalArgumentException(
          "the wire versions differ ("
              + signed[0]
              + " and "
              + Frame.VERSION
              + "); upgrade the older daemon");
    }
    return Codec.decode(Arrays.copyOfRange(signed, 1, end), Frame.class);
  }
}
