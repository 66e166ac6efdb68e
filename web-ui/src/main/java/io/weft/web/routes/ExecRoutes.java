package io.weft.web.routes;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.weft.api.Refusal;
import io.weft.protocol.Codec;
import io.weft.protocol.exec.ExecFrame;
import io.weft.protocol.exec.ExecRequest;
import io.weft.protocol.exec.ExecSocket;
import io.weft.rm.service.ExecService;
import io.weft.web.auth.Auditor;
import io.weft.web.http.Exchange;
import java.util.EnumSet;
import java.util.Set;

/** Relays a session between a client's WebSocket and the node of the container. */
public final class ExecRoutes {

  private static final long START_TIMEOUT_MILLIS = 10_000;
  private static final Set<ExecFrame.Type> AFTER_START =
      EnumSet.of(
          ExecFrame.Type.STDIN,
          ExecFrame.Type.STDIN_END,
          ExecFrame.Type.RESIZE,
          ExecFrame.Type.CREDIT);

  private final ExecService exec;
  private final Auditor auditor;

  public ExecRoutes(ExecService exec, Auditor auditor) {
    this.exec = exec;
    this.auditor = auditor;
  }

  public Future<?> open(Exchange exchange) {
    return exec.open(exchange.app(), exchange.request().getParam("container"))
        .compose(
            session -> {
              exchange.whenOver(session.node()::abort);
              requireUpgrade(exchange);
              exchange.markUpgraded();
              return exchange
                  .request()
                  .toWebSocket()
                  .map(socket -> new ExecSocket(exchange.vertx(), socket, exchange::abort))
                  .onComplete(client -> relay(exchange, client, session), bad -> exchange.abort())
                  .otherwiseEmpty();
            });
  }

  private static void requireUpgrade(Exchange exchange) {
    if (!exchange.request().canUpgradeToWebSocket()) {
      throw Refusal.invalid(
          "this route needs a WebSocket, and a proxy on the way must pass the upgrade on; for nginx, add"
              + " 'proxy_http_version 1.1; proxy_set_header Upgrade $http_upgrade;"
              + " proxy_set_header Connection $http_connection;'");
    }
  }

  private void relay(Exchange exchange, ExecSocket client, ExecService.Session session) {
    ExecSocket node = session.node();
    Vertx vertx = exchange.vertx();
    long timer = vertx.setTimer(START_TIMEOUT_MILLIS, late -> client.fail("no command has come"));
    exchange.whenOver(() -> vertx.cancelTimer(timer));
    node.onFrame(frame -> client.send(frame, node::pause, node::resume));
    node.closed()
        .onComplete(
            gone -> client.fail("lost the connection to the node of " + session.container()));
    client.onFrame(
        first -> {
          vertx.cancelTimer(timer);
          auditor.recordSession(exchange, describe(session, first.request()));
          node.send(first);
          client.onFrame(
              frame -> node.send(requireAfterStart(frame), client::pause, client::resume));
        });
  }

  private static ExecFrame requireAfterStart(ExecFrame frame) {
    if (!AFTER_START.contains(frame.type())) {
      throw new IllegalArgumentException("a client cannot send " + frame.type() + " here");
    }
    return frame;
  }

  private static String describe(ExecService.Session session, ExecRequest request) {
    return "%s %s%s: %s"
        .formatted(
            session.app(),
            session.container(),
            request.terminal() == null ? "" : " with a terminal",
            Codec.tree(request.command()));
  }
}
