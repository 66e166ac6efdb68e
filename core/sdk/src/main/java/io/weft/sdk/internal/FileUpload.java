package io.weft.sdk.internal;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.file.AsyncFile;
import io.vertx.core.file.OpenOptions;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpHeaders;
import io.weft.api.Refusal;
import io.weft.protocol.document.IoErrors;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/** Streams a file as a request's body, at the pace of the connection. */
public final class FileUpload {
  private static final int CHUNK_BYTES = 256 * 1024;

  /** The ResourceManager hashes and syncs the whole file before it answers. */
  private static final long IDLE_TIMEOUT_MILLIS = 120_000;

  private FileUpload() {}

  public static Future<HttpClientResponse> send(
      Vertx vertx, Path path, HttpClientRequest request, Consumer<Long> progress) {
    return vertx
        .fileSystem()
        .open(path.toString(), new OpenOptions().setWrite(false).setCreate(false))
        .recover(
            cause -> Future.failedFuture(Refusal.invalid(path + ": " + IoErrors.describe(cause))))
        .compose(
            file ->
                file.size()
                    .compose(size -> sendHead(file, size, request, progress))
                    .onComplete(done -> file.close()));
  }

  /** The body follows only once the server agrees, so a file over its limit is refused at once. */
  private static Future<HttpClientResponse> sendHead(
      AsyncFile file, long size, HttpClientRequest request, Consumer<Long> progress) {
    request
        .putHeader(HttpHeaders.CONTENT_LENGTH, Long.toString(size))
        .putHeader(HttpHeaders.EXPECT, HttpHeaders.CONTINUE);
    // If the connection has closed meanwhile, only the write fails, so wait for the write first.
    return request
        .idleTimeout(IDLE_TIMEOUT_MILLIS)
        .continueHandler(agreed -> stream(file.setReadLength(size), request, progress))
        .writeHead()
        .compose(written -> request.response());
  }

  private static void stream(AsyncFile file, HttpClientRequest request, Consumer<Long> progress) {
    AtomicLong sent = new AtomicLong();
    request.drainHandler(drained -> file.resume());
    file.setReadBufferSize(CHUNK_BYTES)
        .exceptionHandler(cause -> request.reset(0, cause))
        .endHandler(end -> request.idleTimeout(IDLE_TIMEOUT_MILLIS).end())
        .handler(
            chunk -> {
              request.idleTimeout(IDLE_TIMEOUT_MILLIS).write(chunk);
              progress.accept(sent.addAndGet(chunk.length()));
              if (request.writeQueueFull()) {
                file.pause();
              }
            });
  }
}
