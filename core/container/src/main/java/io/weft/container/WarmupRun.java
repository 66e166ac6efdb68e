package io.weft.container;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.vertx.core.Vertx;
import io.vertx.core.net.NetSocket;
import io.vertx.core.net.SocketAddress;
import io.weft.api.ContainerId;
import io.weft.api.VerticleSpec;
import io.weft.container.link.Boot;
import io.weft.container.link.LinkSocket;
import io.weft.container.link.ToContainer;
import io.weft.container.link.ToNode;
import io.weft.protocol.Blob;
import io.weft.protocol.bus.DataAnswer;
import io.weft.protocol.bus.InstanceRequest;
import io.weft.protocol.bus.RouteUpdate;
import io.weft.sdk.internal.LinkCodec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;

/**
 * Starts and stops the {@link WarmupVerticle} against a fake NodeManager, so that every class that
 * a real start needs is loaded and linked.
 */
final class WarmupRun {
  private static final String LOOPBACK = "127.0.0.1";
  private static final long TIMEOUT_MILLIS = 60_000;

  private WarmupRun() {}

  static void perform(String config) throws IOException, ReflectiveOperationException {
    Path socket = Path.of(Boot.SOCKET);
    Boot boot =
        new Boot(
            new ContainerId(0, 0),
            WarmupVerticle.class.getName(),
            List.of(),
            config,
            LOOPBACK,
            LOOPBACK,
            0,
            null,
            TIMEOUT_MILLIS,
            false,
            new Blob(UUID.randomUUID().toString().getBytes(UTF_8)),
            VerticleSpec.NO_OPTIONS,
            VerticleSpec.NO_OPTIONS);
    Vertx node = Vertx.vertx();
    try {
      node.createNetServer()
          .connectHandler(WarmupRun::actAsNodeManager)
          .listen(SocketAddress.domainSocketAddress(socket.toString()))
          .await();
      ContainerMain.run(
              LinkCodec.decode(LinkCodec.encode(boot, Boot.class).getBytes(), Boot.class), socket)
          .close()
          .await();
    } finally {
      node.close().await();
      Files.deleteIfExists(socket);
    }
  }

  private static void actAsNodeManager(NetSocket connection) {
    LinkSocket<ToContainer> link =
        new LinkSocket<>(connection, ToContainer.class, System.err::println);
    link.receive(
        ToNode.class,
        message -> {
          if (message instanceof ToNode.Announce) {
            link.send(new ToContainer.UpdateRoutes(new RouteUpdate.ResolvedAll()));
          } else if (message instanceof ToNode.Call call) {
            link.send(new ToContainer.Answer(DataAnswer.done(call.request().number())));
          } else if (message instanceof ToNode.Deployed) {
            link.send(
                new ToContainer.UserRequest(
                    1, new InstanceRequest.Request("echo", "", false, TIMEOUT_MILLIS)));
          } else if (message instanceof ToNode.Reply) {
            link.send(new ToContainer.Stop());
          }
        },
        () -> {});
    link.send(new ToContainer.Online(1));
  }
}
