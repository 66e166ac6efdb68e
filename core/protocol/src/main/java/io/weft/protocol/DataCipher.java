package io.weft.protocol;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;

/** Encrypts and authenticates data. The daemons use {@link AesGcm}. */
public interface DataCipher {
  byte[] encrypt(byte[] plain);

  /** Encrypts a stream to its end, and returns the length of the result. Closes neither stream. */
  long encrypt(InputStream plain, OutputStream out) throws IOException;

  /**
   * Returns the plain text as a stream, which yields no byte that it has not authenticated. Closing
   * it leaves {@code encrypted} open.
   */
  InputStream decrypt(InputStream encrypted) throws IOException;
}
