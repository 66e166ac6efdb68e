package io.weft.cli.terminal;

import io.weft.cluster.host.Network;
import io.weft.protocol.report.EndpointReport;
import java.util.List;
import java.util.stream.Collectors;

/** Lists the addresses of services, for people. */
public final class EndpointListings {
  private EndpointListings() {}

  public static String table(List<EndpointReport> endpoints) {
    Table table = new Table("SERVICE", "PORT", "URL", "READY");
    for (EndpointReport each : endpoints) {
      String ready =
          each.instances().stream()
              .filter(EndpointReport.Instance::ready)
              .map(instance -> Network.address(instance.host(), instance.port()))
              .collect(Collectors.joining(","));
      table.row(each.service(), each.port(), String.join(",", each.urls()), ready);
    }
    return table.toString();
  }
}
