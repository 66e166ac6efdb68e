package io.weft.cli.daemons;

import static java.util.Objects.requireNonNullElse;

import io.weft.api.Refusal;
import io.weft.api.Sizes;
import io.weft.cli.client.Connection;
import io.weft.cli.options.Converters;
import io.weft.cli.options.Subcommand;
import io.weft.cli.terminal.Terminal;
import io.weft.cluster.host.Network;
import io.weft.protocol.document.QueueText;
import io.weft.sdk.internal.ApiClient;
import io.weft.sdk.internal.ClientSettings;
import io.weft.server.Foreground;
import io.weft.server.Installation;
import io.weft.server.LocalCluster;
import io.weft.server.Polling;
import io.weft.server.QueueFiles;
import io.weft.server.Teardown;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "dev",
    sortOptions = false,
    description = {
      "Run a local cluster on loopback, in the foreground.",
      "Commands with the same WEFT_HOME find it. Stopping it stops its containers."
    })
public final class DevCommand implements Subcommand {
  private static final int MAX_NODES = 64;
  private static final Duration STANDBY_TIMEOUT = Duration.ofMinutes(1);

  @Option(
      names = "--nodes",
      paramLabel = "N",
      description = "How many nodes. Default: 1, or 4 in the demo.")
  @Nullable Integer nodeCount;

  @Option(
      names = "--rms",
      paramLabel = "N",
      description =
          "How many ResourceManagers: 1, or 3 with --processes implied. Default: as last time, or 1.")
  @Nullable Integer resourceManagers;

  @Option(
      names = "--processes",
      description = "Give each daemon a process of its own, so that one can be killed.")
  boolean processes;

  @Option(
      names = "--port",
      paramLabel = "PORT",
      description = "The API's port, or 0 for any. Default: 7700.")
  int port = Network.DEFAULT_HTTP_PORT;

  @Option(
      names = "--memory",
      paramLabel = "SIZE",
      converter = Converters.Size.class,
      description = "Each node's memory. Default: the host's.")
  @Nullable Long memoryBytes;

  @Option(
      names = "--cpus",
      paramLabel = "CPUS",
      converter = Converters.Cpus.class,
      description = "Each node's cpus. Default: the host's.")
  @Nullable Double cpus;

  @Option(
      names = "--queues",
      paramLabel = "FILE",
      description = "A queue file to apply. Default: as last time, or fair among users.")
  @Nullable Path queues;

  @Option(
      names = "--demo",
      description = "Keep the cluster busy with the examples, to see in the web UI.")
  boolean demo;

  @Option(
      names = "--yarn",
      description = "Take jobs from Hadoop's clients too; see 'weft yarn env'.")
  boolean yarn;

  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException, InterruptedException {
    LocalCluster.Plan plan = plan();
    QueueText file = queues == null ? null : QueueText.read(queues, null);
    if (file != null) {
      QueueFiles.check(file);
    }
    Foreground foreground = new Foreground(teardown);
    ClientSettings client =
        ClientSettings.read(
            LocalCluster.start(Installation.devFolder(), plan, teardown, foreground::fail));
    Connection cluster = new Connection(client, terminal);
    cluster.warnOfWeakIsolation();
    if (plan.managers() > 1
        && !Polling.await(STANDBY_TIMEOUT, () -> cluster.call(ApiClient::cluster).canTakeOver())) {
      throw Refusal.failed(
          "the standbys did not join: " + cluster.call(ApiClient::cluster).obstacle());
    }
    if (file != null) {
      terminal.warnings(cluster.call(api -> api.applyQueues(file)).warnings());
    }
    terminal.notice("the web UI is at " + cluster.call(ApiClient::createLink));
    terminal.result("ready " + client.urls().get(0));
    if (demo) {
      teardown
          .add(new DemoWorkload(Installation.demo().resolve("apps"), cluster, terminal))
          .start();
    }
    throw foreground.awaitFailure();
  }

  private LocalCluster.Plan plan() {
    int nodes = requireNonNullElse(nodeCount, demo ? 4 : 1);
    require(nodes >= 1 && nodes <= MAX_NODES, "--nodes takes 1 to " + MAX_NODES);
    int before = LocalCluster.managersIn(Installation.devFolder());
    int managers = requireNonNullElse(resourceManagers, before);
    require(
        managers != 2,
        "--rms takes 1 or 3: two ResourceManagers need a third vote for a takeover, such as 'weft start witness'");
    require(managers == 1 || managers == 3, "--rms takes 1 or 3");
    require(
        managers >= before,
        "the history in "
            + Installation.devFolder()
            + " is kept by 3 ResourceManagers; use --rms 3, or remove that folder");
    require(port >= 0 && port <= Network.MAX_PORT, "--port takes 0 to " + Network.MAX_PORT);
    require(
        memoryBytes == null || memoryBytes >= 4 * Sizes.MIB,
        "--memory takes at least 4 MiB; give a unit, as in 4GiB");
    require(cpus == null || cpus >= 0.01, "--cpus takes at least 0.01");
    if (demo) {
      return new LocalCluster.Plan(
          managers,
          nodes,
          port,
          requireNonNullElse(memoryBytes, 2 * Sizes.GIB),
          requireNonNullElse(cpus, 4.0),
          processes || managers > 1,
          true,
          Installation.demo().resolve("queues.yaml"),
          yarn);
    }
    return new LocalCluster.Plan(
        managers, nodes, port, memoryBytes, cpus, processes || managers > 1, true, null, yarn);
  }

  private static void require(boolean condition, String problem) {
    if (!condition) {
      throw Refusal.invalid(problem);
    }
  }
}
