package io.weft.container;

import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.ClientAuth;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.json.JsonObject;
import io.vertx.core.net.KeyCertOptions;
import io.vertx.core.net.NetClient;
import io.vertx.core.net.NetClientOptions;
import io.vertx.core.net.PemTrustOptions;
import io.vertx.core.shareddata.Counter;
import io.weft.container.bus.BusKeys;
import io.weft.container.link.Boot;
import org.jspecify.annotations.Nullable;

/**
 * Uses the features that most verticles use, so that {@code weft warm-up} archives their classes,
 * and a spare JVM has run their code.
 */
public final class WarmupVerticle extends VerticleBase {
  private static final String LOOPBACK = "127.0.0.1";
  private static final String REQUEST =
      "GET /?a=1 HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n";

  /** Returns the verticle's config. With keys, the verticle also uses TLS as a bus does. */
  public static String config(Boot.@Nullable Tls keys) {
    JsonObject config = JsonObject.of("a", 1);
    if (keys != null) {
      config
          .put("key", keys.key())
          .put("certificate", keys.certificate())
          .put("authority", keys.authority());
    }
    return config.encode();
  }

  @Override
  public Future<?> start() {
    vertx.eventBus().consumer("echo", message -> message.reply(message.body()));
    return Future.all(
        vertx.eventBus().request("echo", config().copy()),
        vertx.sharedData().getCounter("starts").compose(Counter::incrementAndGet),
        serveOneRequest(new HttpServerOptions(), new NetClientOptions())
            .compose(served -> config().containsKey("key") ? useTls() : Future.succeededFuture()));
  }

  private Future<Void> useTls() {
    KeyCertOptions keys =
        BusKeys.options(config().getString("key"), config().getString("certificate"));
    PemTrustOptions trust =
        new PemTrustOptions().addCertValue(Buffer.buffer(config().getString("authority")));
    return serveOneRequest(
        new HttpServerOptions()
            .setSsl(true)
            .setClientAuth(ClientAuth.REQUIRED)
            .setKeyCertOptions(keys)
            .setTrustOptions(trust),
        new NetClientOptions()
            .setSsl(true)
            .setHostnameVerificationAlgorithm("")
            .setKeyCertOptions(keys)
            .setTrustOptions(trust));
  }

  private Future<Void> serveOneRequest(HttpServerOptions serving, NetClientOptions asking) {
    HttpServer server =
        vertx
            .createHttpServer(serving)
            .requestHandler(
                request ->
                    request
                        .response()
                        .putHeader("content-type", "application/json")
                        .end(JsonObject.of(request.path(), request.getParam("a")).encode()));
    NetClient client = vertx.createNetClient(asking);
    return server
        .listen(0, LOOPBACK)
        .compose(listening -> client.connect(listening.actualPort(), LOOPBACK))
        .compose(
            socket ->
                Future.<Void>future(
                    closed ->
                        socket.handler(reply -> {}).closeHandler(closed::complete).write(REQUEST)))
        .eventually(client::close)
        .eventually(server::close);
  }
}
