package io.weft.journal;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Ask;
import io.weft.api.ContainerId;
import io.weft.api.CustomMaster;
import io.weft.api.Endpoint;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.FileRef;
import io.weft.api.HealthCheck;
import io.weft.api.Input;
import io.weft.api.Launch;
import io.weft.api.Outcome;
import io.weft.api.Placement;
import io.weft.api.Resources;
import io.weft.api.Revision;
import io.weft.api.ServiceSpec;
import io.weft.api.Serving;
import io.weft.api.Sizes;
import io.weft.api.TaskFiles;
import io.weft.api.TaskSpec;
import io.weft.api.Usage;
import io.weft.api.VerticleSpec;
import io.weft.engine.state.AppLogs;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.engine.state.Image;
import io.weft.engine.state.MasterSpec;
import io.weft.engine.state.Revisions;
import io.weft.engine.state.SharedValue;
import io.weft.protocol.Blob;
import io.weft.protocol.DaemonVersion;
import io.weft.protocol.NodeProfile;
import io.weft.protocol.Pin;
import io.weft.protocol.Revocation;
import io.weft.protocol.bus.DataAnswer;
import io.weft.protocol.document.QueueText;
import io.weft.protocol.report.EventReport;
import io.weft.protocol.report.RolloutReport;
import io.weft.protocol.report.SubmitReport;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/** Builds histories with entries of every kind, which match the stored samples. */
final class Histories {
  private Histories() {}

  static List<Image> stateAfter(List<Entry> entries) {
    ClusterState state = new ClusterState();
    entries.forEach(state::apply);
    return state.snapshot();
  }

  static List<Entry> history(long n) {
    return Stream.of(
            jobs(n),
            services(n + 4, "live" + n),
            ownMaster(n + 5, "live" + n),
            List.<Entry>of(new Entry.FeatureLevelRaised(1)))
        .flatMap(List::stream)
        .toList();
  }

  /**
   * A master outside the cluster, with one container that it has launched and one that it has not.
   */
  private static List<Entry> ownMaster(long n, String node) {
    FileRef jar = new FileRef("m.jar", "1".repeat(64), false);
    Launch launch = Launch.ofVerticle("a.Master", List.of(jar), "{}");
    Launch work =
        Launch.of("true")
            .withTaskFiles(
                new TaskFiles(List.of(Input.parse("a/*/part")), List.of("out"), "state", jar))
            .withSecrets(Map.of("PASSWORD", "hush"))
            .withNodeService("share", "parts");
    Resources size = VerticleSpec.DEFAULT_SIZE;
    AppId app = new AppId(n);
    return List.of(
        new Entry.AppSubmitted(
            app,
            "user",
            List.of(),
            "root.etl",
            0,
            AppSpec.ofMaster("own", new CustomMaster(launch, size, true)),
            MasterSpec.EXTERNAL,
            null,
            1,
            null,
            null),
        new Entry.MasterAttached(app),
        new Entry.Uploaded("user", "3".repeat(64), 10, n),
        new Entry.UploadsLapsed(0),
        new Entry.Revoked(new Revocation("token" + n, null, 5, 99L)),
        new Entry.Revoked(new Revocation(null, "former", 5, null)),
        new Entry.LogsChanged(
            app,
            List.of("4".repeat(64)),
            List.of(
                new AppLogs.Bundle(
                    "5".repeat(64),
                    80,
                    node,
                    new ContainerId(1, n),
                    new ContainerId(1, n + 1),
                    11)),
            new AppLogs.Removal(11, "it was old")),
        new Entry.EventRecorded(
            new EventReport(n, 1, "killed", "user", app, node, "own was killed"), null),
        new Entry.AskAdded(
            app,
            Ask.of("late", 3, size).withPlacement(Placement.ANYWHERE.avoiding("n")),
            size,
            null),
        new Entry.ContainerGranted(app, "late", new ContainerId(1, n), node, 9),
        new Entry.ContainerGranted(app, "late", new ContainerId(1, n + 1), node, 9),
        new Entry.ContainerGranted(app, "late", new ContainerId(1, n + 2), node, 9),
        new Entry.ContainerBound(new ContainerId(1, n), work, null),
        // These three leave nothing behind, so the state agrees with the sample.
        new Entry.OutputStored(new ContainerId(1, n + 1), "8".repeat(64), 5),
        new Entry.BlobsMeasured(Map.of()),
        new Entry.UploadsReleased("user", List.of()),
        new Entry.ContainerEnded(
            new ContainerId(1, n + 1),
            new Exit(ExitCause.EXITED, 0, "", Usage.NONE, "2".repeat(64), false),
            10));
  }

