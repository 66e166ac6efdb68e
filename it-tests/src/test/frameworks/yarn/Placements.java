import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.net.NodeBase;
import org.apache.hadoop.yarn.api.protocolrecords.GetNewApplicationRequest;
import org.apache.hadoop.yarn.api.protocolrecords.SubmitApplicationRequest;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptState;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.event.RMAppAttemptRegistrationEvent;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNode;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNodeImpl;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNodeStartedEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.ContainerUpdates;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.QueueMetrics;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.NodeUpdateSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler;

/**
 * Fills empty clusters by calling Hadoop's scheduler directly, with no heartbeat, RPC or token. Its
 * arguments are {@code fair} or {@code capacity}, and for each round {@code
 * nodes,apps,parents,leaves}. It prints the placements a second of each, and then the bytes of heap
 * for a container of the last.
 */
public final class Placements {
  private static final Resource NODE = Resource.newInstance(64 * 1024, 32);
  private static final Resource CONTAINER = Resource.newInstance(2 * 1024, 1);
  private static final int PER_NODE = 32;
  private static final String CAPACITY = "yarn.scheduler.capacity.";

  private final ResourceManager manager =
      new ResourceManager() {
        @Override
        protected void startWepApp() {}
      };
  private final List<RMNode> nodes = new ArrayList<>();
  private final int nodeCount;
  private final int apps;
  private final int parents;
  private final int leaves;

  private Placements(String[] sizes) {
    nodeCount = Integer.parseInt(sizes[0]);
    apps = Integer.parseInt(sizes[1]);
    parents = Integer.parseInt(sizes[2]);
    leaves = Integer.parseInt(sizes[3]);
  }

  public static void main(String[] args) {
    DefaultMetricsSystem.setMiniClusterMode(true);
    Program.runAndExit(
        () -> {
          for (int round = 1; round < args.length; round++) {
            QueueMetrics.clearQueueMetrics();
            new Placements(args[round].split(",")).run(args[0], round == args.length - 1);
          }
        });
  }

  private void run(String scheduler, boolean weighs) throws Exception {
    manager.init(scheduler.equals("fair") ? fair() : capacity());
    manager.start();
    addNodes();
    addApps();
    long empty = liveHeap();
    fill();
    if (weighs) {
      manager.getRMContext().getRMApps().values().forEach(app -> allocate(app, List.of()));
      System.out.println((liveHeap() - empty) / (PER_NODE * nodeCount));
    }
    manager.stop();
  }

  /** Their names are addresses, so that a container's token needs no look-up. */
  private void addNodes() throws Exception {
    for (int number = 0; number < nodeCount; number++) {
      String host = "127.1.%d.%d".formatted(number / 250, 1 + number % 250);
      NodeId id = NodeId.newInstance(host, 1);
      NodeBase place = new NodeBase(host, "/rack" + number / 40);
      RMNodeImpl node = new RMNodeImpl(id, manager.getRMContext(), host, 1, 2, place, NODE, "");
      manager.getRMContext().getRMNodes().put(id, node);
      node.handle(new RMNodeStartedEvent(id, null, null, null));
      nodes.add(node);
    }
    Program.await(() -> manager.getResourceScheduler().getNumClusterNodes() == nodeCount);
  }

  /** Together they ask for twice the cluster. */
  private void addApps() throws Exception {
    for (int number = 0; number < apps; number++) {
      ApplicationId id =
          manager
              .getClientRMService()
              .getNewApplication(GetNewApplicationRequest.newInstance())
              .getApplicationId();
      manager
          .getClientRMService()
          .submitApplication(
              SubmitApplicationRequest.newInstance(
                  ApplicationSubmissionContext.newInstance(
                      id,
                      "app",
                      pathOf(number % leaves),
                      Priority.newInstance(0),
                      TrueMaster.launch("true"),
                      true,
                      false,
                      1,
                      CONTAINER)));
    }
    for (RMApp app : manager.getRMContext().getRMApps().values()) {
      Program.await(
          () ->
              app.getCurrentAppAttempt() != null
                  && app.getCurrentAppAttempt().getAppAttemptState() == RMAppAttemptState.LAUNCHED);
      // Otherwise Hadoop would log an error for each container.
      RMAppAttempt attempt = app.getCurrentAppAttempt();
      attempt.handle(new RMAppAttemptRegistrationEvent(attempt.getAppAttemptId(), "master", 0, ""));
      ResourceRequest ask =
          ResourceRequest.newInstance(
              Priority.newInstance(0), "*", CONTAINER, 2 * PER_NODE * nodeCount / apps);
      allocate(app, List.of(ask));
    }
    if (manager.getResourceScheduler() instanceof FairScheduler fair) {
      fair.update();
    }
  }

