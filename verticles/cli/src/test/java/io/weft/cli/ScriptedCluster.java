package io.weft.cli;

import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerRequest;
import io.weft.cli.client.Connection;
import io.weft.cli.terminal.Terminal;
import io.weft.protocol.Codec;
import io.weft.sdk.internal.ClientSettings;
import java.net.URI;
import java.util.List;

/** An HTTP server on loopback that answers a command as a test tells it to. */
public final class ScriptedCluster implements AutoCloseable {
  private final Vertx vertx = Vertx.vertx();

  public Connection connect(Terminal terminal, Handler<HttpServerRequest> script) {
    int port =
        vertx
            .createHttpServer()
            .requestHandler(
                request -> {
                  request.response().setChunked(true);
                  script.handle(request);
                })
            .listen(0, "127.0.0.1")
            .await()
            .actualPort();
    return new Connection(
        new ClientSettings(List.of(URI.create("http://127.0.0.1:" + port)), ""), terminal);
  }

  /** Sends one line of a stream, and leaves the stream open. */
  public static void sendLine(HttpServerRequest request, Object value) {
    request.response().write(Buffer.buffer(Codec.encode(value)).appendString("\n"));
  }

  @Override
  public void close() {
    vertx.close().await();
  }
}
