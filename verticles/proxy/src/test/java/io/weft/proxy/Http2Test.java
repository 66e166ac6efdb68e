package io.weft.proxy;

import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.Http2Settings;
import io.vertx.core.http.HttpClientAgent;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.core.http.HttpVersion;
import io.vertx.core.http.StreamResetException;
import io.weft.api.ContainerId;
import io.weft.api.Sizes;
import io.weft.protocol.traffic.Traffic;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** HTTP/2 from clients, and gRPC's use of it all the way to an instance. */
class Http2Test {
  private static final Buffer BLOCK = Buffer.buffer(new byte[16 << 10]);

  @RegisterExtension final TestProxy proxy = new TestProxy().http();
  private final HttpClientAgent client =
      proxy.vertx.createHttpClient(
          new HttpClientOptions()
              .setProtocolVersion(HttpVersion.HTTP_2)
              .setHttp2ClearTextUpgrade(false)
              .setHttp2ConnectionWindowSize(1 << 24));

  private HttpClientRequest open(HttpMethod method, String path) {
    return done(client.request(method, proxy.port, "127.0.0.1", path));
  }

  private HttpClientRequest call(String path) {
    return open(HttpMethod.POST, path).putHeader("content-type", "application/grpc+proto");
  }

  /** Waits for the whole reply, and returns its status, its gRPC status and its body. */
  private static Future<String> summary(HttpClientRequest request) {
    return request
        .response()
        .compose(
            reply ->
                reply
                    .body()
                    .map(
                        body ->
                            "%d %s %s"
                                .formatted(reply.statusCode(), grpcStatus(reply), body)
                                .strip()));
  }

  private static String grpcStatus(HttpClientResponse reply) {
    String early = reply.getHeader("grpc-status");
    return early != null
        ? "header:" + early
        : requireNonNullElse(reply.getTrailer("grpc-status"), "-");
  }

  private static String send(HttpClientRequest request, String body) {
    Future<String> summary = summary(request);
    request.end(body);
    return done(summary);
  }

  private static <T> T done(Future<T> future) {
    return future.timeout(Wire.PATIENCE_MILLIS, TimeUnit.MILLISECONDS).await();
  }

  private static void echo(HttpServerRequest request) {
    HttpServerResponse reply = request.response().setChunked(true).putTrailer("grpc-status", "0");
    request.pipeTo(reply);
  }

  @Test
  void aPlainRequestReachesItsInstanceAsHttp1() throws IOException {
    TestProxy.Server server = proxy.server();
    HttpClientRequest request =
        open(HttpMethod.POST, "/a?b").putHeader("cookie", List.<String>of("a=1", "b=2"));
    Future<String> summary = summary(request);
    request.setChunked(true).write("x");
    Wire instance = server.accept();

    assertThat(instance.head())
        .contains(
            "post /a?b http/1.1",
            "host: 127.0.0.1:" + proxy.port,
            "cookie: a=1; b=2",
            "transfer-encoding: chunked")
        .noneMatch(line -> line.startsWith("x-http2"));
    request.end();
    assertThat(instance.readUntil("0\r\n\r\n")).isEqualTo("1\r\nx\r\n0\r\n\r\n");
    instance.reply("y");
    assertThat(done(summary)).isEqualTo("200 - y");
  }

  @Test
  void aCallStreamsBothWaysAndEndsWithTrailers() {
    CompletableFuture<String> seen = new CompletableFuture<>();
    proxy.serve(
        "web",
        request -> {
          seen.complete(request.version() + " " + request.getHeader("te") + " " + request.path());
          echo(request);
        });
    HttpClientRequest request = call("/a.B/C").setChunked(true);
    StringBuffer received = new StringBuffer();
    Future<String> status =
        request
            .response()
            .compose(reply -> reply.handler(received::append).end().map(end -> grpcStatus(reply)));

    request.write("one");
    await().until(() -> received.toString().equals("one"));
    request.end("two");
    assertThat(done(status)).isEqualTo("0");
    assertThat(received).hasToString("onetwo");
    assertThat(seen).isCompletedWithValue("HTTP_2 trailers /a.B/C");
  }

  @Test
  void aStatusWithoutMessagesStaysOneFrameOfHeaders() {
    proxy.serve("web", request -> request.response().putHeader("grpc-status", "5").end());

    assertThat(send(call("/"), "x")).isEqualTo("200 header:5");
  }

  @ParameterizedTest
  @CsvSource({"trailer,0,0", "trailer,5,0", "trailer,13,1", "header,3,0", "header,14,1"})
  void aStatusThatBlamesTheServerIsAnError(String place, String status, long errors) {
    proxy.serve(
        "web",
        request -> {
          if (place.equals("header")) {
            request.response().putHeader("grpc-status", status).end();
          } else {
            request.response().setChunked(true).putTrailer("grpc-status", status).end("message");
          }
        });

    send(call("/"), "x");

    assertThat(proxy.total(1)).returns(1L, Traffic::requests).returns(errors, Traffic::errors);
  }

