package io.weft.engine.scenario;

import static java.util.Objects.requireNonNull;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Ask;
import io.weft.api.Launch;
import io.weft.api.Reason;
import io.weft.api.Refusal;
import io.weft.api.Resources;
import io.weft.api.Sizes;
import io.weft.api.Task;
import io.weft.api.TaskSpec;
import io.weft.api.scheduler.QueuePaths;
import io.weft.api.scheduler.SchedulerPlugin;
import io.weft.engine.Engine;
import io.weft.engine.apps.SchedulerPlugins;
import io.weft.engine.apps.SubmitRequest;
import io.weft.engine.decision.EngineLimits;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.MasterSpec;
import io.weft.protocol.NodeProfile;
import io.weft.protocol.Problem;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.report.QueueFileReport;
import io.weft.protocol.report.QueueReport;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Runs a scenario: the nodes join, each app is submitted and asks, and only then is anything
 * granted.
 */
public final class ScenarioRunner {
  /**
   * Smaller sizes in a scenario are raised to this. Hadoop's rounding would raise them in any case.
   */
  private static final Resources SMALLEST = Resources.of(4 * Sizes.MIB, 0.01);

  private static final Launch LAUNCH = Launch.of("true");
  private static final int GRANTS_PER_PASS = 1000;

  private final ClusterState state = new ClusterState();
  private final Map<Scenario.Job, AppId> admitted = new HashMap<>();
  private final Map<Scenario.Job, String> refusals = new HashMap<>();
  private final Engine engine;

  private ScenarioRunner(SchedulerPlugins plugins) {
    engine = new Engine(state, 1, plugins, EngineLimits.DEFAULT);
  }

  public static Result play(Scenario scenario, List<SchedulerPlugin> plugins) {
    SchedulerPlugins schedulers;
    try {
      schedulers = new SchedulerPlugins(plugins, scenario.config().get());
    } catch (Refusal refusal) {
      return new Result.ConfigError(true, refusal.getMessage());
    }
    return new ScenarioRunner(schedulers).play(scenario, schedulers.configured().report());
  }

  private Result play(Scenario scenario, QueueFileReport file) {
    for (Resources capacity : scenario.nodes()) {
      engine.join(
          new NodeProfile(
              "node" + (state.nodes().size() + 1), "", capacity, "rack", List.of(), "", "", 0, ""),
          List.of(),
          0);
    }
    scenario.jobs().forEach(this::submit);
    boolean moreMayFit = true;
    while (moreMayFit) {
      moreMayFit = engine.place(GRANTS_PER_PASS, 0).reply();
    }
    Map<String, Result.AppResult> apps = new LinkedHashMap<>();
    scenario.jobs().forEach(job -> apps.put(job.name(), grants(job)));
    return new Result.Granted(apps, queues(), file.warnings());
  }

  private Map<String, Result.QueueResult> queues() {
    Map<String, Integer> counts = new HashMap<>();
    for (App app : state.apps()) {
      QueuePaths.upwards(app.queue())
          .forEach(queue -> counts.merge(queue, app.containers().liveCount(), Integer::sum));
    }
    Map<String, Result.QueueResult> queues = new TreeMap<>();
    for (QueueReport queue : engine.reports().queues()) {
      queues.put(
          queue.name(),
          new Result.QueueResult(
              counts.getOrDefault(queue.name(), 0),
              queue.allocated().memoryBytes() / Sizes.MIB,
              Math.round(queue.allocated().cpus())));
    }
    return queues;
  }

  private void submit(Scenario.Job job) {
    try {
      // The task is a placeholder: nothing reads the tasks of an app with an external master.
      AppSpec spec =
          AppSpec.ofTasks(job.name(), List.of(TaskSpec.of("task", 1, SMALLEST, LAUNCH)))
              .withQueue(job.queue())
              .withPriority(job.priority());
      AppId app =
          engine
              .submit(new SubmitRequest(job.user(), spec, MasterSpec.EXTERNAL, null), 0)
              .reply()
              .id();
      admitted.put(job, app);
      for (int first = 0; first < job.containers(); first += Ask.MAX_COUNT) {
        Ask ask =
            Ask.of(
                    "from " + first,
                    Math.min(Ask.MAX_COUNT, job.containers() - first),
                    job.size().max(SMALLEST),
                    LAUNCH)
                .withFirstTask(new Task("task", first, job.containers(), 1));
        Problem problem =
            engine.callAsMaster(app, 0, 1, new MasterCall.AddAsk(ask), 0).reply().problem();
        if (problem != null) {
          throw problem.toRefusal();
        }
      }
    } catch (Refusal | IllegalArgumentException refused) {
      refusals.put(job, IoErrors.describe(refused));
    }
  }

  private Result.AppResult grants(Scenario.Job job) {
    AppId id = admitted.get(job);
    String refusal = refusals.get(job);
    if (id == null) {
      return new Result.AppResult(null, true, 0, null, requireNonNull(refusal));
    }
    String reason =
        refusal != null
            ? refusal
            : engine.reports().why(state.app(id), 0).stream()
                .findFirst()
                .map(Reason::message)
                .orElse("");
    return new Result.AppResult(
        state.app(id).queue(),
        null,
        state.app(id).containers().liveCount(),
        refusal == null ? null : true,
        reason);
  }
}
