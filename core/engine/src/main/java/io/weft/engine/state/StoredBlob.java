package io.weft.engine.state;

/** One blob in the {@link BlobIndex}, shared by all who hold it. */
final class StoredBlob {
  static final long UNMEASURED = -1;

  final String sha256;

  /** Volatile, because the blob collector reads it from its own thread. */
  volatile long bytes;

  /** How many apps and upload claims hold the blob. */
  int holders;

  StoredBlob(String sha256, long bytes) {
    this.sha256 = sha256;
    this.bytes = bytes;
  }

  long bytesOnDisk() {
    return bytes == UNMEASURED ? 0 : BlobIndex.onDisk(bytes);
  }
}
