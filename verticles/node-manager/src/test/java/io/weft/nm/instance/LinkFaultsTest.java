package io.weft.nm.instance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.core.internal.VertxInternal;
import io.vertx.junit5.VertxExtension;
import io.weft.agent.Uplink;
import io.weft.api.ContainerId;
import io.weft.cluster.bus.ContextLoop;
import io.weft.container.link.Boot;
import io.weft.container.link.NodeLink;
import io.weft.container.link.ToContainer;
import io.weft.container.link.ToNode;
import io.weft.container.link.UnsentBytes;
import io.weft.protocol.bus.InstanceReply;
import io.weft.protocol.bus.InstanceRequest;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.proxy.ProxyStatus;
import io.weft.protocol.session.NodeEvent;
import io.weft.protocol.traffic.BusTraffic;
import io.weft.protocol.traffic.ProxyTraffic;
import io.weft.protocol.traffic.Traffic;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.LoggerFactory;

/** A link that closes for a fault says why, in the node's log and on the container's stderr. */
@ExtendWith(VertxExtension.class)
class LinkFaultsTest {
  private static final Duration TIMEOUT = Duration.ofMinutes(1);
  private static final String NODE = "the link of c-1-7 has closed: ";
  private static final String CONTAINER = "weft: the link to the NodeManager has closed: ";
  private static final String OTHER_END = "the other end closed it: ";

  private final Logger logger = (Logger) LoggerFactory.getLogger(LinkServer.class);
  private final List<String> nodeLog = new CopyOnWriteArrayList<>();
  private final List<NodeEvent> relayed = new CopyOnWriteArrayList<>();
  private final ByteArrayOutputStream containerLog = new ByteArrayOutputStream();
  private final PrintStream stderr = System.err;
  private final Semaphore sessions = new Semaphore(0);
  private final AppenderBase<ILoggingEvent> appender =
      new AppenderBase<>() {
        @Override
        protected void append(ILoggingEvent event) {
          nodeLog.add(event.getFormattedMessage());
        }
      };

  private Path socket;
  private Context node;
  private LinkServer server;

  private final class Offline implements Uplink {
    @Override
    public boolean isOnline() {
      return false;
    }

    @Override
    public Consumer<NodeEvent> currentSession() {
      return relayed::add;
    }
  }

  @BeforeEach
  void listen(Vertx vertx, @TempDir Path folder) {
    appender.start();
    logger.setLevel(Level.WARN);
    logger.addAppender(appender);
    System.setErr(new PrintStream(containerLog, true, UTF_8));
    socket = folder.resolve(Boot.SOCKET);
    node = ((VertxInternal) vertx).createEventLoopContext();
    new ContextLoop(node)
        .call(
            () -> {
              server =
                  new LinkServer(
                      vertx,
                      new ContainerId(1, 7),
                      false,
                      new Offline(),
                      UnsentBytes.unlimited(),
                      sign -> {});
              return server.listen(folder, null, vertx.createSharedWorkerExecutor("links"));
            })
        .await();
  }

  @AfterEach
  void restoreLogs() {
    logger.detachAppender(appender);
    logger.setLevel(null);
    System.setErr(stderr);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, Integer.MAX_VALUE, Integer.MIN_VALUE})
  void aBadLengthIsNamedInTheLogAndToItsSender(int length) throws IOException {
    String reason = "a message has the length " + length + ", and must have 1 B to 32 MiB";
    try (SocketChannel raw = SocketChannel.open(UnixDomainSocketAddress.of(socket))) {
      raw.write(ByteBuffer.allocate(Integer.BYTES).putInt(0, length));

      assertThat(Channels.newInputStream(raw).readAllBytes()).asString(UTF_8).endsWith(reason);
    }
    assertThat(nodeLog).containsExactly(NODE + reason);
  }

  @Test
  void aMessageThatIsTooLargeIsNamedAtBothEnds(Vertx vertx) throws InterruptedException {
    NodeLink link = connect(vertx);

    link.context()
        .runOnContext(
            now -> link.send(new ToNode.Reply(1, InstanceReply.of("x".repeat(33 << 20)))));

    awaitLines(
        NODE + OTHER_END + "a message has the length 346",
        CONTAINER + "a message has the length 346");
  }

  @Test
  void aFullQueueIsNamedAtOnceAndAtTheOtherEndWhenThatReadsAgain(Vertx vertx)
      throws InterruptedException {
    String reason = "over 64 MiB of messages were not read";
    ToContainer large =
        new ToContainer.UserRequest(
            1, new InstanceRequest.Publish("a", "x".repeat(500_000), false));
    Semaphore thaw = new Semaphore(0);
    connect(vertx).context().runOnContext(now -> thaw.acquireUninterruptibly());

    node.runOnContext(now -> IntStream.range(0, 200).forEach(each -> server.send(large)));
    try {
      await().atMost(TIMEOUT).until(() -> nodeLog.contains(NODE + reason));
    } finally {
      thaw.release();
    }

    awaitLines(NODE + reason, CONTAINER + OTHER_END + reason);
  }

  @Test
  void aVerticlesFloodOfReportsStopsAtTheNode(Vertx vertx) throws InterruptedException {
    NodeLink link = connect(vertx);

    link.context()
        .runOnContext(
            now -> {
              link.send(new ToNode.Resumed(1));
              for (int report = 0; report < 1000; report++) {
                link.send(new ToNode.BusMeasured(new BusTraffic(1, Traffic.NONE)));
                link.send(new ToNode.ProxyMeasured(new ProxyTraffic(1, List.of())));
                link.send(new ToNode.FromProxy(ProxyStatus.SUBSCRIBE));
              }
              link.send(new ToNode.FromMaster(1, new MasterCall.Inquire()));
            });

    await()
        .atMost(TIMEOUT)
        .until(() -> relayed.stream().anyMatch(NodeEvent.FromMaster.class::isInstance));
    // Ten at once, and two for each second that the flood may have taken.
    assertThat(relayed.subList(0, relayed.size() - 1))
        .hasSizeBetween(10, 10 + 2 * (int) TIMEOUT.toSeconds())
        .hasOnlyElementsOfType(NodeEvent.BusMeasured.class);
  }

  private NodeLink connect(Vertx vertx) throws InterruptedException {
    NodeLink link = new NodeLink(((VertxInternal) vertx).createEventLoopContext(), socket);
    link.open(
        new NodeLink.Listener() {
          @Override
          public void connected() {}

          @Override
          public void receive(ToContainer message) {
            sessions.release();
          }
        });
    assertThat(sessions.tryAcquire(1, TimeUnit.MINUTES)).isTrue();
    return link;
  }

  private void awaitLines(String ofNode, String ofContainer) {
    await()
        .atMost(TIMEOUT)
        .untilAsserted(
            () -> {
              assertThat(nodeLog).singleElement().asString().startsWith(ofNode);
              assertThat(containerLog.toString(UTF_8)).contains(ofContainer);
            });
  }
}
