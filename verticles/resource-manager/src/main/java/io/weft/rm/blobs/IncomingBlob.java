package io.weft.rm.blobs;

import io.vertx.core.Future;
import java.nio.file.Path;
import java.util.function.Function;

/** A file that a client offers. {@code writeTo} is called only if the file is accepted. */
public record IncomingBlob(String sha256, long bytes, Function<Path, Future<Void>> writeTo) {
  public IncomingBlob {
    BlobStore.requireHash(sha256);
  }
}