  @Test
  void callsAndRequestsAreHeldUntilAnInstanceComesOrTheyAreCancelled() {
    proxy.wakeTime = TestProxy.LONG;
    proxy.http();
    HttpClientRequest cancelled = call("/").setChunked(true);
    cancelled.write("never");
    List<HttpClientRequest> kept = List.of(call("/"), open(HttpMethod.POST, "/"));
    List<Future<String>> answers = kept.stream().map(Http2Test::summary).toList();
    kept.forEach(request -> request.end("body"));
    proxy.awaitHeld("web", 3);
    cancelled.reset();
    proxy.awaitHeld("web", 2);

    proxy.serve("web", Http2Test::echo);

    assertThat(answers).map(Http2Test::done).containsExactly("200 0 body", "200 0 body");
    assertThat(proxy.total(1).requests()).isEqualTo(2);
  }

  @Test
  void aHeldCallIsForgottenWithItsConnection() {
    proxy.wakeTime = TestProxy.LONG;
    proxy.http();
    HttpClientRequest request = call("/");
    done(request.end("unread"));
    proxy.awaitHeld("web", 1);

    request.connection().close();

    proxy.awaitHeld("web", 0);
  }

  @Test
  void aCallIsUnavailableWithoutAnInstanceThatSpeaksHttp2() throws IOException {
    assertThat(send(call("/"), "")).isEqualTo("200 header:14");

    TestProxy.Server server = proxy.server();
    HttpClientRequest request = call("/");
    Future<String> summary = summary(request);
    request.end();
    server.accept().sendHead("HTTP/1.1 400 Bad Request");
    assertThat(done(summary)).isEqualTo("200 header:14");
  }

  @Test
  void aCallIsUnavailableWhenItsInstanceDies() {
    proxy.serve(
        "web",
        request ->
            request
                .response()
                .setChunked(true)
                .write("x")
                .onSuccess(sent -> request.connection().close()));

    assertThat(send(call("/"), "")).isEqualTo("200 14 x");
  }

  @Test
  void resetsPassInBothDirections() {
    CompletableFuture<Void> begun = new CompletableFuture<>();
    CompletableFuture<Void> cancelled = new CompletableFuture<>();
    ContainerId id =
        proxy.serve(
            "web",
            request -> {
              if (request.path().equals("/refuse")) {
                request.response().reset(7);
              } else {
                request.response().closeHandler(cancelled::complete);
                begun.complete(null);
              }
            });

    assertThatThrownBy(() -> send(call("/refuse"), ""))
        .isInstanceOfSatisfying(
            StreamResetException.class, reset -> assertThat(reset.getCode()).isEqualTo(7));
    HttpClientRequest abandoned = call("/wait");
    abandoned.setChunked(true).write("x");
    await().until(begun::isDone);
    abandoned.reset(8);
    await().until(cancelled::isDone);
    assertThat(proxy.remove(id).busy()).isEmpty();
  }

  @Test
  void aCallThatIsNotReadHoldsUpOnlyItself() {
    AtomicLong written = new AtomicLong();
    proxy.serve(
        "web",
        request -> {
          if (request.path().equals("/flood")) {
            flood(request.response().setChunked(true), written);
          } else {
            echo(request);
          }
        });
    done(call("/flood").send().map(HttpClientResponse::pause));

    assertThat(new Wire.Flood(written, null).awaitStall()).isLessThan(2 * Sizes.MIB);
    String large = "x".repeat(1 << 20);
    assertThat(send(call("/echo"), large)).hasSize(large.length() + "200 0 ".length());
  }

  private static void flood(HttpServerResponse reply, AtomicLong written) {
    while (!reply.writeQueueFull()) {
      reply.write(BLOCK);
      written.addAndGet(BLOCK.length());
    }
    reply.drainHandler(room -> flood(reply, written));
  }

  @Test
  void callsBeyondAnInstancesStreamsGetFurtherConnections() {
    List<HttpServerRequest> open = new CopyOnWriteArrayList<>();
    HttpServerOptions twoStreams =
        new HttpServerOptions().setInitialSettings(new Http2Settings().setMaxConcurrentStreams(2));
    proxy.addInstance(
        "web",
        done(proxy
                .vertx
                .createHttpServer(twoStreams)
                .requestHandler(open::add)
                .listen(0, "127.0.0.1"))
            .actualPort());

    IntStream.range(0, 5).forEach(i -> call("/").end());
    await().until(() -> open.size() == 5);
    assertThat(open.stream().map(HttpServerRequest::connection).distinct()).hasSize(3);
  }
}
