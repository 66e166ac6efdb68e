package io.weft.engine.query;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.weft.api.Container;
import io.weft.api.Endpoint;
import io.weft.api.Expose;
import io.weft.api.Refusal;
import io.weft.api.ServiceSpec;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Node;
import io.weft.engine.state.StableAddress;
import io.weft.protocol.proxy.Route;
import io.weft.protocol.report.EndpointReport;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Lists the addresses of an app's services. */
final class EndpointReports {
  private static final Pattern HOST_IN_URL = Pattern.compile("://(\\[[^]]*]|[^:/]*)");

  private final App app;
  private final ClusterState state;
  private final String nodeHost;

  /** An exposed port without a host name is shown with the host of {@code entry}. */
  EndpointReports(App app, ClusterState state, Optional<Node> entry) {
    this.app = app;
    this.state = state;
    this.nodeHost =
        entry
            .or(() -> state.nodes().stream().min(Comparator.comparing(Node::isLost)))
            .flatMap(node -> HOST_IN_URL.matcher(node.profile().url()).results().findFirst())
            .map(found -> found.group(1))
            .orElse(Route.LOOPBACK);
  }

  List<EndpointReport> all() {
    if (!app.spec().hasServices()) {
      throw Refusal.invalid(app.id() + " has no services, and so no endpoints");
    }
    return app.spec().services().stream()
        .flatMap(service -> service.serving().ports().stream().map(port -> report(service, port)))
        .toList();
  }

  private EndpointReport report(ServiceSpec service, String port) {
    Stream<String> exposed =
        service.expose().stream()
            .filter(expose -> expose.to().equals(port))
            .map(expose -> url(expose, nodeHost));
    Stream<String> stable =
        state
            .addresses()
            .find(new StableAddress.Key(app.user(), app.spec().name(), service.name()))
            .map(address -> address.ports().get(port))
            .map(number -> url(Route.stable(number, port), Route.LOOPBACK))
            .stream();
    List<String> urls = app.hasEnded() ? List.of() : Stream.concat(exposed, stable).toList();
    return new EndpointReport(
        service.name(),
        port,
        urls.isEmpty() ? null : urls.get(0),
        urls,
        instances(service.name(), port));
  }

  private List<EndpointReport.Instance> instances(String service, String port) {
    List<EndpointReport.Instance> instances = new ArrayList<>();
    for (Container each :
        app.containers().liveTasks().stream()
            .sorted(Comparator.comparingInt(live -> requireNonNull(live.task()).index()))
            .toList()) {
      Endpoint endpoint = each.endpoint();
      if (requireNonNull(each.task()).name().equals(service)
          && endpoint != null
          && endpoint.ports().containsKey(port)) {
        instances.add(
            new EndpointReport.Instance(
                each.id(),
                endpoint.host(),
                endpoint.ports().get(port),
                each.isReady() && !app.hasEnded()));
      }
    }
    return instances;
  }

  private static String url(Expose expose, String defaultHost) {
    String plain = expose.protocol().toString();
    String secure = expose.protocol() == Expose.Protocol.HTTP ? "https" : "tls";
    return "%s://%s:%d%s"
        .formatted(
            expose.tls() == null ? plain : secure,
            requireNonNullElse(expose.host(), defaultHost),
            expose.port(),
            expose.path().equals("/") ? "" : expose.path());
  }
}
