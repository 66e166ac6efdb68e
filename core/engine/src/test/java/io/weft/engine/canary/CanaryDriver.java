package io.weft.engine.canary;

import static io.weft.engine.EngineHarness.OWNER;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.ServiceSpec;
import io.weft.api.Task;
import io.weft.engine.EngineHarness;
import io.weft.engine.apps.ServiceChanges;
import io.weft.engine.state.App;
import io.weft.engine.state.InstanceGroup;
import io.weft.protocol.NodeProfile;
import io.weft.protocol.document.Documents;
import io.weft.protocol.document.SpecFormat;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.report.RolloutReport;
import io.weft.protocol.report.SubmitReport;
import io.weft.protocol.session.NodeEvent;
import java.util.function.BiFunction;
import java.util.stream.Collectors;

/** Plays the owner and the master of an app, whose specs are written as YAML. */
abstract class CanaryDriver {
  final EngineHarness cluster = new EngineHarness();
  AppId app;
  private int asks;

  static AppSpec spec(String services) {
    String yaml = "{name: shop, services: {" + services + "}}";
    return SpecFormat.readUploaded(Documents.parse("spec.yaml", yaml.getBytes(UTF_8)));
  }

  /** The service 'web', whose instances take 1 GiB, with further keys. */
  static String web(String program, String keys) {
    return "web: {command: [%s], memory: 1GiB, %s}".formatted(program, keys);
  }

  SubmitReport deploy(String services) {
    SubmitReport report = cluster.deploy(OWNER, spec(services), null);
    app = report.id();
    return report;
  }

  /** Asks for an instance of what the app should run there. */
  void ask(int index, boolean canary) {
    InstanceGroup group =
        InstanceGroup.of(cluster.state().app(app)).stream()
            .filter(each -> each.canary() == canary)
            .findFirst()
            .orElseThrow();
    ServiceSpec service = group.service();
    Task task = new Task(service.name(), index, index + 1, 1, group.version());
    call(
        new MasterCall.AddAsk(
            Ask.of("ask" + ++asks, 1, service.resources(), service.launch()).withFirstTask(task)));
  }

  /** Asks for an instance, which must be granted at once, and makes it ready. */
  Container run(int index, boolean canary) {
    ask(index, canary);
    Container instance =
        cluster.liveTasks(app).stream()
            .filter(each -> each.ask().equals("ask" + asks))
            .findFirst()
            .orElseThrow();
    cluster.start(instance.id());
    cluster.send(instance.node(), new NodeEvent.Ready(instance.id(), false));
    return instance;
  }

  void call(MasterCall call) {
    cluster.call(cluster.master(app), call);
  }

  void accept() {
    call(new MasterCall.AcceptRevision(rollout().revision()));
  }

  SubmitReport change(BiFunction<ServiceChanges, App, SubmitReport> call) {
    return cluster.step(engine -> engine.withVersions(app, call));
  }

  SubmitReport promote() {
    return change((changes, found) -> changes.promote(OWNER, found, null, null, 0));
  }

  /** Lets a new ResourceManager take over, and these nodes join it. */
  void takeOver(NodeProfile... nodes) {
    cluster.restart();
    for (NodeProfile node : nodes) {
      cluster.join(
          node,
          cluster.state().node(node.id()).containers().stream()
              .map(id -> new NodeEvent.Started(id, 1, null))
              .toArray(NodeEvent[]::new));
    }
  }

  RolloutReport rollout() {
    return cluster.report(app).rollout();
  }

  /** What should run, as in "3 web v1, 1 web v2 canary". */
  String wanted() {
    return InstanceGroup.of(cluster.state().app(app)).stream()
        .map(
            group ->
                "%d %s v%d%s"
                    .formatted(
                        cluster.state().app(app).slots().count(group.service()),
                        group.service().name(),
                        group.version(),
                        group.canary() ? " canary" : ""))
        .collect(Collectors.joining(", "));
  }
}
