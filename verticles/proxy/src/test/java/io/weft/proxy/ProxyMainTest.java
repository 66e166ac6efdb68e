package io.weft.proxy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.core.net.SocketAddress;
import io.weft.api.Expose;
import io.weft.container.link.Boot;
import io.weft.container.link.LinkSocket;
import io.weft.container.link.ToContainer;
import io.weft.container.link.ToNode;
import io.weft.protocol.proxy.ProxyStatus;
import io.weft.protocol.proxy.ProxyUpdate;
import io.weft.protocol.proxy.Route;
import java.io.IOException;
import java.net.ConnectException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The proxy as a process, with the test in its NodeManager's place. */
class ProxyMainTest {
  private static final ToNode SUBSCRIBE = new ToNode.FromProxy(ProxyStatus.SUBSCRIBE);

  private final Vertx vertx = Vertx.vertx();
  private final BlockingQueue<ToNode> received = new LinkedBlockingQueue<>();
  private final AtomicLong errors = new AtomicLong();
  private final int port = TestProxy.freePort();
  private volatile LinkSocket<ToContainer> link;
  private volatile Context context;
  private Process process;

  @BeforeEach
  void start(@TempDir Path folder) throws Exception {
    vertx
        .createNetServer()
        .connectHandler(
            socket -> {
              context = Vertx.currentContext();
              link = new LinkSocket<>(socket, ToContainer.class, System.err::println);
              link.receive(ToNode.class, this::receive, () -> {});
            })
        .listen(SocketAddress.domainSocketAddress(folder.resolve(Boot.SOCKET).toString()))
        .await();
    List<String> command = new ArrayList<>(ProxyMain.jvmOptions());
    command.add(0, Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(
        List.of("-XX:TieredStopAtLevel=1", "-cp", System.getProperty("java.class.path")));
    command.add(ProxyMain.class.getName());
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .directory(Files.createDirectory(folder.resolve("work")).toFile())
            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
            .redirectError(ProcessBuilder.Redirect.INHERIT);
    builder.environment().put("WEFT_HOST", "127.0.0.2");
    process = builder.start();
    expect(new ToNode.Deployed());
  }

  @AfterEach
  void stop() {
    process.destroyForcibly();
    vertx.close().await();
  }

  private void receive(ToNode message) {
    if (message instanceof ToNode.ProxyMeasured report) {
      report.traffic().services().forEach(row -> errors.addAndGet(row.traffic().errors()));
    } else {
      received.add(message);
    }
  }

  private void send(ToContainer... messages) {
    context.runOnContext(now -> Stream.of(messages).forEach(link::send));
  }

  private void expect(ToNode... messages) throws InterruptedException {
    for (ToNode message : messages) {
      assertThat(received.poll(60, TimeUnit.SECONDS)).isEqualTo(message);
    }
  }

  private static ToContainer update(long number, boolean whole, Route... routes) {
    return new ToContainer.UpdateProxy(
        new ProxyUpdate(number, whole, List.of(routes), List.of(), List.of(), List.of()));
  }

  private static ToNode applied(long number) {
    return new ToNode.FromProxy(new ProxyStatus(number, List.of(), Map.of()));
  }

  private static String get(String host, int port) throws IOException {
    try (Wire wire = new Wire(new Socket(host, port))) {
      return wire.get("/").answer();
    }
  }

  @Test
  void eachSessionBeginsWithAWholeTableAndTheLastOneOutlastsAnOutage() throws Exception {
    int stable = TestProxy.freePort();
    Route web = TestProxy.route(Expose.http(port, "http"), "web", null);
    Route loopback = new Route(Expose.http(stable, "http"), true, "shop/db", List.of(), null);
    send(new ToContainer.Online(7), update(1, false), new ToContainer.Ping());
    expect(new ToNode.Resumed(7), SUBSCRIBE, new ToNode.Pong());
    send(update(2, true, web, loopback));
    expect(applied(2));
    assertThat(get("127.0.0.1", stable)).contains("shop/db");
    assertThatThrownBy(() -> get("127.0.0.2", stable)).isInstanceOf(ConnectException.class);
    assertThatThrownBy(() -> get("127.0.0.1", port)).isInstanceOf(ConnectException.class);

    context.runOnContext(now -> link.close());
    expect(new ToNode.Deployed());
    assertThat(get("127.0.0.2", port)).contains("shop/web");
    send(new ToContainer.Online(8), update(3, false), update(2, true, web));
    expect(new ToNode.Resumed(8), SUBSCRIBE, applied(2));
    await().until(() -> errors.get() == 1);

    send(new ToContainer.Stop());
    assertThat(process.waitFor()).isZero();
  }

  @Test
  void sigtermIsAnOrderlyStop() throws InterruptedException {
    process.destroy();

    assertThat(process.waitFor()).isZero();
  }
}
