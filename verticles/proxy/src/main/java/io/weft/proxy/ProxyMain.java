package io.weft.proxy;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.weft.container.link.Boot;
import io.weft.sdk.internal.QuickExit;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.util.List;

/** The main class of the proxy's JVM, which runs in a container's working directory. */
public final class ProxyMain {
  private ProxyMain() {}

  /** The options that the proxy's JVM needs, besides the sizes of its memory. */
  public static List<String> jvmOptions() {
    return List.of(
        // With these two, a lack of direct memory fails one connection at once. The JDK's own
        // allocation would first stop the event loop for half a second.
        "--add-opens=java.base/java.nio=ALL-UNNAMED",
        "-Dio.netty.tryReflectionSetAccessible=true",
        "-Dio.netty.leakDetection.level=disabled",
        "-Djdk.tls.rejectClientInitiatedRenegotiation=true");
  }

  /** A class from each jar that the proxy needs beyond those of a verticle's JVM. */
  public static List<Class<?>> classInEachJar() {
    return List.of(ProxyMain.class);
  }

  public static void main(String[] args) throws UnknownHostException {
    InetAddress host =
        InetAddress.getByName(requireNonNull(System.getenv("WEFT_HOST"), "WEFT_HOST is not set"));
    Vertx vertx = Vertx.vertx(new VertxOptions().setEventLoopPoolSize(1));
    ProxySession session =
        new ProxySession(vertx.getOrCreateContext(), Path.of("..", Boot.SOCKET), host);
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(
                () -> {
                  session.stop();
                  session.stopped().join();
                  // After a signal, the JVM would exit with that signal's code.
                  QuickExit.prepare(vertx);
                  Runtime.getRuntime().halt(0);
                },
                "weft-stop"));
    session.stopped().join();
    System.exit(0);
  }
}
