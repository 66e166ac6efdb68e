package io.weft.sdk.internal;

import static java.util.Objects.requireNonNullElse;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.file.OpenOptions;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.parsetools.RecordParser;
import io.vertx.core.streams.Pipe;
import io.weft.api.Refusal;
import io.weft.protocol.Codec;
import io.weft.sdk.internal.ApiTransport.Kind;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Predicate;

/** Makes HTTP calls in the API's three forms: JSON both ways, a stream of lines, and a download. */
final class ApiCalls {
  private static final int MAX_LINE_BYTES = 16 << 20;
  private static final long PROGRESS_MILLIS = 100;

  private final Vertx vertx;
  private final ApiTransport transport;

  ApiCalls(Vertx vertx, ApiTransport transport) {
    this.vertx = vertx;
    this.transport = transport;
  }

  /** Now and then, {@code progress} is told how many bytes have arrived, and how many are due. */
  Future<Void> download(String path, Path file, BiConsumer<Long, Long> progress) {
    return transport.exchange(
        Kind.SLOW,
        HttpMethod.GET,
        path,
        HttpClientRequest::send,
        response -> {
          Pipe<Buffer> body = response.pipe();
          return vertx
              .fileSystem()
              .open(file.toString(), new OpenOptions().setTruncateExisting(true))
              .compose(
                  target -> {
                    long size =
                        Long.parseLong(
                            requireNonNullElse(
                                response.getHeader(HttpHeaders.CONTENT_LENGTH), "0"));
                    long timer =
                        vertx.setPeriodic(
                            PROGRESS_MILLIS, due -> progress.accept(target.getWritePos(), size));
                    return body.to(target).onComplete(done -> vertx.cancelTimer(timer));
                  });
        });
  }

  /** As {@link #lines}, but skips blank lines, which only show that the other end is alive. */
  Future<Void> stream(Kind kind, String path, Predicate<Buffer> goesOn) {
    return lines(kind, path, line -> line.length() == 0 || goesOn.test(line));
  }

  /** Reads lines until {@code goesOn} returns false. */
  Future<Void> lines(Kind kind, String path, Predicate<Buffer> goesOn) {
    return transport.exchange(
        kind,
        HttpMethod.GET,
        path,
        HttpClientRequest::send,
        response -> {
          Promise<Void> done = Promise.promise();
          RecordParser.newDelimited("\n", response)
              .maxRecordSize(MAX_LINE_BYTES)
              .exceptionHandler(done::tryFail)
              .endHandler(end -> done.tryFail("the stream ended early"))
              .handler(
                  line -> {
                    try {
                      if (!done.future().isComplete() && !goesOn.test(line)) {
                        done.tryComplete();
                        response.request().connection().close();
                      }
                    } catch (Refusal refusal) {
                      done.tryFail(refusal);
                    }
                  });
          return done.future();
        });
  }

  Future<Buffer> get(String path) {
    return transport.exchange(
        Kind.PLAIN, HttpMethod.GET, path, HttpClientRequest::send, HttpClientResponse::body);
  }

  <T> Future<T> get(String path, Class<T> type) {
    return get(path).map(reply -> decode(reply, type));
  }

  <T> Future<T> delete(String path, Class<T> type) {
    return transport
        .exchange(
            Kind.PLAIN, HttpMethod.DELETE, path, HttpClientRequest::send, HttpClientResponse::body)
        .map(reply -> decode(reply, type));
  }

  <T> Future<T> post(String path, Object body, Class<T> type) {
    return post(path, body, Map.of(), type);
  }

  <T> Future<T> post(String path, Object body, Map<String, String> headers, Class<T> type) {
    return send(HttpMethod.POST, path, body, headers, type);
  }

  <T> Future<T> send(
      HttpMethod method, String path, Object body, Map<String, String> headers, Class<T> type) {
    Buffer json = Buffer.buffer(Codec.encode(body));
    return transport
        .exchange(
            Kind.PLAIN,
            method,
            path,
            request -> {
              request.headers().addAll(headers);
              return request.send(json);
            },
            HttpClientResponse::body)
        .map(reply -> decode(reply, type));
  }

  static <T> T decode(Buffer body, Class<T> type) {
    try {
      return Codec.decode(body.getBytes(), type);
    } catch (IllegalArgumentException e) {
      throw Refusal.failed("the reply is not one of Weft's; check WEFT_URL or client.yaml");
    }
  }
}