  /** As a master's heartbeat, it also takes the new containers, which then get their tokens. */
  private void allocate(RMApp app, List<ResourceRequest> asks) {
    var attempt = app.getCurrentAppAttempt().getAppAttemptId();
    manager
        .getResourceScheduler()
        .allocate(attempt, asks, null, List.of(), null, null, new ContainerUpdates());
  }

  private void fill() {
    int containers = PER_NODE * nodeCount;

    long start = System.nanoTime();
    nodes.forEach(
        node -> manager.getResourceScheduler().handle(new NodeUpdateSchedulerEvent(node)));
    double seconds = (System.nanoTime() - start) / 1e9;
    int placed = manager.getResourceScheduler().getRootQueueMetrics().getAllocatedContainers();
    if (placed != containers) {
      throw new IllegalStateException("placed " + placed + " of " + containers);
    }
    System.out.println(containers / seconds);
  }

  private static long liveHeap() {
    System.gc();
    return ManagementFactory.getMemoryPoolMXBeans().stream()
        .filter(pool -> pool.getType() == MemoryType.HEAP)
        .mapToLong(pool -> pool.getCollectionUsage().getUsed())
        .sum();
  }

  private YarnConfiguration fair() throws IOException {
    StringBuilder queues = new StringBuilder("<allocations>");
    for (int parent = 0; parent < parents; parent++) {
      queues.append("<queue name='p%d'>".formatted(parent));
      for (int leaf = parent; leaf < leaves; leaf += parents) {
        queues.append(
            "<queue name='q%d'><weight>%d</weight></queue>".formatted(leaf, 1 + leaf % 3));
      }
      queues.append("</queue>");
    }
    Path file = Files.writeString(Path.of("fair-scheduler.xml"), queues + "</allocations>");
    YarnConfiguration conf = new YarnConfiguration();
    conf.set(YarnConfiguration.RM_SCHEDULER, FairScheduler.class.getName());
    conf.set("yarn.scheduler.fair.allocation.file", file.toAbsolutePath().toString());
    conf.set("yarn.scheduler.fair.assignmultiple", "true");
    conf.set("yarn.scheduler.fair.dynamic.max.assign", "false");
    return conf;
  }

  private YarnConfiguration capacity() {
    YarnConfiguration conf = new YarnConfiguration();
    conf.set(YarnConfiguration.RM_SCHEDULER, CapacityScheduler.class.getName());
    conf.set(CAPACITY + "maximum-applications", "1000000");
    conf.set(CAPACITY + "root.queues", names("p", IntStream.range(0, parents)));
    for (int parent = 0; parent < parents; parent++) {
      conf.set(CAPACITY + "root.p" + parent + ".capacity", "1w");
      conf.set(
          CAPACITY + "root.p" + parent + ".queues",
          names("q", IntStream.iterate(parent, leaf -> leaf < leaves, leaf -> leaf + parents)));
    }
    for (int leaf = 0; leaf < leaves; leaf++) {
      conf.set(CAPACITY + pathOf(leaf) + ".capacity", 1 + leaf % 3 + "w");
      conf.set(CAPACITY + pathOf(leaf) + ".user-limit-factor", "-1");
    }
    return conf;
  }

  private String pathOf(int leaf) {
    return "root.p%d.q%d".formatted(leaf % parents, leaf);
  }

  private static String names(String prefix, IntStream numbers) {
    return numbers.mapToObj(number -> prefix + number).collect(Collectors.joining(","));
  }
}
