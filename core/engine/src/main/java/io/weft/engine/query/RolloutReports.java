package io.weft.engine.query;

import static java.util.Objects.requireNonNull;

import io.weft.api.Autoscale;
import io.weft.api.Revision;
import io.weft.api.ServiceSpec;
import io.weft.api.Task;
import io.weft.engine.proxy.ProxyManager;
import io.weft.engine.state.App;
import io.weft.engine.state.Revisions;
import io.weft.protocol.report.RolloutReport;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Says how far an app's services are from what their owner wants. */
final class RolloutReports {
  private RolloutReports() {}

  static RolloutReport of(App app, ProxyManager proxies) {
    Revisions revisions = app.revisions();
    Revision current = revisions.current();
    Map<String, List<Task>> ready =
        app.containers().liveTasks().stream()
            .filter(each -> each.isReady() && !app.hasEnded())
            .map(each -> requireNonNull(each.task()))
            .collect(Collectors.groupingBy(Task::name));
    List<RolloutReport.Service> services = new ArrayList<>();
    for (ServiceSpec service : current.spec().services()) {
      int version = current.versionOf(service);
      List<Task> instances = ready.getOrDefault(service.name(), List.of());
      int updated = (int) instances.stream().filter(task -> task.version() == version).count();
      Autoscale autoscale = service.autoscale();
      services.add(
          new RolloutReport.Service(
              service.name(),
              version,
              app.slots().count(revisions.stable().spec().service(service.name()).orElse(service)),
              instances.size(),
              updated,
              autoscale == null
                  ? null
                  : new RolloutReport.Range(autoscale.min(), autoscale.max())));
    }
    Revision accepted = revisions.accepted();
    return new RolloutReport(
        current.number(),
        current.version(),
        accepted == null ? 0 : accepted.number(),
        revisions.rejection(),
        services,
        proxies.exposureOf(app),
        revisions
            .canaries()
            .map(
                canaries ->
                    new RolloutReport.Canary(
                        requireNonNull(revisions.canary()).revision(),
                        canaries.stable().version(),
                        canaries.ready(),
                        canaries.counts()))
            .orElse(null));
  }
}
