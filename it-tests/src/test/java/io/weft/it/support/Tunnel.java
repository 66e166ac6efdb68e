package io.weft.it.support;

import io.vertx.core.Vertx;
import io.vertx.core.net.NetClient;
import io.vertx.core.net.NetClientOptions;
import io.vertx.core.net.PemTrustOptions;
import io.vertx.core.net.SocketAddress;
import java.nio.file.Path;
import java.util.stream.Stream;

/** Leads from a loopback port, through a Unix socket, to a port with TLS in a network namespace. */
public final class Tunnel {
  private Tunnel() {}

  /**
   * The end inside. The arguments are the authority's certificate, and then hosts. Each gets a
   * socket of its name.
   */
  public static void main(String[] args) {
    Vertx vertx = Vertx.vertx();
    NetClientOptions tls =
        new NetClientOptions()
            .setSsl(true)
            .setHostnameVerificationAlgorithm("")
            .setConnectTimeout(2000)
            .setTrustOptions(new PemTrustOptions().addCertPath(args[0]));
    Stream.of(args)
        .skip(1)
        .forEach(
            host ->
                relay(
                    vertx,
                    SocketAddress.domainSocketAddress(host),
                    SocketAddress.inetSocketAddress(7700, host),
                    tls));
    System.out.println("ready 1");
  }

  /** The end outside. Returns its URL. */
  public static String to(Vertx vertx, Path socket) {
    return "http://127.0.0.1:"
        + relay(
            vertx,
            SocketAddress.inetSocketAddress(0, "127.0.0.1"),
            SocketAddress.domainSocketAddress(socket.toString()),
            new NetClientOptions());
  }

  private static int relay(
      Vertx vertx, SocketAddress from, SocketAddress to, NetClientOptions options) {
    NetClient client = vertx.createNetClient(options);
    return vertx
        .createNetServer()
        .connectHandler(
            near -> {
              near.pause();
              client
                  .connect(to)
                  .onComplete(
                      far -> {
                        near.pipeTo(far).onComplete(over -> far.close());
                        far.pipeTo(near).onComplete(over -> near.close());
                      },
                      cause -> near.close());
            })
        .listen(from)
        .await()
        .actualPort();
  }
}