  /** An app in its second version, with an instance that has shared data and is being drained. */
  private static List<Entry> services(long n, String node) {
    Serving serving =
        new Serving(
            List.of("http"),
            new HealthCheck("http", "/up", Duration.ofSeconds(2), Duration.ofSeconds(5), 3),
            Duration.ofMinutes(1),
            Duration.ofSeconds(30),
            true);
    Launch launch =
        Launch.ofVerticle(
                new VerticleSpec("a.Api", List.of("a.jar"), "{\"a\":1}", List.of("-Xss1m")),
                List.of(new FileRef("a.jar", "0".repeat(64), false)))
            .withServing(serving);
    Resources size = Resources.of(Sizes.GIB, 0.5);
    AppSpec spec =
        AppSpec.ofServices(
                "orders",
                List.of(ServiceSpec.of("api", 1, size, launch).withSingleton(true).withRetries(2)))
            .withPriority(0)
            .withBus("shop");
    Revision revision = new Revision(4, 2, Map.of("api", 2), spec);
    AppId app = new AppId(n);
    ContainerId instance = new ContainerId(1, n);
    Blob bytes = new Blob(new byte[] {1, -1});
    return List.of(
        new Entry.AppSubmitted(
            app, "user", List.of(), "root.etl", 0, spec, MasterSpec.SERVICE, null, 1, null, null),
        new Entry.AppRevised(
            app,
            new Revisions(
                revision,
                revision,
                new Revision(1, 1, Map.of("api", 1), spec),
                3,
                new RolloutReport.Rejection(3, 3, "it threw"),
                new Revisions.Request("key", new SubmitReport(app, 3, 3, true)),
                null,
                List.of())),
        new Entry.AskAdded(app, Ask.of("spare", 1, size, launch), size, null),
        new Entry.AskCancelled(app, "spare"),
        new Entry.SecretsShared(app, List.of()), // It shares none, and so agrees with the sample.
        new Entry.LaunchesDropped(app), // It has nothing to drop, and so agrees with the sample.
        new Entry.HistoryTrimmed(app, List.of(), List.of("spare")),
        new Entry.AskAdded(app, Ask.of("api", 1, size, launch), size, null),
        new Entry.ContainerGranted(app, "api", instance, node, 9),
        new Entry.ContainerStarted(instance, 43, new Endpoint("10.0.0.2", Map.of("http", 20_001))),
        new Entry.ContainerReady(instance, false),
        new Entry.SharedValueWritten(
            "user/shop",
            new SharedValue.Key(SharedValue.Kind.MAP, "m", bytes),
            new SharedValue(bytes, 0, null, 99L)),
        new Entry.SharedValueWritten(
            "user/shop", SharedValue.Key.of(SharedValue.Kind.COUNTER, "c"), SharedValue.counter(7)),
        new Entry.SharedValueWritten(
            "user/shop",
            SharedValue.Key.of(SharedValue.Kind.LOCK, "l" + n),
            SharedValue.lock(instance, 2)),
        new Entry.MapCleared(
            "user/shop", "empty"), // It has no entries, and so agrees with the sample.
        new Entry.CallAnswered("user/shop", instance, DataAnswer.of(1, true, 7, List.of(bytes)), 1),
        new Entry.DrainChanged(node, 10L),
        new Entry.StopOrdered(instance, ExitCause.DRAINED));
  }

  /** Three apps and three nodes in different states, numbered from {@code n}. */
  private static List<Entry> jobs(long n) {
    Resources size = Resources.of(Sizes.GIB, 0.5).with("gpu", 1);
    Placement placement =
        new Placement(
            List.of("n"), List.of("rack"), List.of("ssd"), Placement.Spread.EVEN, true, List.of());
    Launch launch =
        Launch.of("echo", "café")
            .withFiles(
                List.of(
                    new FileRef("f", "0".repeat(64), true),
                    new FileRef("a/b", "", false, "file:/b.zip", true, true)))
            .withEnv(Map.of("A", "b"))
            .withTimeout(Duration.ofMinutes(5))
            .withCpuCap(true);
    AppSpec spec =
        AppSpec.ofTasks(
                "job",
                List.of(
                    TaskSpec.of("t", 4, size, launch).withRetries(2).withPlacement(placement),
                    TaskSpec.of("u", 1, size, launch).withAfter("t")))
            .withQueue("etl")
            .withPriority(3);
    Function<Long, Entry> submit =
        app ->
            new Entry.AppSubmitted(
                new AppId(app),
                "user",
                List.of("group"),
                "root.etl",
                3,
                spec,
                MasterSpec.BATCH,
                "key" + app,
                1,
                app == n + 1 ? new Entry.Origin(new AppId(n), 2, List.of(), Map.of()) : null,
                null);
    Function<String, Entry> join = id -> joined(id, size.plus(size));
    AppId app = new AppId(n);
    String node = "live" + n;
    return List.of(
        join.apply(node),
        join.apply("lost" + n),
        join.apply("gone"),
        new Entry.NodeLost("lost" + n, 2),
        new Entry.NodeLost("gone", 2),
        new Entry.NodeForgotten("gone"),
        submit.apply(n),
        submit.apply(n + 1),
        submit.apply(n + 2),
        new Entry.ContainerGranted(app, null, new ContainerId(1, n), node, 3),
        new Entry.AskAdded(app, Ask.of("t", 4, size, launch).withPlacement(placement), size, null),
        new Entry.AppMoved(app, "root.adhoc", 5),
        new Entry.QueuesApplied(
            "fair", new QueueText("q.yaml", "queues: {etl: {weight: 2}}", null, null).parse()),
        new Entry.ContainerGranted(app, "t", new ContainerId(1, n + 1), node, 4),
        new Entry.ContainerGranted(app, "t", new ContainerId(1, n + 2), node, 4),
        new Entry.ContainerEnded(
            new ContainerId(1, n + 1),
            new Exit(ExitCause.OUT_OF_MEMORY, 137, "ran out", new Usage(1, 2, 3, 4, 5)),
            5),
        new Entry.CheckpointSaved(app, new Blob(new byte[] {1, -1}), 1),
        new Entry.ContainerEnded(new ContainerId(1, n + 2), Exit.of(ExitCause.EXITED, 0, ""), 6),
        new Entry.ContainerGranted(app, "t", new ContainerId(1, n + 3), node, 7),
        new Entry.ContainerStarted(new ContainerId(1, n + 3), 42, null),
        // The app's end drops it again, so the state agrees with the sample.
        new Entry.SourcePinned(new AppId(n + 1), 1, "6".repeat(64), new Pin("7".repeat(64), false)),
        new Entry.AppEnded(new AppId(n + 1), Outcome.failed(3, "it failed"), 8),
        new Entry.AppEnded(new AppId(n + 2), Outcome.succeeded(), 8),
        new Entry.AppForgotten(new AppId(n + 2)));
  }

  private static Entry joined(String node, Resources capacity) {
    return new Entry.NodeJoined(
        new NodeProfile(
            node,
            "store",
            capacity,
            "rack",
            List.of("ssd"),
            "cgroup v2",
            "http://127.0.0.1:1",
            9,
            "nm.yaml",
            Map.of(),
            new DaemonVersion("0.1.0", 1),
            null,
            List.of(),
            null,
            null));
  }
}
